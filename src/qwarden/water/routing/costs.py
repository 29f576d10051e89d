"""The cost of entering each place, window by window.

A break's burden is the mean of three ratios: 1 for the leak itself, and its repair hours and its
money cost, each over its mean so far. A blank counts as the mean, and a column with nothing in it
so far drops out. With b the history decay, each window sets

    H ← burden + b·H,        cost = base·weight + H,

where a zone's weight is 1 and a pipe's is its length over the mean length.

That looks back, and serves only as a rival in the backtest. Advice rests on the forecast. Each time a window
fills, it is *settled*: the forecaster learns it, and F becomes the breaks that the forecast gives each place,
out of as many as H remembers, each at the place's usual burden. Reports since then are *fresh*, and count in full:

    cost = base·weight + F + the burden of the fresh reports.

So a new leak adds 1 to its place at once. The leak that fills a window does at least that, whatever the new F says.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from copy import deepcopy

import numpy as np

from qwarden.water.forecast.walk import forecaster_for
from qwarden.water.model.breaks import Breaks
from qwarden.water.model.layout import Layout
from qwarden.water.model.settings import Settings

_USUAL_BREAKS = 10  # of the mean burden, added at each place so that one dear repair does not set its cost
_REMEMBERED = 8


def burdens(breaks: Breaks) -> np.ndarray:
    total, terms = np.ones(len(breaks)), np.ones(len(breaks))
    for values in (breaks.hours, breaks.cost):
        known = ~np.isnan(values)
        mean_so_far = np.nancumsum(values) / np.maximum(known.cumsum(), 1)
        in_use = mean_so_far > 0
        total += np.divide(values, mean_so_far, out=in_use.astype(float), where=known & in_use)
        terms += in_use
    return total / terms


def entry_costs(
    breaks: Breaks, spans: Sequence[slice], places: int, settings: Settings, weight: np.ndarray | float = 1.0
) -> Iterator[np.ndarray]:
    """The cost of each place after each window."""
    burden, history = burdens(breaks), np.zeros(places)
    for window in spans:
        history = np.bincount(breaks.place[window], burden[window], places) + settings.history_decay * history
        yield settings.base_cost * weight + history


class _Settled:
    """What the full windows of a log have taught."""

    def __init__(self, layout: Layout, settings: Settings) -> None:
        self.layout, self.settings, self.records = layout, settings, 0
        self._forecaster = forecaster_for(layout)
        self._count, self._history, self._expected = np.zeros((3, layout.sites))

    def cost_after(self, breaks: Breaks, burden: np.ndarray, records: int) -> np.ndarray:
        """Of the first so many records, which may not be fewer than were settled before."""
        while (stop := self.records + self.settings.window) <= records:
            self._settle(breaks[self.records : stop], burden[self.records : stop])
        fresh, sites = slice(self.records, records), self.layout.sites
        cost = self.settings.base_cost * self.layout.weight
        cost[:sites] += self._expected + np.bincount(breaks.place[fresh], burden[fresh], sites)
        return cost

    def _settle(self, window: Breaks, burden: np.ndarray) -> None:
        sites, decay, last = self.layout.sites, self.settings.history_decay, window.place[-1]
        added = np.bincount(window.place, burden, sites)
        self._count = np.bincount(window.place, minlength=sites) + decay * self._count
        self._history = added + decay * self._history
        self._forecaster.learn(window.time, window.place)
        usual = (self._history + _USUAL_BREAKS) / (self._count + _USUAL_BREAKS)
        with_last = self._expected[last] + added[last]
        self._expected = self._count.sum() * self._forecaster.shares() * usual
        self._expected[last] = max(self._expected[last], with_last)
        self.records += len(window)


_recent: deque[tuple[_Settled, np.ndarray]] = deque(maxlen=_REMEMBERED)  # each with the records that it settled


def forecast_costs(breaks: Breaks, spans: Sequence[slice], layout: Layout, settings: Settings) -> Iterator[np.ndarray]:
    """The cost of each place at the end of each span. However the spans overlap, a break is learned once."""
    settled, burden = _Settled(layout, settings), burdens(breaks)
    for span in spans:
        yield settled.cost_after(breaks, burden, span.stop)


def latest_costs(breaks: Breaks, layout: Layout, settings: Settings) -> np.ndarray:
    """It goes on from a recent call whose settled records were the same, so one more report takes little time."""
    burden = burdens(breaks)
    records = np.column_stack([breaks.time.astype(np.int64), breaks.place, burden])
    usable = [
        known
        for known, seen in tuple(_recent)
        if known.layout is layout and known.settings == settings and np.array_equal(seen, records[: len(seen)])
    ]
    settled = max(usable, key=lambda known: known.records) if usable else _Settled(layout, settings)
    if len(breaks) < settled.records + settings.window:
        return settled.cost_after(breaks, burden, len(breaks))
    settled = deepcopy(settled, {id(layout): layout})  # other threads may be reading it
    cost = settled.cost_after(breaks, burden, len(breaks))
    _recent.append((settled, records[: settled.records]))
    return cost
