"""Walk through a log a window at a time, with the forecaster that suits the layout."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from qwarden.errors import InputError
from qwarden.water.forecast.pipes import forecast_pipes
from qwarden.water.forecast.shares import Forecaster
from qwarden.water.model.breaks import Breaks
from qwarden.water.model.city import day_of
from qwarden.water.model.layout import Layout
from qwarden.water.model.pipes import Pipes

_REFIT_GROWTH = 1.25


class PipeForecaster:
    """`forecast_pipes`, fitted again each time the log has grown by a quarter. In between, only frailties move."""

    def __init__(self, pipes: Pipes) -> None:
        self._pipes, self._fitted_on = pipes, 0
        self._breaks = Breaks.reported(np.zeros(0), np.zeros(0))
        self._rate, self._evidence = pipes.size, np.ones(pipes.sites)

    def shares(self) -> np.ndarray:
        since = np.bincount(self._breaks.place[self._fitted_on :], minlength=self._pipes.sites)
        rate = self._rate * (1 + since / self._evidence)
        return rate / rate.sum()

    def learn(self, time: np.ndarray, place: np.ndarray) -> None:
        self._breaks += Breaks.reported(time, place)
        if len(self._breaks) >= _REFIT_GROWTH * self._fitted_on:
            with suppress(InputError):  # so far, every break was of a pipe that is gone
                self._fit()

    def _fit(self) -> None:
        rates = forecast_pipes(self._pipes, self._breaks, day_of(self._breaks.time[-1]))
        record, self._fitted_on = rates.record, len(self._breaks)
        # A pipe that is yet to be laid starts as the soundest.
        self._rate = self._pipes.size * (rates.yearly / record.length).min()
        self._evidence = np.full(self._pipes.sites, rates.faded.shape)
        self._rate[record.pipes] = rates.yearly
        self._evidence[record.pipes] = rates.faded.evidence


def forecaster_for(layout: Layout) -> Forecaster | PipeForecaster:
    return PipeForecaster(layout) if isinstance(layout, Pipes) else Forecaster(layout.near, layout.size)


def walk_forward(breaks: Breaks, windows: Sequence[slice], layout: Layout) -> Iterator[np.ndarray]:
    """The shares forecast before each window, and last those for the breaks to come."""
    forecaster = forecaster_for(layout)
    for window in windows:
        yield forecaster.shares()
        forecaster.learn(breaks.time[window], breaks.place[window])
    yield forecaster.shares()
