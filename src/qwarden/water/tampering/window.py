"""The reports that an attacker can suppress: those of the latest window.

A report's burden is measured against the mean repair so far. So to suppress one is also to reweigh those
after it, a little, and a bound must allow for that. A forged report has no repair, and weighs exactly 1.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from qwarden.water.model.breaks import Breaks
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
        lightest, heaviest = np.array(extremes).T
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
