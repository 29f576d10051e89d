"""What a log shows of the pipes that were in the ground on one day, and for how long it watched each.

Time is cut into *periods* of 12 months that end with the record, so that each holds every season once.
A pipe is watched from the end of the year in which it was laid.
"""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
from scipy import special

from qwarden.errors import InputError
from qwarden.water.model.breaks import Breaks
from qwarden.water.model.city import day_of
from qwarden.water.model.pipes import Build, Pipes, first_of_the_day, of_this_pipe

_YEAR = 365.25  # days
_MOST_PERIODS = 60
_LONG_SILENCE = 120  # days
_LATE_START = 14  # days into its first year, for a log that still covers that year


@dataclass(frozen=True, kw_only=True)
class PipeRecord:
    pipes: np.ndarray  # those in the ground, as the layout counts them. The rest is in their order
    length: np.ndarray  # (pipes,) m
    build: Build
    watched: np.ndarray  # (pipes,) years
    pipe: np.ndarray  # (breaks,)
    day: np.ndarray  # (breaks,)
    period: np.ndarray  # (breaks,) 0 is the latest
    end: date
    years: float  # from the first break to the end

    @classmethod
    def on(cls, as_of: date, layout: Pipes, breaks: Breaks) -> Self:
        """Nothing after `as_of` is looked at: no break, and no pipe laid in a later year."""
        day = breaks.time.astype("datetime64[D]")
        breaks = breaks[(day <= np.datetime64(as_of)) & of_this_pipe(breaks, layout.build)]
        breaks = breaks[first_of_the_day(breaks)]
        if not len(breaks):
            raise InputError(f"No listed main had broken by {as_of}, so there is nothing to forecast from.")
        breaks = breaks[breaks.steady()]
        day = breaks.time.astype("datetime64[D]")
        end = _end_of_record(day, np.datetime64(as_of))
        ago = (end - day).astype(int) / _YEAR
        recent = ago < _MOST_PERIODS
        years = float(ago[recent][0]) + 1 / _YEAR

        pipes = np.flatnonzero(~(layout.build.laid > as_of.year))
        build, last = layout.build[pipes], day_of(end)
        since_laid = last.year + last.timetuple().tm_yday / _YEAR - (build.laid + 1)
        return cls(
            pipes=pipes,
            length=layout.size[pipes],
            build=build,
            watched=np.fmin(since_laid, years).clip(0),
            pipe=pipes.searchsorted(breaks.place[recent]),
            day=day[recent],
            period=ago[recent].astype(int),
            end=last,
            years=years,
        )

    @property
    def covers_a_year(self) -> bool:
        return self.years >= 1 - _LATE_START / _YEAR

    @property
    def breaks(self) -> np.ndarray:
        """(pipes,)"""
        return np.bincount(self.pipe, minlength=len(self.pipes))

    @property
    def by_period(self) -> np.ndarray:
        """(periods,) The breaks in each."""
        return np.bincount(self.period)

    @property
    def kept_in_full(self) -> np.ndarray:
        """(periods,) Those that are whole, and not so thin that the log cannot have been kept."""
        counts = self.by_period
        whole = np.arange(len(counts)) + 0.9 <= self.years
        full = whole & ~too_thin(counts)
        return full if full.any() else counts == counts.max()


def too_thin(counts: np.ndarray) -> np.ndarray:
    """Years with under a quarter of the usual count, and fewer than chance would give."""
    usual = np.median(np.repeat(counts, counts))  # by break, so that many thin years do not set it
    return (counts < usual / 4) & (special.pdtr(counts, usual) < 1e-4)


def _end_of_record(day: np.ndarray, as_of: np.datetime64) -> np.datetime64:
    """A silence far longer than the log's usual gaps means that the export ended, not that the breaks did."""
    usual_gap = (day[-1] - day[len(day) // 2]).astype(int) / (len(day) / 2)
    return day[-1] if (as_of - day[-1]).astype(int) > max(_LONG_SILENCE, 10 * usual_gap) else as_of
