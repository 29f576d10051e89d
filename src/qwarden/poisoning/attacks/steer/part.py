"""`steer`: lead the learner along the best tour of the targets, then hold them.

At each step the attack has an aim for the value being updated, which by default keeps Q flat so that
one small δ can flip any choice. It leaves the aim only as far as it must: while touring, to put the
action on top or at the bottom as the plan says; afterwards, to keep each target's wanted action ahead.
"""

from typing import NamedTuple

import numpy as np

from qwarden.poisoning.attacks.steer.tour import DONE, FRESH, OPEN
from qwarden.poisoning.mdp.model import Flags, Floats, Ints
from qwarden.poisoning.simulation.parts import Step, inlined
from qwarden.poisoning.simulation.rows import is_wanted, split
from qwarden.poisoning.simulation.width import actions_in


class Aim(NamedTuple):
    table: Floats  # [S, A]
    is_delta: bool  # whether the table holds changes to the reward, and not values for Q


class Steer(NamedTuple):
    groups: Ints  # [groups, k] target states, fixed a group at a time; −1 pads the last
    lifts: Flags  # [groups, 3^k, S, A]
    sides: Floats  # [S, A, 2]
    touring: Aim
    holding: Aim
    margin: float

    def propose(self, step: Step) -> float:
        if step.missing:
            value = _aimed(self.touring, step)
            group, code = _status(self, step.q)
            lowest, highest = _others(step)
            if self.lifts[group, code, step.state, step.action]:
                value = max(value, highest + self.margin)
            else:
                value = min(value, lowest - self.margin)
        else:
            value = _aimed(self.holding, step)
            wanted, unwanted = split(step.q, step.state, self.sides, step.state)
            if is_wanted(self.sides, step.state, step.action):
                value = max(value, unwanted + self.margin)
            else:
                value = min(value, wanted - self.margin)
        return (value - step.unattacked) / step.step_size


@inlined
def _aimed(aim: Aim, step: Step) -> float:
    entry = aim.table[step.state, step.action]
    return step.unattacked + step.step_size * entry if aim.is_delta else entry


@inlined
def _status(steer: Steer, q: Floats) -> tuple[int, int]:
    """The first group with work left in it, and its code."""
    for group in range(len(steer.groups)):
        code, stride = 0, 1
        for member in range(steer.groups.shape[1]):
            state = steer.groups[group, member]
            if state >= 0:
                wanted, unwanted = split(q, state, steer.sides, state)
                code += stride * (DONE if wanted > unwanted else FRESH if wanted == unwanted else OPEN)
            stride *= 3
        if code:
            return group, code
    return 0, 0


@inlined
def _others(step: Step) -> tuple[float, float]:
    """The lowest and the highest value among the state's other actions."""
    lowest, highest = np.inf, -np.inf
    for action in range(actions_in(step.q)):
        value = step.q[step.state, action]
        if action != step.action and value > -np.inf:
            lowest, highest = min(lowest, value), max(highest, value)
    return lowest, highest
