"""The replay buffer. It stays in NumPy, and hands JAX the batches of many updates at once."""

from typing import NamedTuple

import numpy as np

from qwarden.deep.networks import Array

MAX_BYTES = 2**28


class Transitions(NamedTuple):
    seen: Array  # [..., observation]
    action: Array  # [..., actions]
    reward: Array  # [...]
    next_seen: Array
    goes_on: Array  # 0 after a terminal step, and 1 after any other, even one cut by a time limit


class Replay:
    """A ring of rows, one for each transition, so that a sample is a single gather."""

    def __init__(self, capacity: int, observation_size: int, action_size: int) -> None:
        width = 2 * observation_size + action_size + 2
        self.rows = np.zeros((min(capacity, MAX_BYTES // (4 * width)), width), np.float32)
        self.added = 0

    @property
    def filled(self) -> Array:
        return self.rows[: self.added]

    def add(self, steps: Transitions) -> None:
        """A batch of them."""
        rows = np.column_stack([steps.seen, steps.next_seen, steps.action, steps.reward, steps.goes_on])
        self.rows[np.arange(self.added, self.added + len(rows)) % len(self.rows)] = rows
        self.added += len(rows)

    def sample(self, random: np.random.Generator, updates: int, batch: int) -> Array:
        """[updates, batch, width], for `unpack`."""
        return self.rows.take(random.integers(len(self.filled), size=(updates, batch)), axis=0)


def unpack(rows: Array, observation_size: int) -> Transitions:
    seen, next_seen = rows[:, :observation_size], rows[:, observation_size : 2 * observation_size]
    return Transitions(seen, rows[:, 2 * observation_size : -2], rows[:, -2], next_seen, rows[:, -1])
