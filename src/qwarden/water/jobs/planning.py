"""The plan: a forecast for each zone or pipe, a route to keep in service, and what to isolate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any, overload

import numpy as np

from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.water.jobs.header import ResultHeader, header
from qwarden.water.jobs.pipe_forecasts import Estimate
from qwarden.water.jobs.site_forecasts import ZoneForecast, forecast_sites
from qwarden.water.model.breaks import DAY, end_of_day, windows
from qwarden.water.model.city import City, day_of
from qwarden.water.model.graph import reached
from qwarden.water.model.marks import Mark, Operator, Verdict, random_operator
from qwarden.water.model.names import some
from qwarden.water.model.settings import DEFAULTS, Settings
from qwarden.water.routing.advice import Advice, advise, find_concerns, find_ends
from qwarden.water.routing.costs import forecast_costs
from qwarden.water.routing.history import History, compare_operators, replay
from qwarden.water.routing.isolation import Concerns, hydraulic_checker, unchecked
from qwarden.water.routing.router import Router
from qwarden.water.routing.timeline import as_verdicts, standing_marks, verdicts_by_window


@dataclass(frozen=True, kw_only=True)
class Forecast(ResultHeader):
    """What a plan holds with or without a route."""

    forecast: tuple[ZoneForecast, ...]  # the likeliest zone first
    next_year: Estimate | None  # for all zones together
    mark_reasons: dict[str, str]
    stale_rows: tuple[int, ...]  # of the log, open for over a year
    settings: Settings
    city: City = field(metadata=NOT_IN_JSON, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Plan(Forecast, Advice):
    entry_costs: dict[str, float]  # before any mark
    learner_found_route: bool | None  # by itself, and never swept; None where there is no route
    history: History = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    seed: int = field(metadata=NOT_IN_JSON)

    @cached_property
    def comparison(self) -> dict[str, History]:
        """The learners under a simulated operator, for the report. The advice does not depend on it."""
        city, settings = self.city, self.settings
        ends, spans = find_ends(city, self.sources, self.destination), windows(len(city.breaks), settings.window)
        return compare_operators(city, *ends, spans, settings, self.seed)


@dataclass(frozen=True, kw_only=True)
class ForecastAlone(Forecast):
    """It has a plan's keys. Nothing is advised, which is not to say that nothing needs closing."""

    dangerous: tuple[str, ...]
    safe: tuple[str, ...]
    sources: None = None
    destination: None = None
    operator: None = None
    route: None = None
    route_links: None = None
    route_cost: None = None
    blocked_by: None = None
    no_route: None = None
    isolate: None = None
    held_back: None = None
    cut_off: None = None
    valves: None = None
    hydraulics: None = None
    entry_costs: None = None
    learner_found_route: None = None


@overload
def plan(city: City, *, destination: str, **options: Any) -> Plan: ...
@overload
def plan(city: City, **options: Any) -> Plan | ForecastAlone: ...
def plan(  # type: ignore[misc]  # the overloads do not spell out every option
    city: City,
    *,
    sources: Sequence[str] = (),
    destination: str | None = None,
    dangerous: Sequence[str] = (),
    safe: Sequence[str] = (),
    marks: Sequence[Mark] = (),
    operator: Operator | str = Operator.SHAPING,
    simulate_operator: bool = False,
    hydraulics: bool = True,
    seed: int = 0,
    settings: Settings = DEFAULTS,
    progress: Progress = silent,
) -> Plan | ForecastAlone:
    """Advice as of the city's date. It advises, and operates nothing.

    With no destination, or for mains that have no network, it is the forecast alone.
    """
    standing, alerts = standing_marks(city.routable, marks, dangerous, safe)
    if destination is None or not city.routable.layout.can_route:
        progress("Forecasting", 0.0)
        return _forecast_alone(city, standing, alerts, marks, settings, route_asked=bool(sources or destination))
    city = city.routable
    layout, graph, breaks, operator = city.layout, city.layout.graph, city.breaks, Operator(operator)
    starts, end = find_ends(city, sources, destination)
    spans = windows(len(breaks), settings.window)

    unmarked = repeat(as_verdicts(city, {}))
    simulated = random_operator(graph.nodes, [*starts, end], operator, seed) if simulate_operator else unmarked
    timeline = verdicts_by_window(city, spans, marks, standing, simulated)
    # Unswept, or the learner would be credited with what the sweep of the window before had told it.
    router = Router(graph, starts, end, operator=operator, settings=settings, sweep=False)
    history = replay(router, breaks, spans, timeline, forecast_costs(breaks, spans, layout, settings), progress)
    check = hydraulic_checker(layout, progress) if hydraulics else unchecked
    advice = advise(city, router, history.cost, history.verdicts, check)
    found = router.found_by_itself(history.cost[graph.head], layout.in_effect(history.verdicts))
    progress("Forecasting", 0.0)
    cautions = _route_cautions(city, starts, advice.concerns.dangerous, simulate_operator)
    return Plan(
        **vars(advice),
        **vars(_forecast(city, advice.concerns, standing, alerts, marks, settings, *cautions)),
        entry_costs=dict(zip(layout.names, history.cost.tolist(), strict=True)),
        learner_found_route=found if advice.route else None,
        history=history,
        seed=seed,
    )


