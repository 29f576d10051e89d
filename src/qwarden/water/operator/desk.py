"""The operator's desk: a city and a journal, and the advice that follows from both. The console shows it.

A new route needs only a sweep, and is given at once. The hydraulics of its closures are run on
another thread, and join the advice as each is finished.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import lru_cache, partial
from threading import Lock

import numpy as np

from qwarden.errors import InputError
from qwarden.water.hydraulics.closures import HydraulicCheck, hydraulics_of
from qwarden.water.jobs.planning import Plan, next_shares, plan
from qwarden.water.model.breaks import end_of_day, windows
from qwarden.water.model.city import City, day_of
from qwarden.water.model.marks import Mark, Operator, Verdict
from qwarden.water.model.settings import DEFAULTS, Settings
from qwarden.water.operator.posts import admit, checked
from qwarden.water.readers.entries import RECORDS, made_by, standing, with_marks, with_records
from qwarden.water.readers.journal import Entry, Journal, Post
from qwarden.water.routing.advice import Advice, advise, find_concerns, find_ends
from qwarden.water.routing.costs import latest_costs
from qwarden.water.routing.isolation import Checker, hydraulic_checker, unchecked
from qwarden.water.routing.router import Router
from qwarden.water.routing.timeline import as_verdicts, standing_marks

Entries = tuple[Entry, ...]


@dataclass(frozen=True)
class View:
    """What one pair of eyes is looking at."""

    sources: tuple[str, ...] = ()
    destination: str | None = None
    window: int | None = None  # counted from 0, to replay it; None for now


@dataclass(frozen=True)
class StandingMark:
    place: str
    mark: str
    reason: str
    until: date | None


@dataclass(frozen=True, kw_only=True)
class Situation:
    format: int = 1
    last_entry: int
    as_of: date
    window: int | None
    windows: int
    records: int
    warnings: tuple[str, ...]
    marks: tuple[StandingMark, ...]
    leaks: dict[str, int]  # open or recent
    advice: Advice | None  # None until there is a source and a destination
    checking: bool  # hydraulics are still to come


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
        self.city, self.journal, self.settings = city.without_console or city, journal, settings
        self._marks, self._operator, self._clock = marks, Operator(operator), clock
        self._hydraulics = hydraulics_of(city.layout) if hydraulics else None
        self._worker, self._jobs_lock, self._closed = ThreadPoolExecutor(1), Lock(), False
        self._jobs: dict[tuple[Entries, date, View], Future[object]] = {}
        self._recorded, self._expected = lru_cache(4)(self._record), lru_cache(64)(self._expect)
        self._routers, self._situations = lru_cache(8)(self._router), lru_cache(8)(self._situation)
        if self._hydraulics:
            self._hydraulics.engine  # noqa: B018 (built now, or it would hold up the first marks)

    def close(self) -> None:
        self._closed = True
        self._worker.shutdown(cancel_futures=True)

    def post(self, post: Post) -> tuple[Entry, bool]:
        """The entry, and whether it is new. A repeated post counts once."""
        now = self._clock()
        return self.journal.add(checked(post, self.city.layout, now), now, partial(admit, city=self.city, now=now))

    def situation(self, view: View) -> Situation:
        asked = (self.journal.entries(), self._clock().date(), view)
        situation = self._situations(*asked, self._hydraulics.runs if self._hydraulics else 0)
        if situation.checking:
            self._check_later(*asked)
        return situation

    def forecast(self, window: int | None = None) -> np.ndarray:
        """(sites,) The breaks expected among the next window's."""
        return self._expected(_records(self.journal.entries()), window)

    def plan(self, view: View) -> Plan:
        """The whole plan, to export. It waits for the hydraulics."""
        if view.destination is None:
            raise InputError("Choose a destination first.")
        city, _ = self._city(self.journal.entries(), self._clock().date(), view.window)
        return plan(
            city,
            sources=view.sources,
            destination=view.destination,
            marks=self._marks,
            operator=self._operator,
            hydraulics=self._hydraulics is not None,
            settings=self.settings,
        )

    def _record(self, records: Entries, window: int | None) -> tuple[City, np.ndarray]:
        """The city with these records, as it stood after a window, and its costs."""
        if window is None:
            city = with_records(self.city, records)
        else:
            whole = self._recorded(records, None)[0].breaks
            spans = windows(len(whole), self.settings.window)
            if not 0 <= window < len(spans):
                raise InputError(f"The windows are numbered from 0 to {len(spans) - 1}.")
            day = day_of(whole.time[spans[window].stop - 1])
            then = with_records(self.city, made_by(records, day))
            breaks = then.breaks[: spans[window].stop].known_at(end_of_day(day))
            later = then.records.without("after the replayed window", then.breaks.row[len(breaks) :])
            city = replace(then, breaks=breaks, records=later, as_of=day, as_of_given=True)
        return city, latest_costs(city.breaks, city.layout, self.settings)

    def _city(self, entries: Entries, today: date, window: int | None) -> tuple[City, np.ndarray]:
        city, cost = self._recorded(_records(entries), window)
        if window is None:
            city = replace(city, is_live=True)
        return with_marks(replace(city, today=today), entries), cost

    def _expect(self, records: Entries, window: int | None) -> np.ndarray:
        return self.settings.window * next_shares(self._recorded(records, window)[0], self.settings)

    def _router(self, sources: tuple[str, ...], destination: str) -> Router:
        return Router(self.city.layout.graph, *find_ends(self.city, sources, destination), operator=self._operator)

    def _assess(self, entries: Entries, today: date, view: View, check: Checker) -> Situation:
        city, cost = self._city(entries, today, view.window)
        marks, alerts = standing_marks(city, self._marks, (), ())
        verdicts, advice = as_verdicts(city, marks), None
        if view.destination is not None and (view.sources or city.layout.usual_sources):
            advice = advise(city, self._routers(view.sources, view.destination), cost, verdicts, check)
        concerns = advice.concerns if advice else find_concerns(city, cost, verdicts)
        leaks = concerns.open_leaks + concerns.recent_leaks
        return Situation(
            last_entry=entries[-1].id if entries else 0,
            as_of=city.as_of,
            window=view.window,
            windows=len(windows(len(self._recorded(_records(entries), None)[0].breaks), self.settings.window)),
            records=len(city.breaks),
            warnings=(*alerts, *city.warnings, *city.stale_leaks()[1]),
            marks=tuple(
                StandingMark(mark.zone, mark.verdict.name.lower(), mark.reason, mark.until)
                for mark in marks.values()
                if mark.verdict is not Verdict.CLEAR
            ),
            leaks={city.layout.names[place]: int(leaks[place]) for place in np.flatnonzero(leaks)},
            advice=advice,
            checking=False,
        )

    def _situation(self, entries: Entries, today: date, view: View, runs: int) -> Situation:
        """With the hydraulics that are known so far. `runs` is only there to tell the cache when more are."""
        if (hydraulics := self._hydraulics) is None or view.window is not None:
            return self._assess(entries, today, view, unchecked)
        recalled: list[HydraulicCheck | None] = []

        def recall(shut: np.ndarray) -> HydraulicCheck | None:
            recalled.append(hydraulics.recall(self.city.layout.links_at(shut)))
            return recalled[-1]

        return replace(self._assess(entries, today, view, recall), checking=None in recalled)

    def _check_later(self, entries: Entries, today: date, view: View) -> None:
        def stop_if_overtaken(stage: str, done: float) -> None:
            if self._closed or len(self.journal.entries()) != len(entries):
                raise _OvertakenError

        with self._jobs_lock:
            finished = [self._jobs.pop(asked) for asked, job in list(self._jobs.items()) if job.done()]
            if (entries, today, view) not in self._jobs and not self._closed:
                check = hydraulic_checker(self.city.layout, stop_if_overtaken)
                self._jobs[entries, today, view] = self._worker.submit(self._assess, entries, today, view, check)
        for failure in (job.exception() for job in finished if not job.cancelled()):
            if failure and not isinstance(failure, _OvertakenError):
                raise failure


def _records(entries: Entries) -> Entries:
    return tuple(entry for entry in standing(entries) if entry.post.kind in RECORDS)
