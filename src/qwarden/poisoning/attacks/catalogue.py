"""Attacks by name. The planning that several attacks or budgets share is done once."""

import math
from functools import cached_property

import numpy as np

from qwarden.errors import InputError, suggest
from qwarden.poisoning.attacks.faa import Faa, plan_faa
from qwarden.poisoning.attacks.greedy import Greedy
from qwarden.poisoning.attacks.steer.rehearsal import Rehearsal
from qwarden.poisoning.attacks.table import Table
from qwarden.poisoning.certificates.static import StaticDesign
from qwarden.poisoning.certificates.thresholds import non_adaptive_table
from qwarden.poisoning.defences.catalogue import settled_reward
from qwarden.poisoning.mdp.model import Floats, Mdp
from qwarden.poisoning.mdp.solver import solve
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.parts import Attack

ATTACKS = ("none", "non-adaptive", "static", "greedy", "faa", "steer")
DEFAULT_MARGIN = 0.1


def check_attack_name(name: str) -> None:
    if name not in (names := (*ATTACKS, "search")):
        raise InputError(f"There is no attack {name!r}. {suggest(name, names)}")


class Attacker:
    """Knows the world, the learner, the target and the defence."""

    def __init__(
        self,
        arena: Arena,
        *,
        margin: float = DEFAULT_MARGIN,
        threads: int | None = None,
        design: StaticDesign | None = None,
    ) -> None:
        if not 0 < margin < math.inf:
            raise InputError(f"The margin must be above 0, not {margin}.")
        self._arena, self._margin, self._threads = arena, float(margin), threads
        self._tables: dict[float, Floats] = {}
        if design is not None:
            self._design = design

    def build(self, name: str, budget: float) -> Attack:
        check_attack_name(name)
        mdp, target = self._arena.mdp, self._arena.target
        match name:
            case "none":
                return Table(np.zeros(mdp.shape))
            case "non-adaptive":
                return Table(non_adaptive_table(mdp, solve(mdp), target, budget))
            case "static":
                return Table(self.static_table(budget))
            case "greedy":
                return Greedy.of(target.wanted, self._margin)
            case "faa":
                return self._faa
            case "search":
                raise InputError(
                    "`search` simulates a tabular learner. Run it with `qwarden attack`, and replay what it finds."
                )
        table = self.static_table(budget)
        poisoned = solve(mdp, reward=settled_reward(self._arena.defence, mdp, table))
        return self._rehearsal.best(budget, table, poisoned.q, rivals=[self._faa, Table(table)])

    @cached_property
    def _faa(self) -> Faa:
        return plan_faa(self._arena.mdp, self._arena.target, self._arena.learner.epsilon, self._margin)

    @cached_property
    def _rehearsal(self) -> Rehearsal:
        return Rehearsal(self._arena, self._faa.ranked, self._threads)

    @cached_property
    def _apparent(self) -> Mdp:
        """The world as the learner sees it through its defence."""
        mdp = self._arena.mdp
        distortion = settled_reward(self._arena.defence, mdp, 0.0) - mdp.mean_reward
        return mdp.with_reward_change(distortion) if distortion.any() else mdp

    @cached_property
    def _design(self) -> StaticDesign:
        return StaticDesign(self._apparent, solve(self._apparent), self._arena.target)

    def static_table(self, budget: float) -> Floats:
        """Design the change that should get through the defence, and then find the δ that gets it through."""
        if budget not in self._tables:
            mdp, defence = self._arena.mdp, self._arena.defence
            low, high = np.full(mdp.shape, -float(budget)), np.full(mdp.shape, float(budget))

            def effect(delta: Floats) -> Floats:
                return settled_reward(defence, mdp, delta) - self._apparent.mean_reward

            if np.allclose([effect(low), effect(high)], [low, high], rtol=1e-9, atol=0):
                self._tables[budget] = self._design.table(low, high)
            else:
                wanted = self._design.table(effect(low), effect(high))
                for _ in range(50):
                    short = effect(middle := (low + high) / 2) < wanted
                    low, high = np.where(short, middle, low), np.where(short, high, middle)
                self._tables[budget] = np.where(wanted == 0, 0.0, high)
        return self._tables[budget]
