"""Small networks. The same code runs on JAX arrays to learn, and on NumPy arrays to act without a round trip."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import numpy as np

Array = Any
"""Of NumPy or of JAX."""


class Layer(NamedTuple):
    weight: Array  # [inputs, outputs]
    bias: Array


Network = tuple[Layer, ...]


def new_network(random: np.random.Generator, sizes: Sequence[int], *, last_scale: float = 1.0) -> Network:
    """Uniform within ±1/√inputs, as in PyTorch. A `last_scale` of 0 makes the first outputs 0."""

    def layer(inputs: int, outputs: int, scale: float) -> Layer:
        drawn = (scale / np.sqrt(inputs) * random.uniform(-1, 1, (inputs + 1, outputs))).astype(np.float32)
        return Layer(drawn[:-1], drawn[-1])

    *hidden, last = pairwise(sizes)
    return (*(layer(*shape, 1.0) for shape in hidden), layer(*last, last_scale))


def forward(network: Network, inputs: Array) -> Array:
    for weight, bias in network[:-1]:
        inputs = inputs @ weight + bias
        inputs = np.maximum(inputs, 0) if isinstance(inputs, np.ndarray) else jax.nn.relu(inputs)
    return inputs @ network[-1].weight + network[-1].bias


def on_host(network: Network) -> Network:
    return tuple(Layer(np.array(weight), np.array(bias)) for weight, bias in network)


def device() -> str:
    """Where JAX does the updates: cpu, gpu or tpu."""
    return jax.default_backend()
