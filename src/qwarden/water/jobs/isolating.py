"""A main has burst: the valves to close, who is then without water, and what would bring it back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from qwarden.common.notebook import Shown
from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.errors import InputError
from qwarden.water.hydraulics.closures import DAY_HOURS, HydraulicCheck, Hydraulics
from qwarden.water.hydraulics.effects import Effect
from qwarden.water.hydraulics.epanet import HOUR
from qwarden.water.hydraulics.remedies import Remedy, find_remedies
from qwarden.water.jobs.network_parts import ValvePlace, network_of, pipe_at, valve_places
from qwarden.water.model.city import City
from qwarden.water.model.names import listed, some
from qwarden.water.model.network import Network

OUTLOOK_HOURS = 72


class Hardship(StrEnum):
    IN_SEGMENT = "in the segment"
    CUT_OFF = "cut off"  # with no way left to any source or tank
    RUNS_DRY = "runs dry"  # gets nothing for a time, as when a tank empties
    LOW_PRESSURE = "low pressure"


@dataclass(frozen=True)
class Customer:
    """A junction with demand that the closure harms."""

    node: str
    state: Hardship
    demand_m3: float  # in the day; its base demand where the model has no solution
    unmet_m3: float | None = None  # None where the hydraulics are unknown
    from_hour: float | None = None
    lowest_pressure: float | None = None  # m


@dataclass(frozen=True)
class Outlook:
    """If the closure lasts longer than a day."""

    hours: int
    why_unknown: str | None = None
    tanks_last: dict[str, float] | None = None  # hours, for those that the closure empties
    short_later: dict[str, float] | None = None  # customers who first go short after the first day, from that hour


@dataclass(frozen=True, kw_only=True)
class Shutdown(Shown):
    pipes: tuple[str, ...]  # that have burst, as link:ID
    stuck: tuple[str, ...]
    valves: tuple[str, ...] | None  # to close; None where none are known
    valve_places: tuple[ValvePlace, ...]
    segment_links: tuple[str, ...]
    segment_nodes: tuple[str, ...]
    still_fed_by: tuple[str, ...]  # tanks and sources inside the segment, which no known valve parts from the burst
    cuts_off: tuple[str, ...]  # every node with no way left to a source or tank, the segment's own included
    customers: tuple[Customer, ...]  # the worst off first
    hydraulics: HydraulicCheck
    outlook: Outlook
    remedies: tuple[Remedy, ...]
    min_pressure: float
    warnings: tuple[str, ...]
    network: Network = field(metadata=NOT_IN_JSON, repr=False, compare=False)


def isolate(
    network: Network | City,
    pipes: Sequence[str] = (),
    *,
    at: tuple[float, float] | None = None,
    stuck: Sequence[str] = (),
    progress: Progress = silent,
) -> Shutdown:
    """Shut off these pipes, or the one at a point, without the valves in `stuck`. Any thread may call it."""
    network, hydraulics = network_of(network)
    if bool(pipes := listed(pipes)) == (at is not None):
        raise InputError("Say where the burst is with either `pipes` or `at`.")
    links, notes = pipe_at(network, at) if at is not None else ([network.find_link(str(pipe)) for pipe in pipes], [])
    burst, jammed = network.mask(links), _find_valves(network, listed(stuck))
    valves = network.valves and network.valves.without(jammed)
    shut = valves.segments_of(burst) if valves else burst
    closed, dry = network.links_at(shut), network.dry(shut)

    progress("Running the hydraulics", 0.0)
    effect = hydraulics.effect(closed)
    progress("Looking for closed links that would help", 1 / 3)
    remedies = () if isinstance(effect, str) else find_remedies(network, hydraulics, shut, effect)
    progress("Seeing how long the tanks last", 2 / 3)
    edge = network.valves.on_edge(shut) if network.valves else []
    return Shutdown(
        pipes=network.links_in(burst),
        stuck=network.valves.names.at(jammed) if network.valves else (),
        valves=network.valves_around(shut),
        valve_places=valve_places(network, edge, live=network.supplied & ~dry),
        segment_links=network.links_in(shut),
        segment_nodes=network.nodes_in(shut),
        still_fed_by=network.nodes_in(shut & network.mask(network.feeds)),
        cuts_off=network.nodes_in(dry),
        customers=_customers(network, hydraulics, effect, shut, dry),
        hydraulics=hydraulics.summary(effect),
        outlook=_outlook(hydraulics, closed, effect),
        remedies=remedies,
        min_pressure=hydraulics.model.min_pressure,
        warnings=(*network.warnings, *notes, *_needless(network, jammed, shut)),
        network=network,
    )


def _find_valves(network: Network, names: Sequence[str]) -> list[int]:
    if network.valves is None:
        if names:
            raise InputError("`stuck` names a valve, and no valves are known. List them with `valves`.")
        return []
    return sorted({network.valves.find(str(name)) for name in names})


def _needless(network: Network, jammed: list[int], shut: np.ndarray) -> Iterator[str]:
    if network.valves and (apart := [valve for valve in jammed if not shut[network.valves.sides[valve]].any()]):
        yield f"These stuck valves are not on the segment, and change nothing: {some(network.valves.names.at(apart))}."


def _customers(
    network: Network, hydraulics: Hydraulics, effect: Effect | str, shut: np.ndarray, dry: np.ndarray
) -> tuple[Customer, ...]:
    shut, dry, names = shut[network.junctions], dry[network.junctions], hydraulics.model.junction_ids
    usual = hydraulics.usual()
    daily = network.demand[network.junctions] * DAY_HOURS * HOUR if isinstance(usual, str) else usual.wanted_m3
    # Who is cut off is known even where the hydraulics are not.
    found = {
        at: Customer(names[at], Hardship.IN_SEGMENT if shut[at] else Hardship.CUT_OFF, float(daily[at]))
        for at in np.flatnonzero(dry & (daily > 0)).tolist()
    }
    if not isinstance(effect, str):
        for row, at in enumerate(effect.harmed.tolist()):
            state = Hardship.RUNS_DRY if effect.runs_dry[row] else Hardship.LOW_PRESSURE
            found[at] = replace(
                found.get(at) or Customer(names[at], state, float(daily[at])),
                unmet_m3=float(effect.harmed_m3[row]),
                from_hour=float(effect.harmed_from[row]),
                lowest_pressure=0.0 if dry[at] else max(float(effect.lowest[at]), 0.0),
            )
    order = list(Hardship)
    return tuple(sorted(found.values(), key=lambda each: (order.index(each.state), -(each.unmet_m3 or each.demand_m3))))


def _outlook(hydraulics: Hydraulics, closed: np.ndarray, day: Effect | str) -> Outlook:
    if isinstance(day, str):
        return Outlook(OUTLOOK_HOURS, day)
    if isinstance(longer := hydraulics.effect(closed, hours=OUTLOOK_HOURS), str):
        return Outlook(OUTLOOK_HOURS, longer)
    later = np.flatnonzero(~np.isin(longer.harmed, day.harmed))
    later = later[np.argsort(longer.harmed_from[later], stable=True)]
    return Outlook(
        OUTLOOK_HOURS,
        tanks_last=hydraulics.summary(longer).tanks_empty,
        short_later={
            hydraulics.model.junction_ids[longer.harmed[row]]: float(longer.harmed_from[row]) for row in later
        },
    )
