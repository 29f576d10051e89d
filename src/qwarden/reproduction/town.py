"""The water paper's experiment, on a generated town of the size of its Arlington."""

from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from qwarden import water
from qwarden.common.words import number, percent
from qwarden.reproduction.findings import Agreement, PaperClaim, Section
from qwarden.reproduction.lab import Lab
from qwarden.water.jobs.planning import Plan
from qwarden.water.model.breaks import Status, windows
from qwarden.water.model.city import City, day_of
from qwarden.water.model.marks import Operator, random_operator
from qwarden.water.model.settings import DEFAULTS
from qwarden.water.routing.advice import advise, find_ends
from qwarden.water.routing.costs import forecast_costs
from qwarden.water.routing.history import History, compare_operators, replay
from qwarden.water.routing.router import Router

_MAPPED = ((236, Operator.PRUNING), (512, Operator.SHAPING))
_EARLY, _SETTLED = slice(10), slice(49, 79)  # 30 sliding windows, and so one refit of the forecast
_SEED = 0


@dataclass(frozen=True)
class TownExperiment:
    history: History  # of every sliding window, under shaping
    comparison: dict[str, History]
    maps: dict[int, Plan]  # by window


class _Town:
    def __init__(self, folder: Path) -> None:
        example = water.write_example(folder, seed=_SEED)
        self.city: City = water.read_city(example.log, example.zones)
        self.plan = water.plan(self.city, sources=[example.source], destination=example.destination)
        self.graph, self.ends = self.city.layout.graph, find_ends(self.city, [example.source], example.destination)
        self.sliding, self.disjoint = (windows(len(self.city.breaks), DEFAULTS.window, step) for step in (1, None))

    def replay(self, spans: list[slice], operator: Operator | None) -> tuple[Router, History]:
        sources, destination = self.ends
        router = Router(self.graph, sources, destination, operator=operator or Operator.SHAPING)
        unmarked = repeat(np.zeros(self.graph.nodes, np.int8))
        verdicts = random_operator(self.graph.nodes, [*sources, destination], operator, _SEED) if operator else unmarked
        costs = forecast_costs(self.city.breaks, spans, self.city.layout, DEFAULTS)
        return router, replay(router, self.city.breaks, spans, verdicts, costs)

    def as_of_window(self, window: int, operator: Operator) -> Plan:
        """By the paper's rule: a zone leaks if it has a break in the latest window."""
        router, history = self.replay(self.sliding[:window], operator)
        latest = self.city.breaks[self.sliding[window - 1]]
        leaking = replace(latest, status=np.full(len(latest), Status.OPEN))
        city = replace(self.city, breaks=leaking, as_of=day_of(latest.time[-1]))
        advice = advise(city, router, history.cost, history.verdicts)
        leaks = dict(zip(city.layout.names, advice.concerns.open_leaks.tolist(), strict=True))
        forecast = tuple(replace(row, open_leaks=leaks[row.zone], recent_leaks=0) for row in self.plan.forecast)
        return replace(self.plan, **vars(advice), forecast=forecast)


def town(lab: Lab) -> Section:
    lab.progress("Replaying the generated town", 0.0)
    with TemporaryDirectory() as folder:
        place = _Town(Path(folder))
    breaks = place.city.breaks
    study = TownExperiment(
        history=place.replay(place.sliding, Operator.SHAPING)[1],
        comparison=compare_operators(place.city, *place.ends, place.sliding, DEFAULTS, _SEED),
        maps={window: place.as_of_window(window, operator) for window, operator in _MAPPED},
    )
    settling = {
        "under shaping": study.history,
        "with no operator": place.replay(place.sliding[: _SETTLED.stop], None)[1],
        "with none, and the 61 disjoint windows": place.replay(place.disjoint, None)[1],
    }
    backtest = water.backtest(place.city, seed=_SEED, progress=lab.progress)
    return Section(
        title="Predictive Q-routing in a water network",
        claims=(
            _settles(settling),
            _operator_matters(study.comparison),
            _finds_route(backtest),
            _avoids_danger(study.maps),
            _isolates_again(study.maps),
            _improves(backtest, place),
        ),
        departures=(
            f"The paper's Arlington log is not public. The town is generated, with {place.graph.nodes} zones and "
            f"{len(breaks):,} leaks, so these verdicts are of the method and not of that data.",
            f"The paper maps windows 236 and 512, yet its leaks fill only {len(breaks) // DEFAULTS.window} disjoint "
            "windows. The windows here slide by one record.",
            "The paper's equations are lost from our copy. The update is that of PQ-routing, and the costs are "
            f"ours: a base of {DEFAULTS.base_cost}, the forecast as of the last full {DEFAULTS.window} records, and "
            "the leaks since.",
            "One move in ten is random, and after each window's 100 epochs, Q is swept until it is exact. A closure "
            "for a mere leak is held back if it would cut off a healthy zone.",
        ),
        town=study,
    )


