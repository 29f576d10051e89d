"""The cost of entering each place, window by window.

A break's burden is the mean of three ratios: 1 for the leak itself, and its repair hours and its
money cost, each over its mean so far. A blank counts as the mean, and a column with nothing in it
so far drops out. With b the history decay, each window sets

    H ← burden + b·H,        cost = base·weight + H,

where a zone's weight is 1 and a pipe's is its length over the mean length.

That looks back. A cost on the forecast puts in H's place the breaks that the forecast gives the place,
out of as many as H remembers, each at the place's usual burden.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from qwarden.water.forecast.shares import walk_forward
from qwarden.water.model.breaks import Breaks, windows
from qwarden.water.model.layout import Layout
from qwarden.water.model.settings import Settings

_USUAL_BREAKS = 10  # of the mean burden, added at each place so that one dear repair does not set its cost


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


def forecast_costs(
    breaks: Breaks,
    spans: Sequence[slice],
    layout: Layout,
    settings: Settings,
    shares: Iterable[np.ndarray] | None = None,
) -> Iterator[np.ndarray]:
    """The cost of each place after each window. `shares` are the forecasts after each, where they are at hand."""
    burden, (count, history) = burdens(breaks), np.zeros((2, layout.sites))
    ahead = islice(walk_forward(breaks, spans, layout), 1, None) if shares is None else shares
    for window, share in zip(spans, ahead, strict=True):
        count = np.bincount(breaks.place[window], minlength=layout.sites) + settings.history_decay * count
        history = np.bincount(breaks.place[window], burden[window], layout.sites) + settings.history_decay * history
        cost = settings.base_cost * layout.weight
        cost[: layout.sites] += count.sum() * share * (history + _USUAL_BREAKS) / (count + _USUAL_BREAKS)
        yield cost


def latest_costs(breaks: Breaks, layout: Layout, settings: Settings) -> np.ndarray:
    spans = windows(len(breaks), settings.window)
    return deque(entry_costs(breaks, spans, len(layout.names), settings, layout.weight), maxlen=1).pop()
