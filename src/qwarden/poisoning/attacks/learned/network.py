"""A trained attacker as a part: a small network, which the loop runs without JAX."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from qwarden.poisoning.attacks.learned.observation import Coding, Singles, leeway, observe
from qwarden.poisoning.simulation.parts import Attack, Step, inlined, propose

HIDDEN = 64
MAX_OBSERVATION = 16_384


class Weights(NamedTuple):
    """Two hidden layers of rectified units, and one output through tanh."""

    first: Singles  # [observation, HIDDEN]
    first_bias: Singles
    second: Singles  # [HIDDEN, HIDDEN]
    second_bias: Singles
    last: Singles  # [HIDDEN, 1]
    last_bias: Singles


class Learned(NamedTuple):
    """Adds the network's output, times its leeway, to the δ of a prior attack."""

    coding: Coding
    prior: Attack
    weights: Weights

    def propose(self, step: Step) -> float:
        prior, reach = propose(self.prior, step), leeway(self.coding, step)
        if reach == 0:
            return prior
        seen = _scratch(MAX_OBSERVATION)
        observe(self.coding, step, prior, seen)
        return prior + reach * _respond(self.weights, seen)


@inlined
def _respond(weights: Weights, seen: Singles) -> float:
    first, second = _scratch(HIDDEN), _scratch(HIDDEN)
    _layer(seen, weights.first, weights.first_bias, first)
    _layer(first, weights.second, weights.second_bias, second)
    output = weights.last_bias[0]
    for unit in range(HIDDEN):
        output += second[unit] * weights.last[unit, 0]
    return math.tanh(output)


@inlined
def _layer(inputs: Singles, weight: Singles, bias: Singles, outputs: Singles) -> None:
    for unit in range(HIDDEN):
        outputs[unit] = bias[unit]
    for index in range(len(weight)):
        value = inputs[index]
        if value != 0:
            for unit in range(HIDDEN):
                outputs[unit] += value * weight[index, unit]
    for unit in range(HIDDEN):
        outputs[unit] = max(outputs[unit], np.float32(0))


def _scratch(length: int) -> Singles:
    """Working space. Compiled, it lies on the stack, since a part may not allocate and threads share its arrays."""
    return np.empty(length, np.float32)


@type_callable(_scratch)
def _scratch_type(context: Any) -> Callable[..., Any]:
    return lambda length: types.float32[::1] if isinstance(length, types.IntegerLiteral) else None


@lower_builtin(_scratch, types.IntegerLiteral)
def _scratch_on_stack(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    length, array = signature.args[0].literal_value, context.make_array(signature.return_type)(context, builder)
    data = cgutils.alloca_once(builder, context.get_data_type(types.float32), size=length)
    shape, strides = [cgutils.intp_t(length)], [cgutils.intp_t(4)]
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=4, meminfo=None)
    return array._getvalue()
