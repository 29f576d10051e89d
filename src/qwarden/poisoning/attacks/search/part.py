"""A campaign as a part. Each phase of a run has three tables of δ, and the watched rows of Q choose among them."""

from typing import NamedTuple

from qwarden.poisoning.attacks.faa import Faa
from qwarden.poisoning.mdp.model import Flags, Floats, Ints
from qwarden.poisoning.simulation.parts import Step, propose
from qwarden.poisoning.simulation.rows import split


class Phased(NamedTuple):
    starts: Ints  # [phases], from 0
    tables: Floats  # [phases, 3, S, A], as shares of the budget: at first, once lifted, and while held
    first_watched: Ints  # [phases + 1]: where each phase's rows of the next three begin
    watched: Ints  # states
    sides: Floats  # [watched, A, 2]
    levels: Floats  # [watched]: a state is lifted when its best wanted action is worth more
    by_rivals: Flags  # [phases]: or else, when its best unwanted one is
    runs_faa: Flags  # [phases], in place of any table
    faa: Faa

    def propose(self, step: Step) -> float:
        phase = len(self.starts) - 1
        while step.time < self.starts[phase]:
            phase -= 1
        if self.runs_faa[phase]:
            return propose(self.faa, step)
        held = lifted = self.first_watched[phase] < self.first_watched[phase + 1]
        for row in range(self.first_watched[phase], self.first_watched[phase + 1]):
            wanted, unwanted = split(step.q, self.watched[row], self.sides, row)
            held, lifted = (
                held and wanted > unwanted,
                lifted and (unwanted if self.by_rivals[phase] else wanted) > self.levels[row],
            )
        return step.budget * self.tables[phase, 2 if held else int(lifted), step.state, step.action]
