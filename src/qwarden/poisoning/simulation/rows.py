"""Reading one state's row of Q."""

import numpy as np
from numpy.typing import NDArray

from qwarden.poisoning.mdp.model import Flags, Floats
from qwarden.poisoning.simulation.lanes import unsigned, where
from qwarden.poisoning.simulation.parts import inlined
from qwarden.poisoning.simulation.width import actions_in

Sides = NDArray[np.uint32]
"""[rows, words]: a bit for each action, which is set if it is wanted."""


@inlined
def top(q: Floats, state: int) -> float:
    values = q[state]
    best = values[0]
    for action in range(1, actions_in(q)):
        best = max(best, values[action])
    return best


@inlined
def split(q: Floats, state: int, sides: Sides, row: int) -> tuple[float, float]:
    """The best wanted and the best unwanted value of a state, with the sides taken from `sides[row]`."""
    values, wanted, unwanted = q[state], -np.inf, -np.inf
    for action in range(actions_in(q)):
        value, is_own = values[action], is_wanted(sides, row, action)
        wanted, unwanted = max(where(is_own, value, -np.inf), wanted), max(where(is_own, -np.inf, value), unwanted)
    return wanted, unwanted


@inlined
def holds(q: Floats, state: int, sides: Sides) -> bool:
    wanted, unwanted = split(q, state, sides, state)
    return wanted > unwanted


@inlined
def is_wanted(sides: Sides, row: int, action: int) -> bool:
    return sides[row, action >> 5] >> unsigned(action & 31) & 1 != 0


def as_sides(wanted: Flags) -> Sides:
    padded = np.hstack([wanted, np.zeros((len(wanted), -wanted.shape[1] % 32), bool)])
    return np.packbits(padded, axis=1, bitorder="little").view("<u4").astype(np.uint32)
