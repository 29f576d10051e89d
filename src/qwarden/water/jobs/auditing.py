"""The audit of the advice. Leak reports are this learner's rewards, and anyone can phone one in.

The attacker forges reports that are later than the real ones, and suppresses any of the latest window. Until a
window fills, each moves one cost by its burden, and the bounds are proofs. They stop where the forecast could be
refitted. Each attack is replayed through the real pipeline.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from qwarden.common.progress import Progress, silent
from qwarden.errors import InputError
from qwarden.water.jobs.header import ResultHeader, header
from qwarden.water.model.city import City, day_of
from qwarden.water.model.marks import Mark, Operator, Verdict, marked_costs
from qwarden.water.model.settings import DEFAULTS, Settings
from qwarden.water.readers.dating import STRAY
from qwarden.water.routing.advice import advise, find_ends
from qwarden.water.routing.costs import latest_costs
from qwarden.water.routing.router import Router
from qwarden.water.routing.timeline import as_verdicts, standing_marks
from qwarden.water.tampering.bounds import cost_bound, report_bound
from qwarden.water.tampering.contest import Contest
from qwarden.water.tampering.replay import AttackReplay, Pipeline
from qwarden.water.tampering.search import ReportBound
from qwarden.water.tampering.window import Window, fewest_to_refit


@dataclass(frozen=True)
class Suppressed:
    zone: str
    day: date
    row: int  # in the log


@dataclass(frozen=True)
class ReportAttack:
    reports: int
    proved_least: bool
    forged: dict[str, int]
    suppressed: tuple[Suppressed, ...]
    route: tuple[str, ...]  # that it brings about
    route_links: tuple[str, ...]
    replay: AttackReplay


@dataclass(frozen=True)
class Standing:
    """How one goal of the attacker's fares under one set of marks."""

    certain_below_reports: int | None  # None: no number of reports will do it
    attack_reports: int | None  # that succeed in the real pipeline. None: no attack was found


@dataclass(frozen=True)
class SolverWord:
    """What the solver adds to the proved bounds. Nothing has rechecked it, so it is no proof."""

    fails_below_cost: float | None
    fails_below_reports: int | None
    finds_no_attack: bool  # with any number of reports


@dataclass(frozen=True, kw_only=True)
class RouteExposure:
    """One goal of the attacker's. Below a bound it is certain to fail; a bound of None means that it always does."""

    already: bool = False  # the route goes through that place as it is
    certain_below_cost: float | None  # the changes to the costs, added up without their signs
    enough_cost: float | None  # the least total that was found to do it
    cost_changes: dict[str, float]  # that add up to `enough_cost`
    certain_below_reports: int | None
    attack: ReportAttack | None
    solver: SolverWord
    marks_buy: dict[str, Standing]


@dataclass(frozen=True, kw_only=True)
class RouteAudit(ResultHeader):
    dangerous: tuple[str, ...]
    safe: tuple[str, ...]
    route: tuple[str, ...]
    route_links: tuple[str, ...]
    route_cost: float
    window_reports: int  # the fresh ones, since the last full window
    window_room: int  # for more, short of filling it
    refit_reports: int  # the fewest that can have the forecast refitted. No bound in reports is higher
    tolerance: float | None  # every cost may move by less than this at once, and the route stands
    divert: RouteExposure
    through_zone: str | None
    through: RouteExposure | None


def audit(
    city: City,
    *,
    sources: Sequence[str] = (),
    destination: str,
    through: str | None = None,
    dangerous: Sequence[str] = (),
    safe: Sequence[str] = (),
    marks: Sequence[Mark] = (),
    operator: Operator | str = Operator.SHAPING,
    seconds: float = 5.0,
    settings: Settings = DEFAULTS,
    progress: Progress = silent,
) -> RouteAudit:
    """`seconds` limits each search. One that runs out still gives true bounds, only further apart."""
    if not seconds > 0:
        raise InputError("The time for a search must be above 0 seconds.")
    city = city.routable
    layout = city.layout
    router = Router(layout.graph, *find_ends(city, sources, destination), operator=Operator(operator))
    lure = None if through is None else layout.names.find(through)
    standing, alerts = standing_marks(city, marks, dangerous, safe)
    auditor = _Auditor(Pipeline(city, router, as_verdicts(city, standing), settings), seconds, progress)
    advice = advise(city, router, auditor.cost, auditor.pipeline.verdicts)
    if advice.route is None or advice.route_links is None or advice.route_cost is None:
        raise InputError(f"There is no route to audit. {advice.no_route}")
    diversion = auditor.contest(auditor.pipeline.verdicts, None)
    return RouteAudit(
        **header(city, alerts=alerts, marks=marks),
        dangerous=advice.dangerous,
        safe=advice.safe,
        route=advice.route,
        route_links=advice.route_links,
        route_cost=advice.route_cost,
        window_reports=len(auditor.window.place),
        window_room=settings.window - len(auditor.window.place) - 1,
        refit_reports=auditor.refit_reports,
        tolerance=_finite(diversion.tolerance()),
        divert=auditor.exposure(diversion),
        through_zone=None if lure is None else layout.names[lure],
        through=None if lure is None else auditor.exposure(replace(diversion, through=lure)),
    )


