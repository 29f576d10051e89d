"""Replay a log through the learner, and keep what the paper plots."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from qwarden.common.progress import Progress, silent
from qwarden.water.model.breaks import Breaks
from qwarden.water.model.city import City
from qwarden.water.model.marks import Operator, Verdict, random_operator
from qwarden.water.model.settings import Settings
from qwarden.water.routing.costs import forecast_costs
from qwarden.water.routing.router import Router

COMPARED_WINDOWS = 70


@dataclass(frozen=True)
class History:
    """One entry per window, but for the last three."""

    leaking: np.ndarray  # zones with a break in the window
    dangerous: np.ndarray
    safe: np.ndarray
    q_change: np.ndarray  # mean |ΔQ| from the window before
    cost: np.ndarray  # (zones,) after the last window
    verdicts: np.ndarray  # (zones,) in the last window
    found_route: bool  # whether the last window's epochs reached a cheapest route before its sweep


def replay(
    router: Router,
    breaks: Breaks,
    windows: Sequence[slice],
    verdicts: Iterable[np.ndarray],
    costs: Iterable[np.ndarray],
    progress: Progress = silent,
) -> History:
    """Train the router on each window in turn, under its verdicts and its costs."""
    rows = []
    for number, (window, cost, verdict) in enumerate(zip(windows, costs, verdicts, strict=False)):
        progress("Learning the route", number / len(windows))
        change = router.learn(cost[router.graph.head], verdict)
        marked = (np.count_nonzero(verdict == kind) for kind in (Verdict.DANGEROUS, Verdict.SAFE))
        rows.append((len(set(breaks.place[window].tolist())), *marked, change))
    leaking, dangerous, safe, q_change = (np.array(column) for column in zip(*rows, strict=True))
    found = router.found_by_itself(cost[router.graph.head], verdict)
    return History(leaking, dangerous, safe, q_change, cost, verdict, found)


def compare_operators(
    city: City, sources: Sequence[int], destination: int, windows: Sequence[slice], settings: Settings, seed: int
) -> dict[str, History]:
    """The paper's third plot: plain Q-learning alone, and the predictive learner under each simulated operator."""
    graph, breaks, first = city.layout.graph, city.breaks, windows[:COMPARED_WINDOWS]
    costs = list(forecast_costs(breaks, first, city.layout, settings))
    plain = Router(graph, sources, destination, settings=settings, predictive=False, seed=seed)
    histories = {"plain": replay(plain, breaks, first, repeat(np.zeros(graph.nodes, dtype=np.int8)), costs)}
    for operator in Operator:
        router = Router(graph, sources, destination, operator=operator, settings=settings)
        verdicts = random_operator(graph.nodes, [*sources, destination], operator, seed)
        histories[operator.value] = replay(router, breaks, first, verdicts, costs)
    return histories
