"""One customer's exposure, such as a hospital's: the single breaks that harm it, and how often to expect one.

Breaks are taken to come independently at the forecast's rates, so pipes with λ a year between them have at least one
with the chance 1 − exp(−λ).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qwarden.errors import InputError
from qwarden.water.hydraulics.closures import SupplyOutcome
from qwarden.water.hydraulics.outages import Places, Toll
from qwarden.water.jobs.site_forecasts import forecast_sites
from qwarden.water.model.city import City
from qwarden.water.model.network import Network
from qwarden.water.model.settings import DEFAULTS


@dataclass(frozen=True)
class CustomerRisk:
    """Each tuple holds the links where one break, once its segment is shut for a day, does that to the customer."""

    node: str
    cut_off_by: tuple[str, ...]  # it has no way to a source or tank, or gets nothing for a time
    short_by: tuple[str, ...]  # it is only under pressure
    unknown: tuple[str, ...]  # the hydraulics cannot tell
    yearly_breaks: float | None  # expected on the pipes that cut it off; None without a year's log
    yearly_chance: float | None  # of at least one
    yearly_chance_any: float | None  # of one in any of the three lists


def find_customer(network: Network, name: str) -> int:
    place = network.names.find(name)
    if network.kinds[place] != "junction":
        raise InputError(f"A customer is at a junction, and {network.names[place]} is a {network.kinds[place]}.")
    if not network.has_customers[place]:
        raise InputError(f"Junction {network.names[place]} has no demand in the model, so it can lose none.")
    if not network.supplied[place]:
        raise InputError(f"Even with nothing closed, no water can reach junction {network.names[place]}.")
    return place


def break_rates(city: City) -> tuple[np.ndarray | None, list[str]]:
    """(pipes,) The breaks expected in the next 12 months, as in a plan, and a note if there can be no figure."""
    forecast = forecast_sites(city, DEFAULTS)
    if forecast.year is None:
        return None, ["The log covers less than a year, so there is no yearly chance."]
    return forecast.year.by_site.expected, list(forecast.cautions)


def customer_risk(
    network: Network,
    place: int,
    segments: Sequence[Places],
    toll: dict[Places, Toll],
    cut_off: dict[Places, set[int]],
    rates: np.ndarray | None,
) -> CustomerRisk:
    junction = place - network.junctions.start
    dry, short, unknown = (network.mask([]) for _ in range(3))
    for places in segments:
        if place in cut_off[places] or junction in toll[places].dry:
            dry[list(places)] = True
        elif junction in toll[places].short:
            short[list(places)] = True
        elif toll[places].outcome is SupplyOutcome.UNKNOWN:
            unknown[list(places)] = True

    def chance(breaks: np.ndarray) -> float | None:
        return None if rates is None else float(-np.expm1(-rates[breaks[: network.sites]].sum()))

    return CustomerRisk(
        node=network.names[place],
        cut_off_by=network.links_in(dry),
        short_by=network.links_in(short),
        unknown=network.links_in(unknown),
        yearly_breaks=None if rates is None else float(rates[dry[: network.sites]].sum()),
        yearly_chance=chance(dry),
        yearly_chance_any=chance(dry | short | unknown),
    )
