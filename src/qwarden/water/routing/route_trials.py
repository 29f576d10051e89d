"""Routes on trial: how many of the next window's breaks fall on a route that was chosen before it?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qwarden.common.progress import Progress
from qwarden.water.model.city import City
from qwarden.water.model.graph import PathFinder, reached
from qwarden.water.model.layout import Layout
from qwarden.water.model.settings import Settings
from qwarden.water.routing.costs import entry_costs, forecast_costs
from qwarden.water.routing.router import Router

Ends = tuple[list[int], int]
"""Sources, and a destination."""

_RANDOM_PAIRS = 20
_UNSWEPT_PAIRS = 3


@dataclass(frozen=True)
class RouteScore:
    leaks_met: float  # of the next window's breaks, in the route's zones, its ends included
    above_default: float
    stderr: float | None  # of that difference, over windows
    zones: float  # or pipes, on the route


@dataclass(frozen=True)
class UnsweptScore:
    """The shares of windows in which a learner's own table, after its epochs alone, gave such a route."""

    shortest: float
    looped: float


def random_ends(layout: Layout, seed: int) -> list[Ends]:
    """Pairs of zones or nodes that are joined, but not side by side, so that there is a choice to make."""
    graph, random, pairs = layout.graph, np.random.default_rng(seed), []
    for source in random.choice(np.flatnonzero(layout.is_stop), size=10 * _RANDOM_PAIRS).tolist():
        far = layout.is_stop & reached(graph, [source], np.zeros(graph.nodes, dtype=bool))
        far[[source, *graph.head[graph.tail == source]]] = False
        if far.any():
            pairs.append(([source], int(random.choice(np.flatnonzero(far)))))
    return pairs[:_RANDOM_PAIRS]


def score_routes(
    city: City,
    spans: Sequence[slice],
    first_scored: int,
    pairs: Sequence[Ends],
    settings: Settings,
    progress: Progress,
) -> dict[str, RouteScore]:
    graph, place = city.layout.graph, city.breaks.place
    finders = [(PathFinder(graph, end), sources) for sources, end in pairs]

    def visits(cost: np.ndarray) -> np.ndarray:
        """The share of the pairs whose cheapest route takes in each zone."""
        link_cost = cost[graph.head]
        links = [finder.cheapest(link_cost, sources) for finder, sources in finders]
        zones = np.concatenate([*(graph.tail[route] for route in links), [end for _, end in pairs]])
        return np.bincount(zones, minlength=graph.nodes) / len(pairs)

    fewest_hops, counts = visits(np.ones(graph.nodes)), np.zeros(graph.nodes)
    met, length = [], []
    ahead = forecast_costs(city.breaks, spans[:-1], city.layout, settings)
    behind = entry_costs(city.breaks, spans[:-1], graph.nodes, settings, city.layout.weight)
    for number, (cost, past_cost) in enumerate(zip(ahead, behind, strict=True)):
        progress("Scoring routes", number / len(spans))
        counts += np.bincount(place[spans[number]], minlength=graph.nodes)
        if number + 1 >= first_scored:
            on_counts = visits(settings.base_cost * city.layout.weight + counts)
            routes = np.array([visits(cost), fewest_hops, on_counts, visits(past_cost)])
            met.append(routes[:, place[spans[number + 1]]].sum(axis=1))
            length.append(routes[:, : city.layout.sites].sum(axis=1))

    def score(model: int) -> RouteScore:
        leaks = np.array(met)[:, model]
        above = leaks - np.array(met)[:, 0]
        stderr = float(above.std(ddof=1) / np.sqrt(len(above))) if len(above) > 1 else None
        return RouteScore(float(leaks.mean()), float(above.mean()), stderr, float(np.array(length)[:, model].mean()))

    return {name: score(model) for model, name in enumerate(("default", "fewest_hops", "counts", "past_burden"))}


def score_unswept(
    city: City,
    spans: Sequence[slice],
    pairs: Sequence[Ends],
    settings: Settings,
    seed: int,
    progress: Progress,
) -> dict[str, UnsweptScore]:
    graph = city.layout.graph
    unmarked = np.zeros(graph.nodes, dtype=np.int8)
    scores = {}
    for name, predictive in (("predictive", True), ("plain", False)):
        routers = [
            Router(graph, *ends, settings=settings, predictive=predictive, sweep=False, seed=seed)
            for ends in pairs[:_UNSWEPT_PAIRS]
        ]
        outcomes = []
        for number, cost in enumerate(forecast_costs(city.breaks, spans, city.layout, settings)):
            progress(f"Trying the {name} learner without its sweep", number / len(spans))
            link_cost = cost[graph.head]
            for router in routers:
                router.learn(link_cost, unmarked)
                outcomes.append((router.found_by_itself(link_cost, unmarked), router.greedy_route(link_cost) is None))
        scores[name] = UnsweptScore(*np.mean(outcomes, axis=0).tolist())
    return scores
