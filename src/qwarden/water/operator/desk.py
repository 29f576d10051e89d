"""The operator's desk: a city and a journal, and the advice that follows from both. The console shows it.

A new route needs only a sweep, and is given at once. The hydraulics of its closures are run on
another thread, and join the advice as each is finished.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import date, datetime
from functools import lru_cache, partial
from operator import attrgetter
from threading import Lock

import numpy as np

from qwarden.common.progress import silent
from qwarden.water.hydraulics.closures import HydraulicCheck, hydraulics_of
from qwarden.water.jobs.isolating import Shutdown, isolate
from qwarden.water.jobs.planning import ForecastAlone, Plan, next_shares, plan
from qwarden.water.model.city import City
from qwarden.water.model.marks import Mark, Operator, Verdict
from qwarden.water.model.names import listed
from qwarden.water.model.settings import DEFAULTS, Settings
from qwarden.water.operator.ledger import Ledger, Reports, Tally
from qwarden.water.operator.moments import Moments
from qwarden.water.operator.posts import admit, checked
from qwarden.water.operator.risk import RiskLayer, risk_layer
from qwarden.water.operator.situation import Situation, StandingMark, View
from qwarden.water.readers.journal import Entry, Journal, Post
from qwarden.water.readers.reports import VALVE
from qwarden.water.routing.advice import advise, find_concerns, find_ends
from qwarden.water.routing.costs import latest_costs
from qwarden.water.routing.isolation import Checker, advise_closures, hydraulic_checker, unchecked
from qwarden.water.routing.router import Router
from qwarden.water.routing.timeline import as_verdicts, standing_marks


class _OvertakenError(Exception):
    """The advice that was being checked is out of date."""


def _local_time() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


class Desk:
    """Safe to share between threads. Close it when done."""

    def __init__(
        self,
        city: City,
        journal: Journal,
        *,
        marks: Sequence[Mark] = (),
        operator: Operator | str = Operator.SHAPING,
        hydraulics: bool = True,
        settings: Settings = DEFAULTS,
        clock: Callable[[], datetime] = _local_time,
    ) -> None:
        self.city, self.journal, self.settings = city.routable.without_console or city.routable, journal, settings
        self._marks, self._operator, self._clock = marks, Operator(operator), clock
        self._ledger, self._moments = Ledger(self.city.layout), Moments(self.city, settings.window)
        self._hydraulics = hydraulics_of(self.city.layout) if hydraulics else None
        self._worker, self._jobs_lock, self._closed = ThreadPoolExecutor(1), Lock(), False
        self._jobs: dict[tuple[Tally, date, View], Future[object]] = {}
        self._costs, self._expected = lru_cache(32)(self._cost), lru_cache(32)(self._expect)
        self._routers, self._situations = lru_cache(8)(self._router), lru_cache(8)(self._situation)
        self._shutdowns = lru_cache(32)(self._shutdown)
        if self._hydraulics:
            self._hydraulics.engine  # noqa: B018 (built now, or it would hold up the first marks)

    def close(self) -> None:
        self._closed = True
        self._worker.shutdown(cancel_futures=True)

    def post(self, post: Post) -> tuple[Entry, bool]:
        """The entry, and whether it is new. A repeated post counts once."""
        now = self._clock()
        admits = partial(admit, ledger=self._ledger, city=self.city, now=now)
        return self.journal.add(checked(post, self.city.layout, now), now, admits)

    def entries(self, after: int = 0, before: int | None = None, limit: int | None = None) -> tuple[Entry, ...]:
        """Those between two ids, oldest first. With a `limit`, the latest of them."""
        self._ledger.catch_up(entries := self.journal.entries())
        position = partial(bisect_left, entries, key=attrgetter("id"))
        stop = len(entries) if before is None else position(before)
        return entries[max(position(after + 1), stop - limit if limit else 0) : stop]

    def undone_by(self, entry: Entry) -> int | None:
        return undo.id if (undo := self._ledger.undo_of.get(entry.id)) else None

    def situation(self, view: View, *, wait: bool = False) -> Situation:
        """At once, with the hydraulics that are known so far. With `wait`, once they all are."""
        asked = (self._tally(), self._clock().date(), view)
        if wait and self._hydraulics:
            return self._assess(*asked, hydraulic_checker(self.city.layout, silent))
        situation = self._situations(*asked, self._hydraulics.runs if self._hydraulics else 0)
        if situation.checking:
            self._check_later(*asked)
        return situation

    def forecast(self, window: int | None = None) -> np.ndarray:
        """(sites,) The breaks expected among the next window's."""
        return self._expected(self._tally().reports, window)

    def risk(self, window: int | None = None) -> RiskLayer:
        return risk_layer(self._moments.recorded(self._tally().reports, window))

    def shutdown(self, pipe: str, window: int | None = None) -> Shutdown:
        """What `isolate` says of this link, without the valves that are marked stuck."""
        stuck = self._moments.stuck(self._tally(), window)
        return self._shutdowns(pipe, tuple(entry.post.place.removeprefix(VALVE) for entry in stuck))

    def plan(self, view: View) -> Plan | ForecastAlone:
        """The whole plan, to export, or with no destination the forecast alone. It waits for the hydraulics."""
        city = self._moments.city(self._tally(), self._clock().date(), view.window, every_mark=True)
        made = plan(
            city,
            sources=view.sources,
            destination=view.destination,
            marks=self._marks,
            operator=self._operator,
            hydraulics=self._hydraulics is not None,
            settings=self.settings,
        )
        if view.window is None:
            return made
        past = f"THIS IS THE PAST: a replay of {city.as_of}, without later marks or leaks. Do not act on it."
        return replace(made, warnings=(past, *made.warnings))

    def _tally(self) -> Tally:
        return self._ledger.catch_up(self.journal.entries())

    def _cost(self, reports: Reports, window: int | None) -> np.ndarray:
        return latest_costs(self._moments.recorded(reports, window).breaks, self.city.layout, self.settings)

    def _expect(self, reports: Reports, window: int | None) -> np.ndarray:
        return self.settings.window * next_shares(self._moments.recorded(reports, window), self.settings)

    def _router(self, sources: tuple[str, ...], destination: str) -> Router:
        return Router(self.city.layout.graph, *find_ends(self.city, sources, destination), operator=self._operator)

    def _shutdown(self, pipe: str, stuck: tuple[str, ...]) -> Shutdown:
        return isolate(self.city, [pipe], stuck=stuck)

    def _assess(self, tally: Tally, today: date, view: View, check: Checker) -> Situation:
        city, cost = self._moments.city(tally, today, view.window), self._costs(tally.reports, view.window)
        layout, names = city.layout, city.layout.names
        marks, alerts = standing_marks(city, self._marks, (), ())
        verdicts, advice, closures = as_verdicts(city, marks), None, None
        starts = sorted({names.find(source) for source in listed(view.sources) or layout.usual_sources})
        ends = [] if view.destination is None else [names.find(view.destination)]
        concerns = find_concerns(city, cost, verdicts)
        if starts and ends:
            advice = advise(city, self._routers(view.sources, view.destination), cost, verdicts, check)
        elif layout.can_route:
            closures = advise_closures(layout, starts, [*starts, *ends], concerns, check)
        leaks, posted = concerns.open_leaks + concerns.recent_leaks, self._ledger.by_id
        return Situation(
            last_entry=tally.last_entry,
            as_of=city.as_of,
            today=today,
            window=view.window,
            windows=len(self._moments.spans(tally.reports)),
            records=len(city.breaks),
            last_report=tally.reports.changed_by,
            warnings=(*alerts, *city.warnings, *city.stale_leaks()[1]),
            marks=tuple(
                StandingMark.posted(posted[mark.entry], mark.zone) if mark.entry else StandingMark.given(mark)
                for mark in marks.values()
                if mark.verdict is not Verdict.CLEAR
            ),
            stuck=tuple(StandingMark.posted(each, each.post.place) for each in self._moments.stuck(tally, view.window)),
            leaks={names[place]: int(leaks[place]) for place in np.flatnonzero(leaks)},
            sources=names.at(starts),
            destination=names[ends[0]] if ends else None,
            advice=advice,
            closures=closures,
            checking=False,
        )

    def _situation(self, tally: Tally, today: date, view: View, runs: int) -> Situation:
        """`runs` is only there to tell the cache when more of the hydraulics are known."""
        if (hydraulics := self._hydraulics) is None or view.window is not None:
            return self._assess(tally, today, view, unchecked)
        recalled: list[HydraulicCheck | None] = []

        def recall(shut: np.ndarray) -> HydraulicCheck | None:
            recalled.append(hydraulics.recall(self.city.layout.links_at(shut)))
            return recalled[-1]

        return replace(self._assess(tally, today, view, recall), checking=None in recalled)

    def _check_later(self, tally: Tally, today: date, view: View) -> None:
        def stop_if_overtaken(stage: str, done: float) -> None:
            if self._closed or self._tally() != tally:
                raise _OvertakenError

        with self._jobs_lock:
            finished = [self._jobs.pop(asked) for asked, job in list(self._jobs.items()) if job.done()]
            if (tally, today, view) not in self._jobs and not self._closed:
                check = hydraulic_checker(self.city.layout, stop_if_overtaken)
                self._jobs[tally, today, view] = self._worker.submit(self._assess, tally, today, view, check)
        for failure in (job.exception() for job in finished if not job.cancelled()):
            if failure and not isinstance(failure, _OvertakenError):
                raise failure
