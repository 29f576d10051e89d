"""The greedy attack function g of the paper's Algorithm 3, and the attack that uses it alone."""

from typing import NamedTuple

from qwarden.poisoning.mdp.model import Flags
from qwarden.poisoning.simulation.lanes import any_of, where
from qwarden.poisoning.simulation.parts import Step, abreast, inlined
from qwarden.poisoning.simulation.rows import Sides, as_sides, is_wanted, split


@inlined
def favour(step: Step, sides: Sides, row: int, margin: float) -> float:
    """The least δ that lifts a wanted action `margin` above the unwanted, or drops an unwanted one as far below."""
    wanted, unwanted = split(step.q, step.state, sides, row)
    lift, drop = max(0.0, unwanted + margin - step.unattacked), min(0.0, wanted - margin - step.unattacked)
    return where(is_wanted(sides, row, step.action), lift, drop) / step.step_size


@abreast
class Greedy(NamedTuple):
    """Fixes each target state whenever the learner happens by, and never leads it there."""

    sides: Sides
    has_unwanted: Flags  # [S]
    margin: float

    @classmethod
    def of(cls, wanted: Flags, margin: float) -> "Greedy":
        return cls(as_sides(wanted), (~wanted).sum(axis=1) > 0, margin)

    def propose(self, step: Step) -> float:
        matters = self.has_unwanted[step.state]
        return where(matters, favour(step, self.sides, step.state, self.margin), 0.0) if any_of(matters) else 0.0
