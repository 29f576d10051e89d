"""A city: its zones or pipes and its breaks, as known on one date. Every water job starts from one."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import numpy as np

from qwarden.errors import InputError
from qwarden.water.model.breaks import Breaks, end_of_day
from qwarden.water.model.layout import Layout
from qwarden.water.model.marks import Mark
from qwarden.water.model.names import some
from qwarden.water.model.zones import Zones


@dataclass(frozen=True)
class Records:
    """What became of the rows of a log."""

    read: int
    used: int
    dropped: dict[str, int]
    dropped_rows: dict[str, tuple[int, ...]]

    def without(self, reason: str, rows: np.ndarray) -> "Records":
        if not len(rows):
            return self
        listed = self.dropped_rows | {reason: tuple(sorted(rows.tolist()))}
        return Records(self.read, self.used - len(rows), self.dropped | {reason: len(rows)}, listed)


@dataclass(frozen=True, kw_only=True)
class City:
    layout: Layout
    breaks: Breaks
    as_of: date
    as_of_given: bool
    records: Records
    columns: dict[str, str]  # the column taken for each role
    files: tuple[Path, ...]  # that were read, the log first
    warnings: tuple[str, ...]
    ignored_columns: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of the log, and of the links
    log_name: str = "the log"
    today: date = field(default_factory=date.today)
    console_marks: tuple[Mark, ...] = ()
    alerts: tuple[str, ...] = ()  # about marks that may be missing. They go at the top of a plan
    is_live: bool = False  # at the console, where a danger that is lifted today is lifted at once
    without_console: "City | None" = field(default=None, repr=False)  # None if no entry has been taken in
    on_network: "City | None" = field(default=None, repr=False)  # of mains: the same city on their network's pipes

    @property
    def routable(self) -> "City":
        """Mains have no links, so a route is found on their network if they have one."""
        return self.on_network or self

    @property
    def zones(self) -> Zones:
        if not isinstance(self.layout, Zones):
            raise InputError(f"This needs zones, and the city was read with {self.layout.site}s.")
        return self.layout

    def stale_leaks(self) -> tuple[tuple[int, ...], tuple[str, ...]]:
        """The rows of the records that have stood open for over a year, and a warning if there are any."""
        stale = self.breaks[self.breaks.stale_at(end_of_day(self.as_of))][::-1]
        newest = zip(stale.row.tolist(), self.layout.names.at(stale.place), strict=True)
        named = some(f"row {row} ({place})" if row else f"{place} (at the console)" for row, place in newest)
        warning = f"Open for over a year, and so stale and no reason to close anything ({len(stale):,}): {named}."
        return tuple(sorted(stale.row[stale.row > 0].tolist())), (warning,) if len(stale) else ()


def day_of(moment: np.datetime64) -> date:
    return moment.astype("datetime64[D]").item()
