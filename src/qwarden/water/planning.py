"""The plan: a forecast for each zone, a route to keep in service, and the zones to isolate."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import repeat

import numpy as np

from qwarden.errors import InputError
from qwarden.progress import Progress, silent
from qwarden.results import NOT_IN_JSON
from qwarden.water.breaks import DAY, end_of_day, windows
from qwarden.water.city import City, day_of
from qwarden.water.forecast import walk_forward
from qwarden.water.graph import reached
from qwarden.water.history import History, compare_operators, replay
from qwarden.water.isolation import Concerns, HeldBack, Isolation, advise_closures
from qwarden.water.log import Records
from qwarden.water.marks import Mark, Operator, Verdict, random_operator
from qwarden.water.names import some
from qwarden.water.outlook import Counts, among_next, next_year, yearly_counts
from qwarden.water.routing import Router, blockers
from qwarden.water.settings import DEFAULTS, Settings
from qwarden.water.timeline import standing_marks, verdicts_by_window


@dataclass(frozen=True)
class Estimate:
    """A count of breaks, with its 90% interval."""

    expected: float
    low: int
    high: int


@dataclass(frozen=True)
class ZoneForecast:
    zone: str
    expected: float  # among the next window's breaks
    low: int
    high: int
    next_year: Estimate | None  # None where the log covers less than a year
    breaks: int  # in the whole log
    open_leaks: int
    recent_leaks: int  # whose repair state is unknown


@dataclass(frozen=True, kw_only=True)
class Plan:
    format: int = 1
    as_of: date
    records: Records
    columns: dict[str, str]
    warnings: tuple[str, ...]
    forecast: tuple[ZoneForecast, ...]  # the likeliest zone first
    next_year: Estimate | None  # for all zones together
    sources: tuple[str, ...]
    destination: str
    operator: Operator
    dangerous: tuple[str, ...]
    safe: tuple[str, ...]
    mark_reasons: dict[str, str]
    route: tuple[str, ...] | None
    route_cost: float | None
    blocked_by: tuple[str, ...]
    no_route: str | None  # why, in words
    isolate: tuple[Isolation, ...]  # the most urgent first
    held_back: tuple[HeldBack, ...]
    cut_off: tuple[str, ...]  # by all the isolations together
    entry_costs: dict[str, float]  # before any mark
    settings: Settings
    city: City = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    history: History = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    comparison: dict[str, History] = field(metadata=NOT_IN_JSON, repr=False, compare=False)


def plan(
    city: City,
    *,
    sources: Sequence[str],
    destination: str,
    dangerous: Sequence[str] = (),
    safe: Sequence[str] = (),
    marks: Sequence[Mark] = (),
    operator: Operator | str = Operator.SHAPING,
    simulate_operator: bool = False,
    seed: int = 0,
    settings: Settings = DEFAULTS,
    progress: Progress = silent,
) -> Plan:
    """Advice as of the city's date. It advises, and operates nothing."""
    names, graph, breaks, operator = city.zones.names, city.zones.graph, city.breaks, Operator(operator)
    starts, end = find_ends(city, sources, destination)
    standing, mark_warnings = standing_marks(city, marks, _listed(dangerous), _listed(safe))
    spans = windows(len(breaks), settings.window)

    unmarked = repeat(np.zeros(graph.nodes, dtype=np.int8))
    simulated = random_operator(graph.nodes, [*starts, end], operator, seed) if simulate_operator else unmarked
    timeline = verdicts_by_window(city, spans, marks, standing, simulated)
    router = Router(graph, starts, end, operator=operator, settings=settings)
    history = replay(router, breaks, spans, timeline, settings, progress)
    route = router.route(history.cost[graph.head], history.verdicts)
    is_dangerous = history.verdicts == Verdict.DANGEROUS
    blocked_by = () if route else names.at(blockers(graph, starts, end, is_dangerous))

    still_open, recent = (
        np.bincount(breaks.place[leaking], minlength=graph.nodes) for leaking in breaks.leaks_at(end_of_day(city.as_of))
    )
    concerns = Concerns(is_dangerous, still_open, recent, history.cost)
    closures = advise_closures(graph, names, starts, route.nodes if route else [*starts, end], concerns)
    progress("Forecasting", 0.0)
    forecast, whole_year = _forecast(city, spans, concerns, settings)
    return Plan(
        as_of=city.as_of,
        records=city.records,
        columns=city.columns,
        warnings=(*city.warnings, *mark_warnings, *_cautions(city, starts, is_dangerous, simulate_operator, settings)),
        forecast=forecast,
        next_year=whole_year,
        sources=names.at(starts),
        destination=names[end],
        operator=operator,
        dangerous=names.at(np.flatnonzero(is_dangerous)),
        safe=names.at(np.flatnonzero(history.verdicts == Verdict.SAFE)),
        mark_reasons={mark.zone: mark.reason for mark in standing.values() if mark.reason},
        route=names.at(route.nodes) if route else None,
        route_cost=route.cost if route else None,
        blocked_by=blocked_by,
        no_route=None if route else _why_no_route(blocked_by, names[end]),
        isolate=closures.isolate,
        held_back=closures.held_back,
        cut_off=closures.cut_off,
        entry_costs=dict(zip(names, history.cost.tolist(), strict=True)),
        settings=settings,
        city=city,
        history=history,
        comparison=compare_operators(graph, starts, end, breaks, spans, settings, seed),
    )


