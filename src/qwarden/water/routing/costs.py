"""The cost of entering each place, window by window.

A break's burden is the mean of three ratios: 1 for the leak itself, and its repair hours and its
money cost, each over its mean so far. A blank counts as the mean, and a column with nothing in it
so far drops out. With b the history decay, each window sets

    H ← burden + b·H,        cost = base·weight + H,

where a zone's weight is 1 and a pipe's is its length over the mean length.
"""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from qwarden.water.model.breaks import Breaks, windows
from qwarden.water.model.layout import Layout
from qwarden.water.model.settings import Settings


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


def latest_costs(breaks: Breaks, layout: Layout, settings: Settings) -> np.ndarray:
    spans = windows(len(breaks), settings.window)
    return deque(entry_costs(breaks, spans, len(layout.names), settings, layout.weight), maxlen=1).pop()