class _Auditor:
    def __init__(self, pipeline: Pipeline, seconds: float, progress: Progress) -> None:
        self.pipeline, self.layout, self.seconds, self.progress = pipeline, pipeline.city.layout, seconds, progress
        breaks = pipeline.city.breaks
        self.cost = latest_costs(breaks, self.layout, pipeline.settings)
        size = pipeline.settings.window
        self.window = Window.of(breaks, slice(len(breaks) // size * size, len(breaks)))
        has_strays = STRAY in pipeline.city.records.dropped  # one open leak after them brings them back
        self.refit_reports = 1 if has_strays else fewest_to_refit(breaks, self.layout.names, size)

    def contest(self, verdicts: np.ndarray, through: int | None) -> Contest:
        router, in_effect = self.pipeline.router, self.layout.in_effect(verdicts)
        closed = in_effect == Verdict.DANGEROUS
        rate = marked_costs(np.ones(len(closed)), np.where(closed, Verdict.CLEAR, in_effect), router.operator)
        sources = [source for source in router.sources if not closed[source]]
        return Contest(
            router.graph, sources, router.destination, np.where(closed, np.inf, rate * self.cost), rate, through
        )

    def exposure(self, contest: Contest) -> RouteExposure:
        already = contest.is_won(contest.route)
        self.progress("Bounding the change to the costs", 0.0)
        cost = cost_bound(contest, self.seconds)
        reports = self._reports(contest)
        moved = [] if cost.change is None else np.flatnonzero(np.abs(cost.change) > 1e-9).tolist()
        return RouteExposure(
            already=already,
            certain_below_cost=_finite(cost.certain_below),
            enough_cost=None if cost.change is None else float(np.abs(cost.change).sum()),
            cost_changes={} if cost.change is None else {self.layout.names[p]: float(cost.change[p]) for p in moved},
            certain_below_reports=_whole(reports.certain_below),
            attack=None if already else self._attack(contest, reports),
            solver=SolverWord(_finite(cost.solver_below), _whole(reports.solver_below), cost.solver_below == np.inf),
            marks_buy=self._marks_buy(contest, reports),
        )

    def _reports(self, contest: Contest) -> ReportBound:
        self.progress("Searching for the least attack", 0.0)
        return report_bound(contest, self.layout.sites, self.window, self.seconds).capped(self.refit_reports)

    def _attack(self, contest: Contest, found: ReportBound) -> ReportAttack | None:
        if found.forged is None or found.suppressed is None or found.size is None:
            return None
        window, names, breaks = self.window, self.layout.names, self.pipeline.city.breaks
        path = contest.cheapest(contest.changed(found.forged + window.change(found.suppressed, len(names))))
        replay = self.pipeline.replay(contest, window, found.forged, found.suppressed, path)
        return ReportAttack(
            reports=found.size,
            proved_least=found.proved_least and replay.succeeds,
            forged={names[place]: int(found.forged[place]) for place in np.flatnonzero(found.forged)},
            suppressed=tuple(
                Suppressed(names[breaks.place[report]], day_of(breaks.time[report]), int(breaks.row[report]))
                for report in window.start + np.flatnonzero(found.suppressed)
            ),
            route=self.layout.stops(path),
            route_links=self.layout.links(path),
            replay=replay,
        )

    def _marks_buy(self, contest: Contest, as_marked: ReportBound) -> dict[str, Standing]:
        """Each row is about the route that those marks give."""
        verdicts = self.pipeline.verdicts
        rows = {"your marks" if verdicts.any() else "no marks": self._standing(verdicts, contest.through, as_marked)}
        if verdicts.any():
            rows = {"no marks": self._standing(0 * verdicts, contest.through)} | rows
        vouched = verdicts.copy()
        vouched[[place for place in contest.route[1:] if self.layout.weight[place] > 0]] = Verdict.SAFE
        if self.pipeline.router.operator is Operator.SHAPING and (vouched != verdicts).any():
            rows["the route marked safe as well"] = self._standing(vouched, contest.through)
        return rows

    def _standing(self, verdicts: np.ndarray, through: int | None, known: ReportBound | None = None) -> Standing:
        contest = self.contest(verdicts, through)
        bound, reports = known or self._reports(contest), None
        if bound.forged is not None and bound.suppressed is not None:
            pipeline = replace(self.pipeline, verdicts=verdicts)
            reports = pipeline.fewest_that_succeed(contest, self.window, bound.forged, bound.suppressed)
        return Standing(_whole(bound.certain_below), reports)


def _finite(bound: float | None) -> float | None:
    return bound if bound is not None and np.isfinite(bound) else None


def _whole(bound: float | None) -> int | None:
    return None if (finite := _finite(bound)) is None else int(finite)