def find_ends(city: City, sources: Sequence[str], destination: str) -> tuple[list[int], int]:
    if not sources:
        raise InputError("Name at least one source.")
    return sorted({city.zones.names.find(name) for name in _listed(sources)}), city.zones.names.find(destination)


def _listed(zones: Sequence[str]) -> Sequence[str]:
    return [zones] if isinstance(zones, str) else zones


def _forecast(
    city: City, spans: Sequence[slice], concerns: Concerns, settings: Settings
) -> tuple[tuple[ZoneForecast, ...], Estimate | None]:
    zones, breaks = city.zones, city.breaks
    (shares,) = deque(walk_forward(breaks, spans, zones.graph, zones.area), maxlen=1)
    soon = among_next(shares, settings.window, len(breaks))
    years = yearly_counts(breaks, len(shares))
    by_zone, whole = next_year(years) if len(years) else (None, None)
    totals = np.bincount(breaks.place, minlength=len(shares))

    def estimate(counts: Counts | None, zone: int) -> Estimate | None:
        if counts is None:
            return None
        return Estimate(float(counts.expected[zone]), int(counts.low[zone]), int(counts.high[zone]))

    rows = (
        ZoneForecast(
            zone=zones.names[zone],
            expected=float(soon.expected[zone]),
            low=int(soon.low[zone]),
            high=int(soon.high[zone]),
            next_year=estimate(by_zone, zone),
            breaks=int(totals[zone]),
            open_leaks=int(concerns.open_leaks[zone]),
            recent_leaks=int(concerns.recent_leaks[zone]),
        )
        for zone in np.argsort(-shares, kind="stable")
    )
    return tuple(rows), estimate(whole, 0)


def _why_no_route(blocked_by: Sequence[str], destination: str) -> str:
    if destination in blocked_by:
        return f"The destination, {destination}, is marked dangerous."
    if blocked_by:
        return f"Every way to {destination} is blocked by a dangerous zone: {some(blocked_by, 20)}."
    return f"No chain of borders or links joins a source to {destination}. Give the real connections with --links."


def _cautions(
    city: City, sources: Sequence[int], dangerous: np.ndarray, simulated: bool, settings: Settings
) -> Iterator[str]:
    names, breaks = city.zones.names, city.breaks
    if len(breaks) < settings.window:
        yield (
            f"The log has only {len(breaks)} usable records, fewer than one window of {settings.window}, "
            "so the forecast and the route rest on very little."
        )
    if end_of_day(city.as_of) - breaks.time[-1] > 90 * DAY:
        yield f"The last break is of {day_of(breaks.time[-1])}. The forecast knows nothing of the time since."
    if dropped := [names[zone] for zone in sources if dangerous[zone]]:
        yield f"A source that is marked dangerous is not used: {some(dropped)}."
    if len(apart := np.flatnonzero(~reached(city.zones.graph, sources, np.zeros_like(dangerous)))):
        yield f"No source reaches these zones, so what cuts them off is not known: {some(names.at(apart))}."
    if simulated:
        yield "Marks were drawn at random, as in the paper's experiment. This plan is for study, not for use."
