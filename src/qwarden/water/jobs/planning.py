"""The plan: a forecast for each zone or pipe, a route to keep in service, and what to isolate."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat

import numpy as np

from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.water.forecast.counts import Counts, among_next, next_year, yearly_counts
from qwarden.water.forecast.shares import walk_forward
from qwarden.water.jobs.header import ResultHeader, header
from qwarden.water.model.breaks import DAY, end_of_day, windows
from qwarden.water.model.city import City, day_of
from qwarden.water.model.graph import reached
from qwarden.water.model.marks import Mark, Operator, random_operator
from qwarden.water.model.names import some
from qwarden.water.model.settings import DEFAULTS, Settings
from qwarden.water.routing.advice import Advice, advise, find_ends
from qwarden.water.routing.history import History, compare_operators, replay
from qwarden.water.routing.isolation import Concerns, hydraulic_checker, unchecked
from qwarden.water.routing.router import Router
from qwarden.water.routing.timeline import as_verdicts, standing_marks, verdicts_by_window


@dataclass(frozen=True)
class Estimate:
    """A count of breaks, with its 90% interval."""

    expected: float
    low: int
    high: int


@dataclass(frozen=True)
class ZoneForecast:
    zone: str  # or a pipe, as link:ID
    expected: float  # among the next window's breaks
    low: int
    high: int
    next_year: Estimate | None  # None where the log covers less than a year
    breaks: int  # in the whole log
    open_leaks: int
    recent_leaks: int  # whose repair state is unknown


@dataclass(frozen=True, kw_only=True)
class Plan(ResultHeader, Advice):
    forecast: tuple[ZoneForecast, ...]  # the likeliest zone first
    next_year: Estimate | None  # for all zones together
    mark_reasons: dict[str, str]
    stale_rows: tuple[int, ...]  # of the log, open for over a year
    entry_costs: dict[str, float]  # before any mark
    settings: Settings
    city: City = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    history: History = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    seed: int = field(metadata=NOT_IN_JSON)

    @cached_property
    def comparison(self) -> dict[str, History]:
        """The learners under a simulated operator, for the report. The advice does not depend on it."""
        layout, breaks = self.city.layout, self.city.breaks
        ends, spans = find_ends(self.city, self.sources, self.destination), windows(len(breaks), self.settings.window)
        return compare_operators(layout.graph, *ends, breaks, spans, self.settings, self.seed, layout.weight)


def plan(
    city: City,
    *,
    sources: Sequence[str] = (),
    destination: str,
    dangerous: Sequence[str] = (),
    safe: Sequence[str] = (),
    marks: Sequence[Mark] = (),
    operator: Operator | str = Operator.SHAPING,
    simulate_operator: bool = False,
    hydraulics: bool = True,
    seed: int = 0,
    settings: Settings = DEFAULTS,
    progress: Progress = silent,
) -> Plan:
    """Advice as of the city's date. It advises, and operates nothing."""
    layout, graph, breaks, operator = city.layout, city.layout.graph, city.breaks, Operator(operator)
    starts, end = find_ends(city, sources, destination)
    standing, alerts = standing_marks(city, marks, dangerous, safe)
    spans = windows(len(breaks), settings.window)

    unmarked = repeat(as_verdicts(city, {}))
    simulated = random_operator(graph.nodes, [*starts, end], operator, seed) if simulate_operator else unmarked
    timeline = verdicts_by_window(city, spans, marks, standing, simulated)
    router = Router(graph, starts, end, operator=operator, settings=settings)
    history = replay(router, breaks, spans, timeline, settings, progress, layout.weight)
    check = hydraulic_checker(layout, progress) if hydraulics else unchecked
    advice = advise(city, router, history.cost, history.verdicts, check)
    progress("Forecasting", 0.0)
    forecast, whole_year = _forecast(city, advice.concerns, settings)
    cautions = _cautions(city, starts, advice.concerns.dangerous, simulate_operator, settings)
    stale_rows, stale = city.stale_leaks()
    return Plan(
        **vars(advice),
        **header(city, *stale, *cautions, alerts=alerts, marks=marks),
        forecast=forecast,
        next_year=whole_year,
        mark_reasons={mark.zone: mark.reason for mark in standing.values() if mark.reason},
        stale_rows=stale_rows,
        entry_costs=dict(zip(layout.names, history.cost.tolist(), strict=True)),
        settings=settings,
        city=city,
        history=history,
        seed=seed,
    )


def next_shares(city: City, settings: Settings) -> np.ndarray:
    """The chance that the next break falls at each site."""
    return deque(walk_forward(city.breaks, windows(len(city.breaks), settings.window), city.layout), maxlen=1).pop()


def _forecast(city: City, concerns: Concerns, settings: Settings) -> tuple[tuple[ZoneForecast, ...], Estimate | None]:
    layout, breaks, shares = city.layout, city.breaks, next_shares(city, settings)
    soon = among_next(shares, settings.window, len(breaks))
    years = yearly_counts(breaks, len(shares))
    by_zone, whole = next_year(years, layout.weight[: layout.sites]) if len(years) else (None, None)
    totals = np.bincount(breaks.place, minlength=len(shares))

    def estimate(counts: Counts | None, zone: int) -> Estimate | None:
        if counts is None:
            return None
        return Estimate(float(counts.expected[zone]), int(counts.low[zone]), int(counts.high[zone]))

    rows = (
        ZoneForecast(
            zone=layout.names[zone],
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


def _cautions(
    city: City, sources: Sequence[int], dangerous: np.ndarray, simulated: bool, settings: Settings
) -> Iterator[str]:
    layout, names, breaks = city.layout, city.layout.names, city.breaks
    if len(breaks) < settings.window:
        yield (
            f"The log has only {len(breaks)} usable records, fewer than one window of {settings.window}, "
            "so the forecast and the route rest on very little."
        )
    if end_of_day(city.as_of) - breaks.time[-1] > 90 * DAY:
        yield f"The last break is of {day_of(breaks.time[-1])}. The forecast knows nothing of the time since."
    if dropped := [names[zone] for zone in sources if dangerous[zone]]:
        yield f"A source that is marked dangerous is not used: {some(dropped)}."
    supplied = reached(*layout.supply(sources), np.zeros_like(dangerous))
    if apart := layout.stops(np.flatnonzero(~supplied).tolist()):
        yield f"No source reaches these, so what cuts them off is not known: {some(apart)}."
    if simulated:
        yield "Marks were drawn at random, as in the paper's experiment. This plan is for study, not for use."
