"""Replay a log through the learner, and keep what the paper plots."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, repeat

import numpy as np

from qwarden.common.progress import Progress, silent
from qwarden.water.model.breaks import Breaks
from qwarden.water.model.graph import Graph
from qwarden.water.model.marks import Operator, Verdict, random_operator
from qwarden.water.model.settings import Settings
from qwarden.water.routing.costs import entry_costs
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
    settings: Settings,
    progress: Progress = silent,
    weight: np.ndarray | float = 1.0,
    *,
    costs: Iterable[np.ndarray] | None = None,
) -> History:
    """Train the router on each window in turn, under its verdicts, and its `costs` or else those of past breaks."""
    rows = []
    costs = entry_costs(breaks, windows, router.graph.nodes, settings, weight) if costs is None else costs
    for number, (window, cost, verdict) in enumerate(zip(windows, costs, verdicts, strict=False)):
        progress("Learning the route", number / len(windows))
        change = router.learn(cost[router.graph.head], verdict)
        marked = (np.count_nonzero(verdict == kind) for kind in (Verdict.DANGEROUS, Verdict.SAFE))
        rows.append((len(set(breaks.place[window].tolist())), *marked, change))
    leaking, dangerous, safe, q_change = (np.array(column) for column in zip(*rows, strict=True))
    found = router.found_by_itself(cost[router.graph.head], verdict)
    return History(leaking, dangerous, safe, q_change, cost, verdict, found)


def compare_operators(
    graph: Graph,
    sources: Sequence[int],
    destination: int,
    breaks: Breaks,
    windows: Sequence[slice],
    settings: Settings,
    seed: int,
    weight: np.ndarray | float = 1.0,
    *,
    costs: Iterable[np.ndarray] | None = None,
) -> dict[str, History]:
    """The paper's third plot: plain Q-learning alone, and the predictive learner under each simulated operator."""
    first = windows[:COMPARED_WINDOWS]
    seen = None if costs is None else list(islice(costs, len(first)))
    plain = Router(graph, sources, destination, settings=settings, predictive=False, seed=seed)
    histories = {
        "plain": replay(
            plain, breaks, first, repeat(np.zeros(graph.nodes, dtype=np.int8)), settings, weight=weight, costs=seen
        )
    }
    for operator in Operator:
        router = Router(graph, sources, destination, operator=operator, settings=settings)
        verdicts = random_operator(graph.nodes, [*sources, destination], operator, seed)
        histories[operator.value] = replay(router, breaks, first, verdicts, settings, weight=weight, costs=seen)
    return histories
