"""For one goal, the bound below which the attacker is certain to fail, and the least attack that is known to win."""

from dataclasses import dataclass

import numpy as np

from qwarden.water.tampering.contest import OUTRIGHT, Contest, length
from qwarden.water.tampering.program import Levers, least_attack
from qwarden.water.tampering.window import Window

LEAST_COST = 1e-4  # to which an attacker can lower a cost. At 0, any detour could tie
_ROUNDING = 1e-6


@dataclass(frozen=True)
class CostBound:
    certain_below: float  # the sum of the changes; infinite if no change wins
    change: np.ndarray | None  # (places,) that wins, before the marks


@dataclass(frozen=True)
class ReportBound:
    certain_below: float  # a whole number, or infinite if no reports win
    forged: np.ndarray | None = None  # (places,)
    suppressed: np.ndarray | None = None  # (reports in the window,) a mask
    proved_least: bool = False

    @property
    def size(self) -> int | None:
        return (
            None if self.forged is None or self.suppressed is None else int(self.forged.sum() + self.suppressed.sum())
        )


def cost_bound(contest: Contest, seconds: float) -> CostBound:
    if np.isinf(contest.gap):
        return CostBound(np.inf, None)
    if contest.is_won(contest.route):
        return CostBound(0.0, np.zeros(contest.graph.nodes))
    movable = contest.pays & (contest.cost > 0)
    change = contest.quick_attack(movable, whole=False)
    enough = np.inf if change is None else change.sum()
    if enough <= contest.gap + 2 * OUTRIGHT:
        return CostBound(contest.gap, change)
    places = np.flatnonzero(movable)
    rate = contest.rate[places]
    levers = Levers.at(places, rate, most=np.inf, whole=False).joined(
        Levers.at(places, -rate, most=np.maximum(contest.cost[places] - LEAST_COST, 0) / rate, whole=False)
    )
    pulls = least_attack(contest, levers, margin=OUTRIGHT, enough=enough, seconds=seconds).pulls
    if pulls is not None and pulls.sum() < enough and _wins(contest, levers, pulls):
        change, enough = levers.change(pulls, contest.graph.nodes) / contest.rate, pulls.sum()
    proved = least_attack(contest, levers, margin=0.0, enough=enough, seconds=seconds).at_least
    return CostBound(max(contest.gap, proved - _ROUNDING), change)


def report_bound(contest: Contest, sites: int, window: Window, seconds: float) -> ReportBound:
    if np.isinf(contest.gap):
        return ReportBound(np.inf)
    places, rate = contest.graph.nodes, contest.rate[window.place]
    if contest.is_won(contest.route):
        return ReportBound(0, np.zeros(places, dtype=int), np.zeros(len(rate), dtype=bool), proved_least=True)
    can_forge = contest.pays & (np.arange(places) < sites)
    forging = Levers.at(np.flatnonzero(can_forge), contest.rate[can_forge], most=np.inf, whole=True)
    levers = forging.joined(Levers.at(window.place, -rate * window.burden, most=1, whole=True))

    quick = contest.quick_attack(can_forge, whole=True)
    pulls = None if quick is None else np.append(quick[can_forge], np.zeros(len(rate)))
    size = np.inf if pulls is None else pulls.sum()
    certain = fewest = _by_counting(contest.gap, window)
    if fewest < size:
        answer = least_attack(contest, levers, margin=OUTRIGHT, enough=size, seconds=seconds)
        fewest = max(fewest, np.ceil(answer.at_least - _ROUNDING))
        if answer.pulls is not None and answer.pulls.sum() < size and _wins(contest, levers, answer.pulls):
            pulls, size = answer.pulls, answer.pulls.sum()
    if certain < size:
        generous = forging.joined(
            Levers.at(window.place, -rate * window.lightest, most=1, whole=True),
            Levers.at(window.place, rate * (window.lightest - window.burden), most=1, whole=False, price=0),
            Levers.at(window.place, rate * (window.heaviest - window.burden), most=1, whole=False, price=0),
        )
        answer = least_attack(contest, generous, margin=-_ROUNDING, enough=size, seconds=seconds)
        certain = min(max(certain, np.ceil(answer.at_least - _ROUNDING)), size)
    if pulls is None:
        return ReportBound(certain)
    forged = np.bincount(forging.place, pulls[: len(forging.place)], places).astype(int)
    return ReportBound(certain, forged, pulls[len(forging.place) :] > 0, proved_least=bool(fewest >= size))


def _by_counting(gap: float, window: Window) -> float:
    """How many reports it takes to close the gap, if each does all that a report can do."""
    left = gap - (window.heaviest - window.lightest).sum() - _ROUNDING
    heavy = np.sort(window.heaviest[window.heaviest > 1])[::-1]
    if left <= heavy.sum():
        return float(np.cumsum(heavy).searchsorted(left) + 1)
    return float(len(heavy) + np.ceil(left - heavy.sum()))


def _wins(contest: Contest, levers: Levers, pulls: np.ndarray) -> bool:
    """The solver works to a tolerance, so its attack is tried before it is believed."""
    cost = contest.cost + levers.change(pulls, contest.graph.nodes)
    path = contest.cheapest(cost)
    return contest.is_won(path) and length(path, cost) < length(contest.route, cost)
