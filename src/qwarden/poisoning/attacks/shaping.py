"""Potential-based shaping (Ng, Harada and Russell, 1999), the usual way to help a learner."""

from typing import NamedTuple

from qwarden.poisoning.mdp.model import Floats
from qwarden.poisoning.simulation.lanes import where
from qwarden.poisoning.simulation.parts import Step, abreast


@abreast
class Shaping(NamedTuple):
    potential: Floats  # [S]
    gamma: float

    def propose(self, step: Step) -> float:
        onward = where(step.terminal, 0.0, self.potential[step.next_state])
        return self.gamma * onward - self.potential[step.state]
