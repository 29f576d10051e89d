"""Breaks in order of time, their windows, and which of them are still leaking."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from qwarden.water.model.repairs import Status

RECENT_DAYS = 7
DAY = np.timedelta64(86_400, "s")


@dataclass(frozen=True, kw_only=True)
class Breaks:
    """Each array has one entry per break. What is not known is NaN or NaT."""

    time: np.ndarray
    place: np.ndarray  # the zone or pipe, counted from 0
    row: np.ndarray  # in the user's file, or 0
    point: np.ndarray  # (breaks, 2)
    status: np.ndarray
    repaired: np.ndarray
    hours: np.ndarray  # that the repair took
    cost: np.ndarray

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, which: slice | np.ndarray) -> Self:
        return type(self)(**{array.name: getattr(self, array.name)[which] for array in fields(self)})

    @classmethod
    def reported(cls, time: np.ndarray, place: np.ndarray) -> Self:
        """Open leaks as they are phoned in, with nothing known but when and where."""
        blank = np.full(len(place), np.nan)
        return cls(
            time=time.astype("datetime64[s]"),
            place=place.astype(np.int64),
            row=np.zeros(len(place), dtype=np.int64),
            point=np.column_stack([blank, blank]),
            status=np.full(len(place), Status.OPEN, dtype=np.int8),
            repaired=np.full(len(place), "NaT", dtype="datetime64[s]"),
            hours=blank,
            cost=blank,
        )

    def __add__(self, more: Self) -> Self:
        return type(self)(**{name: np.concatenate([array, getattr(more, name)]) for name, array in vars(self).items()})

    def known_at(self, moment: np.datetime64) -> Self:
        """The log as it stood then: without later breaks, or the outcome of later repairs."""
        known = self[self.time <= moment]
        under_way = known.repaired > moment
        return replace(
            known,
            status=np.where(under_way, Status.OPEN, known.status),
            hours=np.where(under_way, np.nan, known.hours),
            cost=np.where(under_way, np.nan, known.cost),
        )

    def steady(self) -> slice:
        """The breaks without the few strays at either end, whose year is likely to be mistyped."""
        gaps = np.diff(self.time) / DAY
        return slice(_strays(gaps), len(self) - _strays(gaps[::-1]))

    def leaks_at(self, moment: np.datetime64) -> tuple[np.ndarray, np.ndarray]:
        """Which breaks are open, and which are recent with their repair state unknown."""
        dated = ~np.isnat(self.repaired)
        unsettled = (self.status == Status.UNKNOWN) & ~(self.repaired <= moment)
        is_open = (self.status == Status.OPEN) | (unsettled & (dated | (dated.mean() > 0.5)))
        return is_open, unsettled & ~is_open & (self.time > moment - RECENT_DAYS * DAY)


def windows(records: int, size: int, step: int | None = None) -> list[slice]:
    """Windows of `size` records, of which the last may be partial. A `step` below `size` makes them slide."""
    step = step or size
    return [slice(start, min(start + size, records)) for start in range(0, max(records - size, 0) + step, step)]


def end_of_day(moment: object) -> np.datetime64:
    return np.array(moment, dtype="datetime64[D]")[()] + DAY - np.timedelta64(1, "s")


def _strays(gaps: np.ndarray) -> int:
    """How many of the first five breaks lie before a silence that is far longer than those that follow."""
    if len(gaps) < 30:
        return 0
    silences = np.flatnonzero(gaps[:5] > max(180, 10 * gaps[5:200].max()))
    return int(silences[-1]) + 1 if len(silences) else 0
