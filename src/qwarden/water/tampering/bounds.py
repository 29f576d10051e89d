"""For one goal, the bound below which the attacker is certain to fail, and the least attack that is known to win."""

from dataclasses import dataclass, replace

import numpy as np

from qwarden.water.tampering.contest import OUTRIGHT, Contest, length
from qwarden.water.tampering.program import Levers, least_attack
from qwarden.water.tampering.search import ReportBound, Search
from qwarden.water.tampering.window import Window

LEAST_COST = 1e-4  # to which an attacker can lower a cost. At 0, any detour could tie
_ROUNDING = 1e-6


@dataclass(frozen=True)
class CostBound:
    certain_below: float  # the sum of the changes; infinite if no change wins
    change: np.ndarray | None  # (places,) that wins, before the marks
    solver_below: float | None = None  # a higher bound that rests on the solver's word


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
    if pulls is not None and pulls.sum() < enough and _wins(contest, contest.cost + levers.change(pulls, len(movable))):
        change, enough = levers.change(pulls, contest.graph.nodes) / contest.rate, pulls.sum()
    claimed = least_attack(contest, levers, margin=0.0, enough=enough, seconds=seconds).at_least - _ROUNDING
    return CostBound(contest.gap, change, min(claimed, enough) if claimed > contest.gap else None)


def report_bound(contest: Contest, sites: int, window: Window, seconds: float) -> ReportBound:
    if np.isinf(contest.gap):
        return ReportBound(np.inf, np.inf)
    places, nothing = contest.graph.nodes, np.zeros(len(window.place), dtype=bool)
    if contest.is_won(contest.route):
        return ReportBound(0, 0, np.zeros(places, dtype=int), nothing)
    can_forge = contest.pays & (np.arange(places) < sites)
    quick = contest.quick_attack(can_forge, whole=True)
    helps = _helps(contest, window, np.inf if quick is None else quick.sum())
    certain = _by_counting(contest.gap, window, helps)
    bound = ReportBound(certain, certain, None if quick is None else quick.astype(int), nothing)
    bound = Search(contest, window, can_forge, seconds).tighten(bound, helps | window.reweighs)
    return bound if bound.proved_least else _with_solver(bound, contest, window, can_forge, seconds)


def _helps(contest: Contest, window: Window, enough: float) -> np.ndarray:
    """Which reports lie where a winning path could, in an attack of at most `enough` reports."""
    floor = contest.changed(-np.bincount(window.place, window.heaviest, contest.graph.nodes)).clip(0)
    via, ceiling = contest.via(floor), contest.length + enough + (window.heaviest - window.lightest).sum() + OUTRIGHT
    within_reach = contest.pays & np.isfinite(via) & (via <= ceiling)
    if contest.through is None:
        within_reach[list(contest.route)] = False
    return within_reach[window.place]


def _by_counting(gap: float, window: Window, helps: np.ndarray) -> float:
    """How many reports it takes to close the gap, if each does all that a report can do."""
    left = gap - (window.heaviest - window.lightest).sum() - _ROUNDING
    heavy = np.sort(window.heaviest[helps & (window.heaviest > 1)])[::-1]
    if left <= heavy.sum():
        return float(np.cumsum(heavy).searchsorted(left) + 1)
    return float(len(heavy) + np.ceil(left - heavy.sum()))


def _with_solver(
    bound: ReportBound, contest: Contest, window: Window, can_forge: np.ndarray, seconds: float
) -> ReportBound:
    """A smaller attack if the solver finds one that really wins, and the solver's own bound."""
    places, rate = contest.graph.nodes, contest.rate[window.place]
    forging = Levers.at(np.flatnonzero(can_forge), contest.rate[can_forge], most=np.inf, whole=True)
    levers = forging.joined(Levers.at(window.place, -rate * window.burden, most=1, whole=True))
    pulls = least_attack(contest, levers, margin=OUTRIGHT, enough=bound.size or np.inf, seconds=seconds).pulls
    if pulls is not None and pulls.sum() < (bound.size or np.inf):
        forged = np.bincount(forging.place, pulls[: len(forging.place)], places).astype(int)
        suppressed = pulls[len(forging.place) :] > 0
        if _wins(contest, contest.changed(forged + window.change(suppressed, places))):
            bound = replace(bound, forged=forged, suppressed=suppressed)
    if bound.certain_below >= (enough := bound.size or np.inf):
        return bound
    # Reweighing is not linear, so here the attacker is granted the most that it could do, free.
    generous = forging.joined(
        Levers.at(window.place, -rate * window.lightest, most=1, whole=True),
        Levers.at(window.place, rate * (window.lightest - window.burden), most=1, whole=False, price=0),
        Levers.at(window.place, rate * (window.heaviest - window.burden), most=1, whole=False, price=0),
    )
    answer = least_attack(contest, generous, margin=-_ROUNDING, enough=enough, seconds=seconds)
    claimed = min(np.ceil(answer.at_least - _ROUNDING), enough)
    return replace(bound, solver_below=claimed) if claimed > bound.certain_below else bound


def _wins(contest: Contest, cost: np.ndarray) -> bool:
    path = contest.cheapest(cost)
    return contest.is_won(path) and length(path, cost) < length(contest.route, cost)
