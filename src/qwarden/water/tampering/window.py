"""The reports that an attacker can suppress: the fresh ones, which no full window has settled yet.

A report's burden is measured against the mean repair so far. So to suppress one is also to reweigh those
after it, a little, and a bound must allow for that. A forged report has no repair, and weighs exactly 1.

All of that holds while the settled records stay as they are. A change to those refits the forecast, which moves
every cost by no fixed amount. So no bound may be above the fewest reports that can make such a change.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from qwarden.water.model.breaks import Breaks, in_order, twins
from qwarden.water.model.names import PlaceNames
from qwarden.water.routing.costs import burdens


@dataclass(frozen=True)
class Window:
    """Each array has one entry per report."""

    start: int  # among all the breaks
    place: np.ndarray
    burden: np.ndarray
    lightest: np.ndarray  # that the burden can be, whichever others are suppressed
    heaviest: np.ndarray
    breaks: Breaks  # all of them, up to the window's end

    @classmethod
    def of(cls, breaks: Breaks, span: slice) -> Self:
        extremes = []
        for hours, cost in zip(_ratios(breaks.hours, span), _ratios(breaks.cost, span), strict=True):
            options = [np.nanmean([1.0, *terms]) for terms in product(hours, cost)]
            extremes.append((min(options), max(options)))
        lightest, heaviest = np.reshape(extremes, (-1, 2)).T
        return cls(span.start, breaks.place[span], burdens(breaks)[span], lightest, heaviest, breaks[: span.stop])

    @property
    def reweighs(self) -> bool:
        return bool((self.heaviest > self.lightest).any())

    def change(self, suppressed: np.ndarray, places: int) -> np.ndarray:
        """(places,) What suppressing these reports does to the costs, with the rest reweighed."""
        after = np.where(suppressed, 0.0, self.burden)
        if self.reweighs and suppressed.any():
            kept = np.append(np.ones(self.start, dtype=bool), ~suppressed)
            after[~suppressed] = burdens(self.breaks[kept])[self.start :]
        return np.bincount(self.place, after - self.burden, places)


def fewest_to_refit(breaks: Breaks, names: PlaceNames, size: int) -> int:
    """Reports, forged or suppressed, that can change the settled records of a log with windows of `size`."""
    fresh = len(breaks) % size
    if not fresh:  # the latest window is full, and to suppress any of it opens it again
        return 1
    # Twins are alike in every field. To suppress one renumbers the rest, and so can take a settled one's place.
    tied = breaks[breaks.time.searchsorted(breaks.time[-fresh]) :]
    settled, twin, fewest = len(tied) - fresh, twins(tied, names), size - fresh
    for shared in np.intersect1d(twin[:settled], twin[settled:]):
        alike = settled + np.flatnonzero(twin[settled:] == shared)
        for count in range(1, min(len(alike) + 1, fewest)):
            left = in_order(tied[np.delete(np.arange(len(tied)), alike[:count])], names)
            if not np.array_equal(twins(left[:settled], names), twin[:settled]):
                fewest = min(fewest, count)
    return fewest


def _ratios(values: np.ndarray, span: slice) -> list[list[float]]:
    """For each report, the extremes of its value over the mean so far. NaN stands for the column dropping out."""
    total, count = np.nansum(values[: span.start]), np.count_nonzero(~np.isnan(values[: span.start]))
    inside, ratios = values[span], []
    for position, value in enumerate(inside):
        earlier = np.sort(inside[:position][~np.isnan(inside[:position])])
        if value > 0:
            # The mean is least with only the few smallest earlier values kept, and greatest with the few largest.
            sums = np.array([np.cumsum([total + value, *order]) for order in (earlier, earlier[::-1])])
            means = sums / (count + 1 + np.arange(len(earlier) + 1))
            ratios.append([value / means.max(), value / means.min()])
        else:
            in_use = [1.0 if np.isnan(value) else 0.0] if total + earlier.sum() > 0 else []
            ratios.append(in_use if total > 0 else [*in_use, np.nan])
    return ratios
