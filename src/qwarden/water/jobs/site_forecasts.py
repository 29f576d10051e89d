"""A plan's forecast: each zone's or pipe's breaks, among the next window's and over the next 12 months."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from qwarden.water.forecast.counts import among_next, next_year, yearly_counts
from qwarden.water.forecast.pipes import Outlook, forecast_pipes
from qwarden.water.forecast.walk import walk_forward
from qwarden.water.jobs.pipe_forecasts import Estimate, cautions, estimates
from qwarden.water.model.breaks import windows
from qwarden.water.model.city import City
from qwarden.water.model.pipes import Pipes
from qwarden.water.model.settings import Settings
from qwarden.water.routing.isolation import Concerns

_LEAST_SHARE = 1e-12  # of a pipe that is yet to be laid


@dataclass(frozen=True)
class ZoneForecast:
    zone: str  # or a pipe, as link:ID
    expected: float  # among the next window's breaks
    low: int
    high: int
    next_year: Estimate | None  # None where the log covers less than a year
    breaks: int  # in the whole log
    open_leaks: int
    recent_leaks: int  # whose repair state is unknown


@dataclass(frozen=True)
class SiteForecast:
    shares: np.ndarray  # (sites,) the chance that the next break falls at each
    year: Outlook | None  # None where the log covers less than a year
    cautions: tuple[str, ...] = ()

    @property
    def total(self) -> Estimate | None:
        return estimates(self.year.total)[0] if self.year else None

    def rows(self, city: City, concerns: Concerns, window: int) -> tuple[ZoneForecast, ...]:
        """The likeliest first."""
        sites = city.layout.sites
        soon = among_next(self.shares, window, len(city.breaks))
        seen = np.bincount(city.breaks.place, minlength=sites), concerns.open_leaks, concerns.recent_leaks
        rows = list(
            map(
                ZoneForecast,
                city.layout.names,
                *(column.tolist() for column in (soon.expected, soon.low, soon.high)),
                estimates(self.year.by_site) if self.year else [None] * sites,
                *(column.tolist() for column in seen),
            )
        )
        return tuple(rows[site] for site in np.argsort(-self.shares, kind="stable").tolist())


def forecast_sites(city: City, settings: Settings) -> SiteForecast:
    layout, breaks = city.layout, city.breaks
    if isinstance(layout, Pipes):
        rates = forecast_pipes(layout, breaks, city.as_of)
        year = rates.next_year(layout.sites)
        shares = np.maximum(year.by_site.expected / year.total.expected, _LEAST_SHARE)
        return SiteForecast(shares, year if rates.record.covers_a_year else None, tuple(cautions(rates)))
    shares = deque(walk_forward(breaks, windows(len(breaks), settings.window), layout), maxlen=1).pop()
    years = yearly_counts(breaks, layout.sites)
    return SiteForecast(shares, Outlook(*next_year(years)) if len(years) else None)
