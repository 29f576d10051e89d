"""A city: its zones or pipes and its breaks, as known on one date. Every water job starts from one."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from qwarden.errors import InputError
from qwarden.water.model.breaks import Breaks
from qwarden.water.model.layout import Layout
from qwarden.water.model.marks import Mark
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
    live_marks: tuple[Mark, ...] = ()  # from the console. They stand whatever the date, and overrule a file's

    @property
    def zones(self) -> Zones:
        if not isinstance(self.layout, Zones):
            raise InputError(f"This needs zones, and the city was read with {self.layout.site}s.")
        return self.layout


def day_of(moment: np.datetime64) -> date:
    return moment.astype("datetime64[D]").item()
