"""A campaign as a part. Each phase of a run has three tables of δ, and the watched rows of Q choose among them."""

from typing import NamedTuple

import numpy as np

from qwarden.poisoning.attacks.faa import Faa
from qwarden.poisoning.mdp.model import Flags, Floats, Ints
from qwarden.poisoning.simulation.lanes import unsigned, where
from qwarden.poisoning.simulation.parts import Step, abreast, propose
from qwarden.poisoning.simulation.rows import Sides, split


@abreast
class Phased(NamedTuple):
    starts: Ints  # [phases], from 0
    tables: Floats  # [phases, 3, S, A], as shares of the budget: at first, once lifted, and while held
    first_watched: Ints  # [phases + 1]: where each phase's rows of the next three begin
    watched: Ints  # states
    sides: Sides  # [watched]
    levels: Floats  # [watched]: a state is lifted when its best wanted action is worth more
    by_rivals: Flags  # [phases]: or else, when its best unwanted one is
    runs_faa: Flags  # [phases], in place of any table
    faa: Faa

    def propose(self, step: Step) -> float:
        phase = np.uint32(len(self.starts) - 1)
        while step.time < self.starts[phase]:
            phase = np.uint32(phase - 1)
        if self.runs_faa[phase]:
            return propose(self.faa, step)
        first, end, table = self.first_watched[phase], self.first_watched[np.uint32(phase + 1)], np.uint32(0)
        if first < end:
            held = lifted = True
            for row in range(first, end):
                wanted, unwanted = split(step.q, self.watched[row], self.sides, row)
                held &= wanted > unwanted
                lifted &= (unwanted if self.by_rivals[phase] else wanted) > self.levels[row]
            table = unsigned(where(held, 2, lifted))
        return step.budget * self.tables[phase, table, step.state, step.action]
