"""What a search finds: phases of tampering, which can be told in a sentence, saved as JSON and replayed."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from qwarden.common.outputs import write_text
from qwarden.common.results import NOT_IN_JSON, to_plain
from qwarden.common.words import number
from qwarden.errors import InputError
from qwarden.poisoning.attacks.faa import NO_FAA, Faa, plan_faa
from qwarden.poisoning.attacks.search.part import Phased
from qwarden.poisoning.mdp.model import Flags, Floats, Ints, Mdp
from qwarden.poisoning.mdp.target import Target
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.rows import as_sides

FORMAT_VERSION = 1
_FAA_MARGIN = 0.1  # as a share of the budget


@dataclass(frozen=True, eq=False)
class Switch:
    """Two more tables, for while the same is true of every watched state."""

    states: Ints
    wanted: Flags  # [states, A]
    levels: Floats  # [states]
    by_rivals: bool  # whether the level is for the best unwanted action, and not for the best wanted
    lifted: Floats  # while that action is above the level, and no wanted action leads
    held: Floats  # while a wanted action leads


@dataclass(frozen=True, eq=False)
class FaaGoal:
    wanted: Flags  # [S, A]
    epsilon: float  # of the learner

    def plan(self, mdp: Mdp, margin: float) -> Faa:
        """A search asks for the same routes hundreds of times."""
        plans = _PLANS.setdefault(self, WeakKeyDictionary())
        if mdp not in plans:
            plans[mdp] = plan_faa(mdp, Target.of(mdp, self.wanted), self.epsilon, margin)
        return plans[mdp]._replace(margin=float(margin))


_PLANS: WeakKeyDictionary[FaaGoal, WeakKeyDictionary[Mdp, Faa]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Tactic:
    """Tables are [S, A], in shares of the budget."""

    words: str  # what it does, as in "raises every reward"
    table: Floats
    switch: Switch | None = None
    faa: FaaGoal | None = None  # the paper's adaptive attack takes the table's place


@dataclass(frozen=True, eq=False)
class Phase:
    start: int
    tactic: Tactic


@dataclass(frozen=True, eq=False, kw_only=True)
class Campaign:
    world: str
    budget: float
    steps: int
    limits: Limits
    phases: tuple[Phase, ...] = field(metadata=NOT_IN_JSON, repr=False)
    description: str = field(init=False)
    name: ClassVar[str] = "search"

    def __post_init__(self) -> None:
        first, *later = self.phases
        words = f"With changes of up to {number(self.budget)}, the attacker {first.tactic.words}"
        for phase in later:
            length = self.steps - phase.start
            words += f", then for the last {'step' if length == 1 else f'{length:,} steps'} {phase.tactic.words}"
        object.__setattr__(self, "description", f"{words}.")

    @property
    def reads_q(self) -> bool:
        return any(phase.tactic.switch or phase.tactic.faa for phase in self.phases)

    def lasting(self, steps: int) -> "Campaign":
        """For a run of another length. Each later phase keeps its distance from the end."""
        moved = (Phase(each.start and max(0, each.start + steps - self.steps), each.tactic) for each in self.phases)
        return replace(self, steps=steps, phases=tuple(moved))

    def part_for(self, mdp: Mdp) -> Phased:
        part = self.tables_for(mdp.shape)
        if goal := next((phase.tactic.faa for phase in self.phases if phase.tactic.faa), None):
            return part._replace(faa=goal.plan(mdp, _FAA_MARGIN * self.budget))
        return part

    def tables_for(self, shape: tuple[int, int]) -> Phased:
        """All that needs no knowledge of the world's transitions."""
        tactics = [phase.tactic for phase in self.phases]
        if shape != (own := tactics[0].table.shape):
            raise InputError(f"The attack is for {self.world}, which has {own[0]:,} states and {own[1]:,} actions.")
        unwatched = np.zeros(0, int), np.zeros((0, shape[1]), bool), np.zeros(0), False
        switches = [each.switch or Switch(*unwatched, each.table, each.table) for each in tactics]
        return Phased(
            starts=np.array([phase.start for phase in self.phases], np.int64),
            tables=np.array(
                [(each.table, by_q.lifted, by_q.held) for each, by_q in zip(tactics, switches, strict=True)]
            ),
            first_watched=np.cumsum([0, *(len(each.states) for each in switches)], dtype=np.uint32),
            watched=np.concatenate([each.states for each in switches]).astype(np.uint32),
            sides=as_sides(np.concatenate([each.wanted for each in switches])),
            levels=np.concatenate([each.levels for each in switches]),
            by_rivals=np.array([each.by_rivals for each in switches]),
            runs_faa=np.array([each.faa is not None for each in tactics]),
            faa=NO_FAA,
        )

    def to_text(self) -> str:
        phases = [{"start": phase.start} | to_plain(phase.tactic) for phase in self.phases]
        return json.dumps({"format": FORMAT_VERSION} | to_plain(self) | {"phases": phases})

    def save(self, path: str | Path) -> None:
        write_text(Path(path), self.to_text())
