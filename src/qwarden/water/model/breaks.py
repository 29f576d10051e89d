"""Breaks in order of time, their windows, and which of them are still leaking."""

from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import Self

import numpy as np
import pandas as pd

from qwarden.water.model.names import PlaceNames, name_key

RECENT_DAYS = 7
STALE_DAYS = 365
DAY = np.timedelta64(86_400, "s")
_MOST_STRAYS = 10
_NEIGHBOURS = 5


class Status(IntEnum):
    UNKNOWN = 0
    OPEN = 1
    COMPLETED = 2
    CANCELLED = 3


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
        unrepaired = self._unrepaired(moment)
        unsettled = (self.status == Status.UNKNOWN) & np.isnat(self.repaired) & ~unrepaired
        return unrepaired & self._within(STALE_DAYS, moment), unsettled & self._within(RECENT_DAYS, moment)

    def stale_at(self, moment: np.datetime64) -> np.ndarray:
        """Which have stood open for over a year. They are likelier forgotten than leaking, and close nothing."""
        return self._unrepaired(moment) & ~self._within(STALE_DAYS, moment)

    def _within(self, days: int, moment: np.datetime64) -> np.ndarray:
        return self.time > moment - days * DAY

    def _unrepaired(self, moment: np.datetime64) -> np.ndarray:
        by_date = (self.repaired > moment) | (np.isnat(self.repaired) & self._repairs_are_dated())
        return (self.status == Status.OPEN) | ((self.status == Status.UNKNOWN) & by_date)

    def _repairs_are_dated(self) -> np.ndarray:
        """Whether most of the records around each have a repair date, so that a blank means something."""
        dated = ~np.isnat(self.repaired)
        if not dated.any():
            return dated
        so_far, position = np.append(0, dated.cumsum()), np.arange(len(self))
        first, last = (position - _NEIGHBOURS).clip(0), (position + _NEIGHBOURS + 1).clip(max=len(self))
        beside = 2 * (so_far[last] - so_far[first] - dated) > last - first - 1
        # In a backlog the nearest are all blank too, so the months before it count as well.
        first, last = (np.searchsorted(self.time, self.time - days * DAY) for days in (120, 14))
        return beside | (2 * (so_far[last] - so_far[first]) > last - first)


def in_order(breaks: Breaks, names: PlaceNames) -> Breaks:
    """By time, and then by a hash of the record, so that the order of the rows never matters."""
    parsed = _parsed(breaks, names)
    # Numbering the twins scatters them. Side by side, one would give away the next to the forecast.
    parsed["twin"] = parsed.groupby(pd.util.hash_pandas_object(parsed, index=False)).cumcount()
    return breaks[np.lexsort((pd.util.hash_pandas_object(parsed, index=False), breaks.time))]


def twins(breaks: Breaks, names: PlaceNames) -> np.ndarray:
    """(breaks,) A number that two records share if `in_order` cannot tell them apart."""
    return pd.util.hash_pandas_object(_parsed(breaks, names), index=False).to_numpy()


def _parsed(breaks: Breaks, names: PlaceNames) -> pd.DataFrame:
    places, which = np.unique(breaks.place, return_inverse=True)
    return pd.DataFrame(
        {
            "time": breaks.time.astype(np.int64),
            "place": pd.util.hash_array(np.array([name_key(name) for name in names.at(places)], dtype=object))[which],
            # Rounded, since a spreadsheet that saves the file again drops the last digits.
            "lon": np.nan_to_num(breaks.point[:, 0]).round(6),
            "lat": np.nan_to_num(breaks.point[:, 1]).round(6),
            "hours": np.nan_to_num(breaks.hours, nan=-1).round(3),
            "cost": np.nan_to_num(breaks.cost, nan=-1).round(2),
        }
    )


def windows(records: int, size: int, step: int | None = None) -> list[slice]:
    """Windows of `size` records, of which the last may be partial. A `step` below `size` makes them slide."""
    step = step or size
    return [slice(start, min(start + size, records)) for start in range(0, max(records - size, 0) + step, step)]


def end_of_day(moment: object) -> np.datetime64:
    return np.array(moment, dtype="datetime64[D]")[()] + DAY - np.timedelta64(1, "s")


def _strays(gaps: np.ndarray) -> int:
    """How many of the first few breaks lie before a silence that is far longer than any that follows."""
    most = min(_MOST_STRAYS, len(gaps) // 5)
    if len(gaps) < 10:
        return 0
    silences = np.flatnonzero(gaps[:most] > max(180, 10 * gaps[most:200].max()))
    return int(silences[-1]) + 1 if len(silences) else 0
