"""Try every attack of a few reports. What this finds rests on shortest paths alone, and on no solver's word.

Each set of suppressions is tried, with the reports after them reweighed as the plan would. Forging only raises costs,
so an attack that has yet to win must forge on the cheapest path that it does not want. Only those places are tried.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from qwarden.water.tampering.contest import Contest
from qwarden.water.tampering.window import Window

MOST_TRIALS = 4_000  # of a set of costs, in one search
_TIE = 1e-9


@dataclass(frozen=True)
class ReportBound:
    certain_below: float  # with fewer, no attack even ties. A whole number, or infinite
    fewest: float  # with fewer, none wins outright
    forged: np.ndarray | None = None  # (places,)
    suppressed: np.ndarray | None = None  # (reports in the window,) a mask
    solver_below: float | None = None  # a higher bound that rests on the solver's word

    @property
    def size(self) -> int | None:
        if self.forged is None or self.suppressed is None:
            return None
        return int(self.forged.sum() + self.suppressed.sum())

    @property
    def proved_least(self) -> bool:
        return self.size is not None and self.fewest >= self.size

    def capped(self, most: int) -> "ReportBound":
        """Claim nothing of attacks of `most` reports or more, unless no costs at all would let one win."""
        if np.isinf(self.certain_below):
            return self
        certain, claimed = min(self.certain_below, most), min(self.solver_below or 0, most)
        solver_below = claimed if claimed > certain else None
        return replace(self, certain_below=certain, fewest=min(self.fewest, most), solver_below=solver_below)


class _SpentError(Exception):
    """The search has used its trials or its time."""


class Search:
    def __init__(self, contest: Contest, window: Window, can_forge: np.ndarray, seconds: float) -> None:
        self.contest, self.window, self.can_forge = contest, window, can_forge
        self._trials, self._deadline = 0, time.monotonic() + seconds
        self._most_rate = contest.rate[can_forge].max(initial=0.0)

    def tighten(self, known: ReportBound, useful: np.ndarray) -> ReportBound:
        """Raise the bounds a report at a time, until an attack wins or the search is spent.

        `useful` are the reports whose suppression could help.
        """
        size, has_tied = int(known.certain_below), False
        try:
            while known.size is None or size < known.size:
                for lead, forged, suppressed in self._attacks(size, np.flatnonzero(useful).tolist()):
                    has_tied = True
                    if lead > _TIE:
                        return replace(known, forged=forged, suppressed=suppressed)
                size += 1
                known = replace(known, fewest=size, certain_below=known.certain_below if has_tied else size)
        except _SpentError:
            pass
        return known

    def _attacks(self, size: int, useful: list[int]) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
        """Attacks of up to `size` reports that at least tie, with their leads. If one can win, one here does."""
        places = self.contest.graph.nodes
        for count in range(min(size, len(useful)) + 1):
            for chosen in combinations(useful, count):
                suppressed = np.zeros(len(self.window.place), dtype=bool)
                suppressed[list(chosen)] = True
                cost = self.contest.changed(self.window.change(suppressed, places))
                for lead, forged in self._forgeries(cost, np.zeros(places, int), size - count, self.can_forge):
                    yield lead, forged, suppressed

    def _forgeries(
        self, cost: np.ndarray, forged: np.ndarray, left: int, allowed: np.ndarray
    ) -> Iterator[tuple[float, np.ndarray]]:
        self._trials += 1
        # The depth is limited too, as each forged report is a call.
        if self._trials > MOST_TRIALS or forged.sum() > 200 or time.monotonic() > self._deadline:
            raise _SpentError
        lead, rival = self.contest.lead(cost + self.contest.rate * forged)
        if lead > -_TIE:
            yield lead, forged
        if left and lead + left * self._most_rate > -_TIE:
            allowed = allowed.copy()
            for place in [place for place in rival if allowed[place]]:
                yield from self._forgeries(cost, forged + (np.arange(len(cost)) == place), left - 1, allowed)
                allowed[place] = False  # every attack with more at this place has now been tried
