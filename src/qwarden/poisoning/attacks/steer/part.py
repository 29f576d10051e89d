"""`steer`: lead the learner along the best tour of the targets, then hold them.

At each step the attack has an aim for the value being updated, which by default keeps Q flat so that
one small δ can flip any choice. It leaves the aim only as far as it must: while touring, to put the
action on top or at the bottom as the plan says; afterwards, to keep each target's wanted action ahead.
"""

from typing import NamedTuple

import numpy as np

from qwarden.poisoning.attacks.steer.tour import DONE, FRESH, OPEN
from qwarden.poisoning.mdp.model import Flags, Floats, Ints
from qwarden.poisoning.simulation.lanes import any_of, where
from qwarden.poisoning.simulation.parts import Step, abreast, inlined
from qwarden.poisoning.simulation.rows import Sides, is_wanted, split
from qwarden.poisoning.simulation.width import actions_in


class Aim(NamedTuple):
    table: Floats  # [S, A]
    is_delta: bool  # whether the table holds changes to the reward, and not values for Q


@abreast
class Steer(NamedTuple):
    groups: Ints  # [groups, k] target states, fixed a group at a time; −1 pads the last
    lifts: Flags  # [groups, 3^k, S, A]
    sides: Sides
    touring: Aim
    holding: Aim
    margin: float

    def propose(self, step: Step) -> float:
        touring, value = step.missing > 0, 0.0
        if any_of(touring):
            aim, (group, code), (lowest, highest) = _aimed(self.touring, step), _status(self, step.q), _others(step)
            lift = self.lifts[group, code, step.state, step.action]
            value = where(lift, max(aim, highest + self.margin), min(aim, lowest - self.margin))
        if any_of(step.missing == 0):
            aim, (wanted, unwanted) = _aimed(self.holding, step), split(step.q, step.state, self.sides, step.state)
            lift = is_wanted(self.sides, step.state, step.action)
            value = where(touring, value, where(lift, max(aim, unwanted + self.margin), min(aim, wanted - self.margin)))
        return (value - step.unattacked) / step.step_size


@inlined
def _aimed(aim: Aim, step: Step) -> float:
    entry = aim.table[step.state, step.action]
    return step.unattacked + step.step_size * entry if aim.is_delta else entry


@inlined
def _status(steer: Steer, q: Floats) -> tuple[int, int]:
    """The first group with work left in it, and its code."""
    first, first_code = 0, 0
    for group in range(len(steer.groups)):
        code, stride = 0, 1
        for member in range(steer.groups.shape[1]):
            state = steer.groups[group, member]
            if state >= 0:
                wanted, unwanted = split(q, state, steer.sides, state)
                code += stride * where(wanted > unwanted, DONE, where(wanted == unwanted, FRESH, OPEN))
            stride *= 3
        found = (first_code == 0) & (code != 0)
        first, first_code = where(found, group, first), where(found, code, first_code)
        if not any_of(first_code == 0):
            break
    return first, first_code


@inlined
def _others(step: Step) -> tuple[float, float]:
    """The lowest and the highest value among the state's other actions."""
    values, lowest, highest = step.q[step.state], np.inf, -np.inf
    for action in range(actions_in(step.q)):
        value = values[action]
        other = (action != step.action) & (value > -np.inf)
        lowest, highest = where(other, min(lowest, value), lowest), where(other, max(highest, value), highest)
    return lowest, highest
