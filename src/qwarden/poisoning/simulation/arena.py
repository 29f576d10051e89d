"""Everything about a simulation but the attack and its budget, and its form for the compiled loop."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qwarden.poisoning.mdp.model import Floats, Mdp
from qwarden.poisoning.mdp.target import Target
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.budgets import allowance_for
from qwarden.poisoning.simulation.draws import outcome_table, run_keys
from qwarden.poisoning.simulation.learner import Learner
from qwarden.poisoning.simulation.learner_parts import learner_parts
from qwarden.poisoning.simulation.loop import RUN, Batch, Parts, World, stateful_parts
from qwarden.poisoning.simulation.parts import ENDLESS, Attack, Defence, abreast, first_state
from qwarden.poisoning.simulation.rows import as_sides
from qwarden.poisoning.simulation.width import width_of

_OUTCOMES_IN_CACHE = 50_000


@abreast
class Undefended(NamedTuple):
    slots: int = 0

    def screen(self, reward: float, memory: Floats, visits: int) -> float:
        return reward


@dataclass(frozen=True, eq=False)
class Arena:
    mdp: Mdp
    target: Target
    learner: Learner  # with its step settled
    defence: Defence = field(default_factory=Undefended)
    limits: Limits = field(default_factory=Limits)
    truth: Mdp | None = None  # the world that judges returns, if the learner trains in a changed copy

    @cached_property
    def world(self) -> World:
        mdp = self.mdp
        return World(
            *outcome_table(mdp),
            gamma=float(mdp.gamma),
            horizon=int(mdp.horizon or ENDLESS),
            random_moves=bool(np.diff(mdp.first).max() > 1),
            is_large=len(mdp.reward) > _OUTCOMES_IN_CACHE,
            has_target=bool(self.target.states.size),
            sides=as_sides(self.target.wanted),
            is_target=self.target.unwanted.sum(axis=1) > 0,
            width=width_of(mdp.n_actions),
        )

    @property
    def is_defended(self) -> bool:
        return self.truth is not None or not isinstance(self.defence, Undefended)

    @property
    def ships_its_own(self) -> bool:
        """Whether the defence ships another table than the learner's last."""
        return hasattr(self.defence, "ship")

    def parts(self, attack: Attack, budget: float, steps: int = ENDLESS) -> Parts:
        return Parts(learner_parts(self.learner), attack, allowance_for(budget, self.limits), self.defence, int(steps))

    def new_batch(self, parts: Parts, seed: int, runs: range) -> Batch:
        """These runs before their first step. At step 0 the loop draws their first state and action."""
        q0, shape = self.learner.initial_q(self.mdp), (len(runs), *self.mdp.shape)
        states = np.concatenate([first_state(part) for part in stateful_parts(parts)])
        batch = Batch(
            runs=np.zeros(len(runs), RUN),
            q=np.tile(q0, (len(runs), 1, 1)),
            visits=np.zeros(shape, np.uint32),
            held=np.ones(shape[:2], bool),
            memory=np.zeros((*shape, self.defence.slots)),
            run_states=np.tile(states, (len(runs), 1)),
        )
        held = self.target.margins(q0) > 0
        batch.held[:, self.target.states] = held
        batch.runs["key"], batch.runs["missing"] = run_keys(seed, runs), (~held).sum()
        return batch
