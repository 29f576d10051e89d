"""Before anything bursts: which segments it would hurt most to shut, and which valves must not fail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from qwarden.common.notebook import Shown
from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.errors import InputError
from qwarden.water.hydraulics.closures import SupplyOutcome
from qwarden.water.hydraulics.outages import Places, Toll, segments, tolls
from qwarden.water.jobs.customer_risk import CustomerRisk, break_rates, customer_risk, find_customer
from qwarden.water.jobs.network_parts import network_of
from qwarden.water.model.city import City
from qwarden.water.model.names import listed
from qwarden.water.model.network import Network
from qwarden.water.model.valves import NO_VALVES


@dataclass(frozen=True, kw_only=True)
class Outage:
    """A segment, shut for a day. Where the outcome is unknown, so are the figures after it."""

    rank: int
    links: tuple[str, ...]
    nodes: tuple[str, ...]
    valves: tuple[str, ...] | None  # to close
    customers_cut_off: int  # junctions with demand and no way left to a source or tank
    outcome: SupplyOutcome
    why_unknown: str | None
    demand_lost: float | None  # the share of all demand, at the worst step
    day_lost_m3: float | None
    customers_short: int | None  # cut off or under pressure

    @property
    def name(self) -> str:
        """Its first link, which `isolate` takes, or its one node."""
        return (*self.links, *self.nodes)[0]


@dataclass(frozen=True, kw_only=True)
class ValveFailure:
    """A valve that will not close, so that the segment beyond it must be shut too."""

    valve: str
    burst: str  # a link on the side where a burst makes the failure cost most
    outcome: SupplyOutcome
    day_lost_m3: float | None  # with both segments shut
    added_m3: float | None  # beyond what that burst costs when the valve works


@dataclass(frozen=True, kw_only=True)
class Criticality(Shown):
    segments: tuple[Outage, ...]  # by the day's loss, and last those where it is unknown
    valves: tuple[ValveFailure, ...] | None  # likewise, by what they add; None where none are known
    customers: tuple[CustomerRisk, ...]
    pipe_loss_m3: dict[str, float | None]  # the day's loss when each pipe's segment is shut, by link:ID in order
    caveat: str | None  # where no valves are known
    min_pressure: float
    warnings: tuple[str, ...]
    network: Network = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    files: tuple[Path, ...] = field(metadata=NOT_IN_JSON, repr=False, compare=False)


def critical(
    network: Network | City,
    *,
    customers: Sequence[str] = (),
    valve_failures: bool = True,
    threads: int | None = None,
    progress: Progress = silent,
) -> Criticality:
    """Shut each segment in turn. Given a city, whose log gives rates, `customers` also get their yearly chances."""
    city = network if isinstance(network, City) else None
    network, hydraulics = network_of(network)
    if threads is not None and threads < 1:
        raise InputError("`threads` must be at least 1.")
    watched = list(dict.fromkeys(find_customer(network, str(name)) for name in listed(customers)))
    rates, notes = break_rates(city) if city and watched else (None, [])
    parts = segments(network)
    pairs = dict(_pairs(network, parts)) if valve_failures else {}
    closures = [*parts.values(), *(first + second for first, second in pairs.values())]
    toll = tolls(
        network, hydraulics, closures, [place - network.junctions.start for place in watched], threads, progress
    )

    outages, cut_off = {}, {}
    for places in parts.values():
        dry = network.dry(shut := network.mask(places))
        outages[places], cut_off[places] = _outage(network, shut, dry, toll[places]), {at for at in watched if dry[at]}
    ranked = sorted(outages, key=lambda each: (_worst_first(toll[each].day_lost_m3), -outages[each].customers_cut_off))
    losses = {place: toll[places].day_lost_m3 for places in parts.values() for place in places}
    failures = [_failure(network, valve, sides, toll) for valve, sides in pairs.items()]
    return Criticality(
        segments=tuple(replace(outages[places], rank=rank) for rank, places in enumerate(ranked, start=1)),
        valves=tuple(sorted(failures, key=lambda each: _worst_first(each.added_m3))) if network.valves else None,
        customers=tuple(customer_risk(network, place, ranked, toll, cut_off, rates) for place in watched),
        pipe_loss_m3={network.names[pipe]: losses[pipe] for pipe in range(network.sites)},
        caveat=None if network.valves else NO_VALVES,
        min_pressure=hydraulics.model.min_pressure,
        warnings=(*(city or network).warnings, *notes),
        network=network,
        files=(city or network).files,
    )


def _pairs(network: Network, parts: dict[int, Places]) -> Iterator[tuple[str, tuple[Places, Places]]]:
    """The two segments of each valve that a burst could call on."""
    if valves := network.valves:
        for name, (first, second) in zip(valves.names, valves.segment[valves.sides].tolist(), strict=True):
            if first != second and first in parts and second in parts:
                sides = min(parts[first], parts[second]), max(parts[first], parts[second])
                if not network.is_stop[sides[0][0]]:
                    yield name, sides


def _outage(network: Network, shut: np.ndarray, dry: np.ndarray, toll: Toll) -> Outage:
    return Outage(
        rank=0,
        links=network.links_in(shut),
        nodes=network.nodes_in(shut),
        valves=network.valves_around(shut),
        customers_cut_off=int(np.count_nonzero(dry & network.has_customers)),
        outcome=toll.outcome,
        why_unknown=toll.why_unknown,
        demand_lost=toll.demand_lost,
        day_lost_m3=toll.day_lost_m3,
        customers_short=toll.customers_short,
    )


def _failure(network: Network, valve: str, sides: tuple[Places, Places], toll: dict[Places, Toll]) -> ValveFailure:
    both, can_burst = toll[sides[0] + sides[1]], [side for side in sides if not network.is_stop[side[0]]]
    # A side whose own loss is unknown counts as none, so that the valve is never ranked too low.
    alone, side = min((toll[side].day_lost_m3 or 0.0, side) for side in can_burst)
    added = None if both.day_lost_m3 is None else max(both.day_lost_m3 - alone, 0.0)
    return ValveFailure(
        valve=valve, burst=network.names[side[0]], outcome=both.outcome, day_lost_m3=both.day_lost_m3, added_m3=added
    )


def _worst_first(loss: float | None) -> float:
    return np.inf if loss is None else -round(loss, 2)
