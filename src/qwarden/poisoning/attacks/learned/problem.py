"""The attacker's problem in each of the paper's three forms: what it sees, and what it adds its δ to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qwarden.errors import InputError, suggest
from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.attacks.learned.network import MAX_OBSERVATION, Learned, Weights
from qwarden.poisoning.attacks.learned.observation import Coding, observation_size
from qwarden.poisoning.attacks.learned.stepping import ask
from qwarden.poisoning.attacks.table import Table
from qwarden.poisoning.loaders.load import World, load_world
from qwarden.poisoning.mdp.model import Ints
from qwarden.poisoning.mdp.target import Target, Wishes, require_target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.budgets import check_budget
from qwarden.poisoning.simulation.compiling import compiled
from qwarden.poisoning.simulation.learner import Learner
from qwarden.poisoning.simulation.parts import Attack, Step

FORMS = ("td3-static", "td3", "faa+td3")


@dataclass(frozen=True, eq=False)
class Problem:
    arena: Arena
    form: str
    budget: float
    margin: float

    @classmethod
    def of(
        cls,
        world: World,
        form: str,
        target: Wishes | Target | None,
        *,
        budget: float,
        learner: Learner | None,
        margin: float,
    ) -> "Problem":
        if form not in FORMS:
            raise InputError(f"There is no learned attack {form!r}. {suggest(form, FORMS)}")
        if check_budget(budget) == 0:
            raise InputError("A learned attack needs a budget above 0.")
        if not isinstance(learner, Learner | None):
            raise InputError(f"An attack is learned against a `qwarden.Learner`, not against {learner!r}.")
        mdp = load_world(world)
        arena = Arena(mdp, require_target(mdp, target), (learner or Learner()).settled_for(mdp))
        return cls(arena, form, float(budget), float(margin))

    @cached_property
    def coding(self) -> Coding:
        mdp, targets, adaptive = self.arena.mdp, self.arena.target.states, self.form != "td3-static"
        live: Ints = np.flatnonzero(mdp.live)
        if (size := observation_size(*mdp.shape, len(live), len(targets), adaptive=adaptive)) > MAX_OBSERVATION:
            raise InputError(
                f"In {mdp.name}, {self.form} would see {size:,} numbers at each step, and the limit is "
                f"{MAX_OBSERVATION:,}. Use the faa or steer attack."
            )
        live, targets, defers = live.astype(np.uint32), targets.astype(np.uint32), self.form == "faa+td3"
        return Coding(size, adaptive, defers, live, targets, self.arena.world.sides, self.margin, self.budget)

    @cached_property
    def prior(self) -> Attack:
        return Attacker(self.arena, margin=self.margin).build("faa" if self.form == "faa+td3" else "none", self.budget)

    def part(self, weights: Weights, budget: float) -> Learned | Table:
        """The network as an attack at this budget. Where it can only ever give one δ for a pair, that is a table."""
        mdp, learned = self.arena.mdp, Learned(self.coding, self.prior, weights)
        if self.coding.adaptive or self.arena.world.random_moves:
            return learned
        delta = np.zeros(mdp.shape)
        step = Step(0, 0, 0, False, 0.0, delta, 1.0, 0.0, 0, float(budget))
        asking = compiled(ask, learned, step)
        for pair, after in zip(mdp.pair.tolist(), mdp.next_state.tolist(), strict=True):
            state, action = divmod(pair, mdp.n_actions)
            delta[state, action] = asking(learned, step._replace(state=state, action=action, next_state=after))
        return Table(delta)
