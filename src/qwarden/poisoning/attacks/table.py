"""Non-adaptive attacks: δ depends only on the state and the action."""

from typing import NamedTuple

from qwarden.poisoning.mdp.model import Floats
from qwarden.poisoning.simulation.parts import Step, abreast


@abreast
class Table(NamedTuple):
    delta: Floats  # [S, A]

    def propose(self, step: Step) -> float:
        return self.delta[step.state, step.action]
