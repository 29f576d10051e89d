"""Walk forward through a log: predict each window from the records before it, and keep the score.

Bits is the mean of log2(p(zone) × number of zones) per break, so an even guess scores 0. Capture is
the share of breaks in the tenth of the zones, rounded up, that were ranked highest. The first fifth
of the windows is not scored, and neither is a last, partial one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.errors import InputError
from qwarden.water.forecast.counts import YEAR, Counts, among_next, next_year, yearly_counts
from qwarden.water.forecast.pipes import forecast_pipes
from qwarden.water.forecast.walk import walk_forward
from qwarden.water.jobs.header import ResultHeader, header
from qwarden.water.jobs.pipe_backtesting import PipeScores, score_pipes
from qwarden.water.model.breaks import windows
from qwarden.water.model.city import City, day_of
from qwarden.water.model.graph import reached
from qwarden.water.model.mains import Mains
from qwarden.water.model.pipes import Pipes
from qwarden.water.model.settings import DEFAULTS, Settings
from qwarden.water.routing.advice import find_ends
from qwarden.water.routing.route_trials import Ends, RouteScore, UnsweptScore, random_ends, score_routes, score_unswept

MAX_FORECASTS = 100_000_000  # windows × zones
_BASELINE_DECAYS = {"last_window": 0.0, "counts": 1.0, "decayed_counts": 0.99}


@dataclass(frozen=True)
class Score:
    bits: float
    capture: float


@dataclass(frozen=True)
class IntervalCoverage:
    """How the 90% intervals did. Their ends are whole numbers and count as inside, which lifts coverage."""

    covered: float
    mean_width: float
    trials: int


@dataclass(frozen=True, kw_only=True)
class Backtest(ResultHeader):
    windows: int
    scored_windows: int
    models: dict[str, Score]
    coverage: dict[str, IntervalCoverage]  # the yearly ones need two years of records
    route_pairs: int
    routes: dict[str, RouteScore]
    unswept: dict[str, UnsweptScore]
    pipes: PipeScores | None = None  # of mains, which are scored by years, and so have no windows and no routes
    settings: Settings
    city: City = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    expected: np.ndarray = field(metadata=NOT_IN_JSON, repr=False, compare=False)  # (windows, zones)


def backtest(
    city: City,
    *,
    sources: Sequence[str] = (),
    destination: str | None = None,
    first_year: int | None = None,
    km: float | None = None,
    years: int = 5,
    seed: int = 0,
    settings: Settings = DEFAULTS,
    progress: Progress = silent,
) -> Backtest:
    """Score the forecast and the route. Without named ends, routes join pairs of zones drawn with `seed`.

    Mains are scored on each year from `first_year`, and past plans of `km` on the `years` that followed them.
    """
    layout, breaks = city.layout, city.breaks
    if isinstance(layout, Mains):
        if sources or destination:
            raise InputError("A backtest of mains scores no route. Leave out `source` and `destination`.")
        return _of_mains(
            city, score_pipes(city, first_year=first_year, km=km, years=years, progress=progress), settings
        )
    if first_year or km:
        raise InputError("`first_year` and `km` are for a backtest with `mains`.")
    spans = _whole_windows(city, settings.window)
    pairs = _pairs(city, sources, destination, seed)
    first = max(len(spans) // 5, 1)

    progress("Scoring forecasts", 0.0)
    shares = np.array(list(walk_forward(breaks, spans, layout)))[:-1]
    actual = np.array([np.bincount(breaks.place[span], minlength=layout.sites) for span in spans])
    models = {"default": _score(shares[first:], actual[first:])}
    for name, decay in _BASELINE_DECAYS.items():
        models[name] = _score(np.array(list(_counting(actual, decay)))[first:], actual[first:])
    if layout.has_lengths:
        models["length"] = _score(
            np.broadcast_to(layout.size / layout.size.sum(), shares[first:].shape), actual[first:]
        )
    soon = [(among_next(shares[n], settings.window, spans[n].start), actual[n]) for n in range(first, len(spans))]

    return Backtest(
        **header(city),
        windows=len(spans),
        scored_windows=len(spans) - first,
        models=models,
        coverage={"next_window": _coverage(soon), **_yearly_coverage(city)},
        route_pairs=len(pairs),
        routes=score_routes(city, spans, first, pairs, settings, progress) if pairs else {},
        unswept=score_unswept(city, spans, pairs, settings, seed, progress) if pairs else {},
        settings=settings,
        city=city,
        expected=settings.window * shares,
    )


def _of_mains(city: City, scores: PipeScores, settings: Settings) -> Backtest:
    years = scores.years
    covered = float(np.mean([year.low <= year.actual <= year.high for year in years]))
    total = IntervalCoverage(covered, float(np.mean([year.high - year.low for year in years])), len(years))
    return Backtest(
        **header(city),
        windows=0,
        scored_windows=0,
        models={},
        coverage={"next_year_total": total},
        route_pairs=0,
        routes={},
        unswept={},
        pipes=scores,
        settings=settings,
        city=city,
        expected=np.zeros((0, city.layout.sites)),
    )


def _whole_windows(city: City, size: int) -> list[slice]:
    count = len(city.breaks) // size
    if count < 2:
        raise InputError(
            f"A backtest needs two windows of {size} records, and the log has {len(city.breaks)} usable records. "
            "Give a longer log, or a smaller `window`."
        )
    if count * city.layout.sites > MAX_FORECASTS:
        raise InputError(
            f"Windows × {city.layout.site}s is above the limit of {MAX_FORECASTS:,}. Give a larger `window`."
        )
    return windows(count * size, size)


def _pairs(city: City, sources: Sequence[str], destination: str | None, seed: int) -> list[Ends]:
    graph = city.layout.graph
    if destination is None:
        if sources:
            raise InputError("A source needs a `destination`.")
        return random_ends(city.layout, seed)
    starts, end = find_ends(city, sources, destination)
    if not reached(graph, starts, np.zeros(graph.nodes, dtype=bool))[end]:
        raise InputError(city.layout.why_apart(starts, end))
    return [(starts, end)]


def _counting(actual: np.ndarray, decay: float) -> Iterator[np.ndarray]:
    """Shares from the counts before each window, with half a break added per zone."""
    counts = np.zeros(actual.shape[1])
    for window in actual:
        yield (counts + 0.5) / (counts + 0.5).sum()
        counts = window + decay * counts


def _score(shares: np.ndarray, actual: np.ndarray) -> Score:
    zones = shares.shape[1]
    top = np.argsort(-shares, axis=1, kind="stable")[:, : -(-zones // 10)]
    bits = (actual * np.log2(shares * zones)).sum() / actual.sum()
    return Score(float(bits), float(np.take_along_axis(actual, top, axis=1).sum() / actual.sum()))


def _coverage(trials: Sequence[tuple[Counts, np.ndarray]]) -> IntervalCoverage:
    inside = np.concatenate([(counts.low <= actual) & (actual <= counts.high) for counts, actual in trials])
    width = np.mean([counts.high - counts.low for counts, _ in trials])
    return IntervalCoverage(float(inside.mean()), float(width), len(inside))


def _yearly_coverage(city: City) -> dict[str, IntervalCoverage]:
    layout, breaks = city.layout, city.breaks
    years, end = yearly_counts(breaks, layout.sites), breaks.time[breaks.steady()][-1]
    by_zone, whole = [], []
    for ago in range(1, len(years)):
        if isinstance(layout, Pipes):
            year = forecast_pipes(layout, breaks, day_of(end - ago * YEAR)).next_year(layout.sites)
            each, together = year.by_site, year.total
        else:
            each, together = next_year(years[:-ago])
        by_zone.append((each, years[-ago]))
        whole.append((together, years[-ago].sum(keepdims=True)))
    return {"next_year": _coverage(by_zone), "next_year_total": _coverage(whole)} if whole else {}
