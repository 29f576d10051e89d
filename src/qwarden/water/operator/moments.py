"""The city as it stands now, or as it stood after a window, with what the console had been told by then."""

from dataclasses import replace
from datetime import date
from functools import lru_cache

from qwarden.errors import InputError
from qwarden.water.model.breaks import end_of_day, windows
from qwarden.water.model.city import City, day_of
from qwarden.water.operator.ledger import Reports, Tally
from qwarden.water.readers.entries import with_marks
from qwarden.water.readers.journal import Entry
from qwarden.water.readers.reports import with_reports, with_stuck


class Moments:
    """`window` is counted from 0, and is None for now."""

    def __init__(self, city: City, window_size: int) -> None:
        self._city, self._window_size = city, window_size
        self.recorded, self._without_valves = lru_cache(4)(self._recorded), lru_cache(4)(self._without)

    def spans(self, reports: Reports) -> list[slice]:
        return windows(len(self.recorded(reports, None).breaks), self._window_size)

    def stuck(self, tally: Tally, window: int | None) -> list[Entry]:
        day = date.max if window is None else self.recorded(tally.reports, window).as_of
        return [entry for entry in tally.stuck if entry.at.date() <= day]

    def city(self, tally: Tally, today: date, window: int | None, *, every_mark: bool = False) -> City:
        """Without `every_mark`, it has only the marks that decide its own day and today."""
        city = self.recorded(tally.reports, window)
        valved = self._without_valves(tuple(entry.post.place for entry in self.stuck(tally, window)))
        warnings = (*valved.warnings, *city.warnings)
        city = replace(city, layout=valved.layout, warnings=warnings, today=today, is_live=window is None)
        marks = tally.every_mark() if every_mark else tally.marks_deciding(city.as_of, today)
        return with_marks(city, [*marks, *tally.astray])

    def _without(self, stuck: tuple[str, ...]) -> City:
        return with_stuck(replace(self._city, warnings=()), stuck)

    def _recorded(self, reports: Reports, window: int | None) -> City:
        """With the leaks and repairs alone."""
        if window is None:
            return with_reports(self._city, reports.rows)
        spans = self.spans(reports)
        if not 0 <= window < len(spans):
            raise InputError(f"The windows are numbered from 0 to {len(spans) - 1}.")
        stop = spans[window].stop
        day = day_of(self.recorded(reports, None).breaks.time[stop - 1])
        then = with_reports(self._city, reports.rows[reports.rows["time"] <= end_of_day(day)])
        breaks = then.breaks[:stop].known_at(end_of_day(day))
        later = then.records.without("after the replayed window", then.breaks.row[len(breaks) :])
        return replace(then, breaks=breaks, records=later, as_of=day, as_of_given=True)
