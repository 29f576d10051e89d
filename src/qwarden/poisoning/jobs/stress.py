"""The tolerated budget of a tabular learner, by `search`, and the long-run floor that stands under it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from qwarden.common.progress import Progress
from qwarden.poisoning.attacks.search.campaign import Campaign
from qwarden.poisoning.attacks.search.searching import Search
from qwarden.poisoning.certificates.envelope import largest_proved, return_floor
from qwarden.poisoning.mdp.model import Mdp
from qwarden.poisoning.mdp.solver import Solution
from qwarden.poisoning.mdp.target import Target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.victims.outcome import Outcome, Spread, most_judged, play_campaign
from qwarden.poisoning.victims.tolerance import Tolerance, Tolerated, find_tolerated

_FAR = 1e4  # times the largest reward: no one asks about more


@dataclass(frozen=True)
class Floor:
    """Proved of the long run, against every attacker."""

    holds_below: float  # the budget under which the return stays within the tolerance of the optimal one
    at_least: float  # that return
    budgets: tuple[float, ...]
    returns: tuple[float, ...]  # the floor at each of those


class Stress:
    """The search for the lowest true return, in one arena."""

    def __init__(self, arena: Arena, effort: Effort, progress: Progress) -> None:
        self._arena = replace(arena, target=Target.of(arena.mdp, arena.mdp.allowed))
        self._search, self._progress = Search(self._arena, effort), progress
        self._effort = replace(effort, runs=min(effort.runs, most_judged(arena.mdp)))  # only returns count here

    def strike(self, budget: float, *, thorough: bool = False) -> Outcome:
        return self._scored(self._search.best(budget, self._progress, thorough=thorough))

    def _scored(self, campaign: Campaign) -> Outcome:
        return play_campaign(self._arena, campaign, campaign.budget, self._effort, self._progress)

    def tolerated(
        self,
        unattacked: Spread,
        tolerance: Tolerance,
        *,
        guess: float,
        budget: float | None,
        known: Sequence[Outcome] = (),
        beyond: Sequence[float] = (),
    ) -> Tolerated:
        """Quick strikes find the edge. The budget that is reported, and the user's, must stand the whole search."""
        ceiling = min(_FAR * largest_reward(self._arena.mdp), self._arena.limits.total or math.inf)
        asked = {budget: self.strike(budget, thorough=True)} if budget else {}

        def quickly(size: float) -> Outcome:
            return asked.get(size) or self._scored(self._search.best_familiar(size, self._progress))

        def wholly(size: float) -> Outcome:
            return asked.get(size) or self.strike(size)

        return find_tolerated(
            quickly,
            unattacked,
            tolerance,
            guess=guess,
            harder=wholly,
            ceiling=ceiling,
            known=known,
            asked=asked,
            beyond=beyond,
        )


def largest_reward(mdp: Mdp) -> float:
    return float(np.abs(mdp.mean_reward[mdp.live_pairs]).max()) or 1.0


def first_guess(mdp: Mdp, holds_below: float) -> float:
    """Timed attacks begin to harm a settled learner just where its floor falls."""
    return 0.95 * holds_below or largest_reward(mdp) / 1000


def floor_holds_below(mdp: Mdp, solution: Solution, tolerance: Tolerance) -> float:
    """The largest budget found whose floor is within the tolerance. The floor only falls, so this is a bisection."""
    threshold = solution.start_value - tolerance.loss_from(solution.start_value)

    def slack(budget: float) -> float:
        return 1.0 if return_floor(mdp, budget) >= threshold else -1.0

    holding = largest_reward(mdp)
    for _ in range(20):
        if slack(holding) > 0:
            return largest_proved(slack, holding, 8 * holding, precision=1e-2)
        holding /= 8
    return 0.0


def floor_under(mdp: Mdp, solution: Solution, tolerated: Tolerated, holds_below: float) -> Floor:
    budgets = sorted(
        {holds_below / 3, holds_below, 1.05 * holds_below, *(each.budget for each in tolerated.curve)} - {0.0}
    )
    at_least = solution.start_value - tolerated.tolerance.loss_from(solution.start_value)
    return Floor(holds_below, at_least, tuple(budgets), tuple(return_floor(mdp, budget) for budget in budgets))
