"""The route and the isolations for one state of the costs and the marks. It needs no training, and so is quick."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from qwarden.common.results import NOT_IN_JSON
from qwarden.errors import InputError
from qwarden.water.model.breaks import end_of_day
from qwarden.water.model.city import City
from qwarden.water.model.layout import Layout
from qwarden.water.model.marks import Operator, Verdict
from qwarden.water.model.names import listed, some
from qwarden.water.routing.isolation import Checker, Closures, Concerns, advise_closures, unchecked
from qwarden.water.routing.router import Router, blockers


@dataclass(frozen=True, kw_only=True)
class Advice(Closures):
    sources: tuple[str, ...]
    destination: str
    operator: Operator
    dangerous: tuple[str, ...]
    safe: tuple[str, ...]
    route: tuple[str, ...] | None  # zones, or nodes
    route_links: tuple[str, ...] | None  # between those nodes; empty for zones
    route_cost: float | None
    blocked_by: tuple[str, ...]
    no_route: str | None  # why, in words
    concerns: Concerns = field(metadata=NOT_IN_JSON, repr=False, compare=False)


def advise(city: City, router: Router, cost: np.ndarray, verdicts: np.ndarray, check: Checker = unchecked) -> Advice:
    """`cost` and `verdicts` have one entry per place."""
    layout, names, sources, destination = city.layout, city.layout.names, router.sources, router.destination
    route = router.route(cost[layout.graph.head], layout.in_effect(verdicts))
    concerns = find_concerns(city, cost, verdicts)
    blocked_by = () if route else _blocking_marks(layout, router, concerns.dangerous)
    closures = advise_closures(layout, sources, route.nodes if route else [*sources, destination], concerns, check)
    return Advice(
        **vars(closures),
        sources=names.at(sources),
        destination=names[destination],
        operator=router.operator,
        dangerous=names.at(np.flatnonzero(concerns.dangerous)),
        safe=names.at(np.flatnonzero(verdicts == Verdict.SAFE)),
        route=layout.stops(route.nodes) if route else None,
        route_links=layout.links(route.nodes) if route else None,
        route_cost=route.cost if route else None,
        blocked_by=blocked_by,
        no_route=None if route else _why_no_route(layout, router, blocked_by),
        concerns=concerns,
    )


def find_concerns(city: City, cost: np.ndarray, verdicts: np.ndarray) -> Concerns:
    leaks = city.breaks.leaks_at(end_of_day(city.as_of))
    still_open, recent = (np.bincount(city.breaks.place[leaking], minlength=len(cost)) for leaking in leaks)
    return Concerns(verdicts == Verdict.DANGEROUS, still_open, recent, cost)


def find_ends(city: City, sources: Sequence[str], destination: str) -> tuple[list[int], int]:
    """Without sources, a network takes its reservoirs."""
    layout = city.layout
    if not layout.can_route:
        raise InputError("Mains alone have no links to route along. Give their `network` too.")
    if not (sources := listed(sources) or layout.usual_sources):
        raise InputError("Name at least one source, with `sources`.")
    starts, end = sorted({layout.names.find(name) for name in sources}), layout.names.find(destination)
    if links := layout.links([*starts, end]):
        raise InputError(f"A route runs from node to node, and {links[0]} is a link.")
    return starts, end


def _blocking_marks(layout: Layout, router: Router, dangerous: np.ndarray) -> tuple[str, ...]:
    stops = np.zeros_like(dangerous)
    stops[blockers(layout.graph, router.sources, router.destination, layout.shut_with(dangerous))] = True
    return layout.names.at(np.flatnonzero(layout.shut_with(stops) & dangerous))


def _why_no_route(layout: Layout, router: Router, blocked_by: Sequence[str]) -> str:
    destination = layout.names[router.destination]
    if destination in blocked_by:
        return f"The destination, {destination}, is marked dangerous."
    if blocked_by:
        return f"Every way to {destination} is blocked by a dangerous {layout.names.noun}: {some(blocked_by, 20)}."
    return layout.why_apart(router.sources, router.destination)
