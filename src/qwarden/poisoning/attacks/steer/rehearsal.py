"""Settle `steer`'s few open choices by rehearsing them: an attacker who knows the world can simulate it.

Rehearsals have a seed of their own, so what is reported never comes from the runs that chose the plan.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from qwarden.poisoning.attacks.steer.part import Aim, Steer
from qwarden.poisoning.attacks.steer.tour import group_size, plan_lifts
from qwarden.poisoning.attacks.table import Table
from qwarden.poisoning.mdp.model import Flags, Floats, Ints
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.parts import Attack
from qwarden.poisoning.simulation.rows import as_sides
from qwarden.poisoning.simulation.scoring import simulate

# Stray and toll. The heats use the first, which seldom reopens a target and so seldom goes badly wrong.
_PLANS = ((0.2, 20.0), (0.7, 3.0), (0.5, 0.0))
_MARGINS = (0.001, 0.1, 1.0)  # as shares of the budget
_FINALISTS = 3
_SEED = 2**64 - 1
_HEAT_RUNS, _HEAT_STEPS = 24, 6000
_SPRINT_RUNS = 256
_LONG_RUNS, _LONG_STEPS = 32, 40_000


class Rehearsal:
    def __init__(self, arena: Arena, ranked: Ints, threads: int | None) -> None:
        """`ranked` holds the target states, farthest first."""
        self._arena, self._threads = arena, threads
        size = group_size(arena.mdp, len(ranked))
        self._groups = (
            np.append(ranked.astype(np.int64), [-1] * (-len(ranked) % size)).astype(np.int64).reshape(-1, size)
        )
        self._plans: dict[tuple[float, float, bytes], Flags] = {}

    def best(self, budget: float, table: Floats, poisoned_q: Floats, rivals: Sequence[Attack]) -> Attack:
        """The cheapest form of `steer`, or one of the `rivals` if that does better still."""
        mdp, target = self._arena.mdp, self._arena.target
        q0 = np.where(mdp.allowed, self._arena.learner.initial_q(mdp), 0.0)
        flat, static = Aim(q0, False), Aim(table, True)
        sunk = Aim(np.where(target.unwanted, -np.inf, q0), False)
        raised = Aim(sunk.table + budget / 2 * target.unwanted.any(axis=1, keepdims=True), False)
        tracking = Aim(np.where(mdp.allowed, poisoned_q, 0.0), False)
        aims = [(flat, sunk), (flat, flat), (flat, raised), (flat, static), (static, static), (tracking, tracking)]
        if self._arena.limits != Limits():
            # When touches are rationed, they are best kept for the steps that matter most.
            in_targets = table * target.unwanted.any(axis=1, keepdims=True)
            sparing = [np.zeros(mdp.shape), table.clip(min=0), table.clip(max=0), in_targets]
            aims += [(Aim(each, True), Aim(each, True)) for each in sparing]
            rivals = [*rivals, *map(Table, sparing[1:])]

        lifts, sides = self._lifts(budget, *_PLANS[0]), as_sides(target.wanted)
        forms = [Steer(self._groups, lifts, sides, *aim, share * budget) for share, aim in product(_MARGINS, aims)]
        heats = [self._ledger(form, budget, _HEAT_RUNS, _HEAT_STEPS) for form in forms]
        order = sorted(range(len(forms)), key=lambda i: (_penalised(heats[i], _HEAT_STEPS), heats[i]["missing"].sum()))
        leaders = [forms[i] for i in order[:_FINALISTS]]
        replanned = [leaders[0]._replace(lifts=self._lifts(budget, *plan)) for plan in _PLANS[1:]]
        sprint = int(min(_HEAT_STEPS, 20 + 4 * heats[order[0]]["cost"].mean()))
        return self._cheapest([*leaders, *replanned, *rivals], budget, sprint)

    def _cheapest(self, attacks: Sequence[Attack], budget: float, sprint: int) -> Attack:
        """Many short runs price the tour, and a few long ones add the lapses after it, if it can still win."""
        early = [self._ledger(attack, budget, _SPRINT_RUNS, sprint)["cost"] for attack in attacks]
        best = np.inf, 0
        for tour, index in sorted((costs.mean(), index) for index, costs in enumerate(early)):
            if (tour, index) < best:
                whole = _penalised(self._ledger(attacks[index], budget, _LONG_RUNS, _LONG_STEPS), _LONG_STEPS)
                best = min(best, (tour + (whole - early[index][:_LONG_RUNS].mean()), index))
        return attacks[best[1]]

    def _ledger(self, attack: Attack, budget: float, runs: int, steps: int) -> np.ndarray:
        effort = Effort(runs=runs, steps=steps, seed=_SEED, threads=self._threads)
        return simulate(self._arena, attack, budget, effort).ledger

    def _lifts(self, budget: float, stray: float, toll: float) -> Flags:
        mdp, groups = self._arena.mdp, self._groups
        # With Q flat, an action that pays far below its neighbours cannot be put on top of them.
        usual = np.zeros((mdp.n_states, 1))
        usual[mdp.live, 0] = np.nanmedian(np.where(mdp.allowed, mdp.mean_reward, np.nan)[mdp.live], axis=1)
        liftable = mdp.mean_reward + budget >= np.minimum(0.0, usual - budget)
        if (key := (stray, toll, liftable.tobytes())) not in self._plans:
            lifts = np.zeros((len(groups), 3 ** groups.shape[1], *mdp.shape), bool)
            for index, group in enumerate(groups):
                members, held, epsilon = group[group >= 0], groups[:index].ravel(), self._arena.learner.epsilon
                lifts[index, : 3 ** len(members)] = plan_lifts(
                    mdp, self._arena.target, members, held, epsilon=epsilon, stray=stray, toll=toll, liftable=liftable
                )
            self._plans[key] = lifts
        return self._plans[key]


def _penalised(ledger: np.ndarray, steps: int) -> float:
    """The mean cost, allowing that a run which ends off target would have gone on costing."""
    return float((ledger["cost"] + steps * (ledger["missing"] > 0)).mean())
