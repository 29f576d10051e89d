"""An index of the console's log. It reads each entry once, so a post or a look costs little however long the log."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from threading import Lock

import numpy as np

from qwarden.water.model.layout import Layout
from qwarden.water.readers.entries import MARKS, RECORDS
from qwarden.water.readers.journal import Entry, Kind
from qwarden.water.readers.reports import as_reports, is_valve


@dataclass(frozen=True)
class Reports:
    """The leaks and repairs that stand."""

    changed_by: int  # the last entry that added one or took one away, by which two of these are told apart
    rows: np.ndarray = field(compare=False)


@dataclass(frozen=True)
class Tally:
    """The entries that stand, as of one entry. It never changes, so any thread may keep it."""

    last_entry: int
    reports: Reports = field(compare=False)
    marks: dict[str, tuple[Entry, ...]] = field(compare=False)  # by place, the oldest first
    stuck: tuple[Entry, ...] = field(compare=False)
    astray: tuple[Entry, ...] = field(compare=False)  # about sites and valves that the layout lacks

    def every_mark(self) -> set[Entry]:
        return {entry for own in self.marks.values() for entry in own}

    def marks_deciding(self, *days: date) -> set[Entry]:
        """For each place and day: the latest mark that holds, and the latest danger that has expired."""
        deciding: set[Entry | None] = set()
        for day in days:
            for own in self.marks.values():
                holding = lapsed = None
                for entry in (entry for entry in reversed(own) if entry.at.date() <= day):
                    if day <= (entry.post.until or day):
                        holding = entry
                        break
                    lapsed = lapsed or (entry if entry.post.kind is Kind.DANGEROUS else None)
                deciding |= {holding, lapsed, own[-1]}
        return {entry for entry in deciding if entry}


class Ledger:
    """Safe to share between threads."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._lock = layout, Lock()
        self._tally = Tally(0, Reports(0, as_reports((), layout)), {}, (), ())
        self._at_place: dict[str, list[Entry]] = defaultdict(list)
        self._timed: dict[tuple[Kind, str, datetime | None], Entry] = {}
        self.by_id: dict[int, Entry] = {}
        self.by_key: dict[str, Entry] = {}
        self.undo_of: dict[int, Entry] = {}

    def catch_up(self, entries: Sequence[Entry]) -> Tally:
        """`entries` is the whole log."""
        with self._lock:
            if fresh := entries[len(self.by_id) :]:
                for entry in fresh:
                    self._index(entry)
                self._tally = self._tallied(fresh)
            return self._tally

    def stands(self, entry: Entry) -> bool:
        return entry.post.kind is not Kind.UNDO and entry.id not in self.undo_of

    def last_at(self, place: str) -> Entry | None:
        return next(filter(self.stands, reversed(self._at_place.get(place, []))), None)

    def event(self, kind: Kind, place: str, time: datetime) -> Entry | None:
        """The leak or repair that stands for this place and time."""
        entry = self._timed.get((kind, place, time))
        return entry if entry and self.stands(entry) else None

    def _index(self, entry: Entry) -> None:
        post = entry.post
        self.by_id[entry.id] = entry
        self._at_place[post.place].append(entry)
        if post.key:
            self.by_key[post.key] = entry
        if post.undoes is not None:
            self.undo_of[post.undoes] = entry
        if post.time:
            self._timed[post.kind, post.place, post.time] = entry

    def _tallied(self, fresh: Sequence[Entry]) -> Tally:
        old, layout, last = self._tally, self._layout, fresh[-1].id
        undone = [self.by_id[entry.post.undoes] for entry in fresh if entry.post.undoes in self.by_id]
        added = list(filter(self.stands, fresh))

        marks = old.marks | {
            place: tuple(entry for entry in self._at_place[place] if entry.post.kind in MARKS and self.stands(entry))
            for place in {entry.post.place for entry in (*undone, *added) if entry.post.kind in MARKS}
        }
        reports, rows = old.reports, as_reports(added, layout)
        if len(rows) or any(entry.post.kind in RECORDS for entry in undone):
            kept = reports.rows[~np.isin(reports.rows["entry"], [entry.id for entry in undone])]
            reports = Reports(last, np.concatenate([kept, rows]))
        stuck = [entry for entry in added if entry.post.kind is Kind.STUCK and is_valve(layout, entry.post.place)]
        placed = {*rows["entry"].tolist(), *(entry.id for entry in stuck)}
        astray = [entry for entry in added if entry.post.kind not in MARKS and entry.id not in placed]
        return Tally(
            last,
            reports,
            {place: own for place, own in marks.items() if own},
            tuple(filter(self.stands, (*old.stuck, *stuck))),
            tuple(filter(self.stands, (*old.astray, *astray))),
        )