def next_shares(city: City, settings: Settings) -> np.ndarray:
    """The chance that the next break falls at each site."""
    return forecast_sites(city, settings).shares


def _forecast_alone(
    city: City,
    standing: dict[int, Mark],
    alerts: Sequence[str],
    marks: Sequence[Mark],
    settings: Settings,
    *,
    route_asked: bool,
) -> ForecastAlone:
    dangerous, safe = (
        tuple(mark.zone for mark in standing.values() if mark.verdict is verdict)
        for verdict in (Verdict.DANGEROUS, Verdict.SAFE)
    )
    concerns = find_concerns(city, city.layout.weight, as_verdicts(city, {}))
    leaking = city.layout.names.at(np.flatnonzero(concerns.open_leaks))
    lack = "a destination" if city.routable.layout.can_route else "a pipe network, as mains alone have no links"
    notes = {
        f"This is the forecast alone. A route and isolations need {lack}.": route_asked or dangerous or leaking,
        f"Marked dangerous: {some(dangerous, 20)}.": dangerous,
        f"With an open leak: {some(leaking)}.": leaking,
    }
    alerts = [*alerts, *(note for note, applies in notes.items() if applies)]
    forecast = _forecast(city, concerns, standing, alerts, marks, settings)
    return ForecastAlone(**vars(forecast), dangerous=dangerous, safe=safe)


def _forecast(
    city: City,
    concerns: Concerns,
    standing: dict[int, Mark],
    alerts: Sequence[str],
    marks: Sequence[Mark],
    settings: Settings,
    *cautions: str,
) -> Forecast:
    ahead, (stale_rows, stale) = forecast_sites(city, settings), city.stale_leaks()
    doubts = ahead.cautions or _log_cautions(city, settings)
    return Forecast(
        **header(city, *stale, *doubts, *cautions, alerts=alerts, marks=marks),
        forecast=ahead.rows(city, concerns, settings.window),
        next_year=ahead.total,
        mark_reasons={mark.zone: mark.reason for mark in standing.values() if mark.reason},
        stale_rows=stale_rows,
        settings=settings,
        city=city,
    )


def _log_cautions(city: City, settings: Settings) -> Iterator[str]:
    breaks = city.breaks
    if len(breaks) < settings.window:
        yield (
            f"The log has only {len(breaks)} usable records, fewer than one window of {settings.window}, "
            "so the forecast and the route rest on very little."
        )
    if end_of_day(city.as_of) - breaks.time[-1] > 90 * DAY:
        yield f"The last break is of {day_of(breaks.time[-1])}. The forecast knows nothing of the time since."


def _route_cautions(city: City, sources: Sequence[int], dangerous: np.ndarray, simulated: bool) -> Iterator[str]:
    layout, names = city.layout, city.layout.names
    if dropped := [names[zone] for zone in sources if dangerous[zone]]:
        yield f"A source that is marked dangerous is not used: {some(dropped)}."
    supplied = reached(*layout.supply(sources), np.zeros_like(dangerous))
    if apart := layout.stops(np.flatnonzero(~supplied).tolist()):
        yield f"No source reaches these, so what cuts them off is not known: {some(apart)}."
    if simulated:
        yield "Marks were drawn at random, as in the paper's experiment. This plan is for study, not for use."
