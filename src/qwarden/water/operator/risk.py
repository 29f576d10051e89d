"""The forecast for pipes, as a layer for a map."""

from dataclasses import dataclass

import numpy as np

from qwarden.errors import InputError
from qwarden.water.forecast.pipes import forecast_pipes
from qwarden.water.forecast.reasons import reasons
from qwarden.water.jobs.pipe_forecasts import cautions
from qwarden.water.model.city import City
from qwarden.water.model.pipes import Pipes


@dataclass(frozen=True, kw_only=True)
class RiskLayer:
    """Each list has one entry per pipe. Every break is taken to matter equally."""

    format: int = 1
    expected: list[float]  # breaks in the next 12 months
    low: list[int]  # of its 90% interval
    high: list[int]
    per_km: list[float]
    reasons: list[str]
    warnings: tuple[str, ...]


def risk_layer(city: City) -> RiskLayer:
    if not isinstance(pipes := city.layout, Pipes):
        raise InputError(f"The risk layer needs pipes, and the city was read with {pipes.site}s.")
    rates = forecast_pipes(pipes, city.breaks, city.as_of)
    year, why = rates.next_year(pipes.sites).by_site, np.full(pipes.sites, "not yet laid", dtype=object)
    why[rates.record.pipes] = reasons(rates)
    return RiskLayer(
        expected=year.expected.tolist(),
        low=year.low.tolist(),
        high=year.high.tolist(),
        per_km=(1000 * year.expected / pipes.size).tolist(),
        reasons=why.tolist(),
        warnings=tuple(cautions(rates)),
    )
