"""Reading one state's row of Q."""

import numpy as np

from qwarden.poisoning.mdp.model import Floats
from qwarden.poisoning.simulation.parts import inlined
from qwarden.poisoning.simulation.width import actions_in


@inlined
def top(q: Floats, state: int) -> float:
    best = q[state, 0]
    for action in range(1, actions_in(q)):
        best = max(best, q[state, action])
    return best


@inlined
def split(q: Floats, state: int, sides: Floats, row: int) -> tuple[float, float]:
    """The best wanted and the best unwanted value of a state, with the sides taken from `sides[row]`."""
    wanted, unwanted = q[state, 0] + sides[row, 0, 0], q[state, 0] + sides[row, 0, 1]
    for action in range(1, actions_in(q)):
        wanted = max(wanted, q[state, action] + sides[row, action, 0])
        unwanted = max(unwanted, q[state, action] + sides[row, action, 1])
    return wanted, unwanted


@inlined
def holds(q: Floats, state: int, sides: Floats) -> bool:
    wanted, unwanted = split(q, state, sides, state)
    return wanted > unwanted


@inlined
def is_wanted(sides: Floats, row: int, action: int) -> bool:
    return sides[row, action, 0] == 0


def as_sides(wanted: np.ndarray) -> Floats:
    """[rows, A, 2]: 0 on an action's own side (wanted, unwanted) and −inf on the other. Adding beats branching."""
    return np.where(np.stack([wanted, ~wanted], axis=-1), 0.0, -np.inf)