def _settles(histories: dict[str, History]) -> PaperClaim:
    means = {name: (each.q_change[_EARLY].mean(), each.q_change[_SETTLED].mean()) for name, each in histories.items()}
    return PaperClaim(
        "Figure 2",
        "|ΔQ| between windows falls to zero",
        "by window 50",
        "from windows 1–10 to windows 50–79, its mean goes "
        + "; ".join(f"from {early:.2f} to {late:.2f} {name}" for name, (early, late) in means.items()),
        Agreement.of(*(late < early / 10 for early, late in means.values())),
        "It falls to a tenth.",
    )


def _operator_matters(comparison: dict[str, History]) -> PaperClaim:
    means = {name: history.q_change.mean() for name, history in comparison.items()}
    return PaperClaim(
        "Figure 3",
        "The operator moves Q, and shaping moves it otherwise than pruning",
        "three different curves",
        "mean |ΔQ| over 70 windows: " + ", ".join(f"{name} {number(mean)}" for name, mean in means.items()),
        Agreement.of(means["shaping"] > 1.1 * means["plain"], means["shaping"] > 1.1 * means["pruning"]),
        "Shaping's mean is a tenth above each of the others.",
    )


def _finds_route(backtest: water.Backtest) -> PaperClaim:
    own = backtest.unswept["predictive"]
    return PaperClaim(
        "Algorithm 1",
        "100 epochs a window find the cheapest route",
        "the optimal path",
        f"with our random moves and without our sweep, "
        f"{percent(own.shortest)} of routes are cheapest and {percent(own.looped)} loop",
        Agreement.of(own.shortest > 0.9),
        "Over 90% of routes, between random pairs of zones, over the disjoint windows.",
    )


def _avoids_danger(maps: dict[int, Plan]) -> PaperClaim:
    ours = "; ".join(
        f"window {window}: {len(plan.route or ())} zones, {len(set(plan.route or ()) & set(plan.dangerous))} of the "
        f"{len(plan.dangerous)} dangerous ones among them"
        for window, plan in maps.items()
    )
    verdict = Agreement.of(*(plan.route and not set(plan.route) & set(plan.dangerous) for plan in maps.values()))
    test = "By construction here: the route is read on the graph without them."
    return PaperClaim("Figures 4 to 6", "The route avoids dangerous zones", "always", ours, verdict, test)


def _isolates_again(maps: dict[int, Plan]) -> PaperClaim:
    first, second = ({step.zone for step in plan.isolate} for plan in maps.values())
    ours = f"{len(first & second)} zones, of {len(first)} and {len(second)}"
    claim = "Some zones are isolated in both windows"
    return PaperClaim("Figures 4 to 6", claim, "some", ours, Agreement.of(first & second), "At least one.")


def _improves(backtest: water.Backtest, place: _Town) -> PaperClaim:
    shares = backtest.expected / backtest.expected.sum(axis=1, keepdims=True)
    zones = place.city.breaks.place
    bits = [np.log2(row[zones[span]] * len(row)).mean() for row, span in zip(shares, place.disjoint, strict=False)]
    early, late = (float(part.mean()) for part in np.array_split(np.array(bits), 3)[::2])
    return PaperClaim(
        "Results",
        "Predictions improve with more windows",
        "they do",
        f"{early:.2f} bits a break above a uniform guess in the first third, {late:.2f} in the last",
        Agreement.of(late > early),
        "Of our forecast, since the paper does not say how it predicts.",
    )
