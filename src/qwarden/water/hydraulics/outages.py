"""The outage of every segment of a network, and of every pair that one stuck valve would join, on all cores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from qwarden.common.parallel import Tick, in_parallel
from qwarden.common.progress import Progress
from qwarden.water.hydraulics.closures import Hydraulics, SupplyOutcome, outcome_of
from qwarden.water.model.network import Network

Places = tuple[int, ...]


@dataclass(frozen=True)
class Toll:
    """The little that is kept of a run, as there are many thousands."""

    outcome: SupplyOutcome
    why_unknown: str | None = None
    demand_lost: float | None = None
    day_lost_m3: float | None = None
    customers_short: int | None = None
    short: frozenset[int] = frozenset()  # of the watched junctions
    dry: frozenset[int] = frozenset()


def segments(network: Network) -> dict[int, Places]:
    """By number, in the order of their first places. With no valves, each link is one."""
    if (valves := network.valves) is None:
        return {link: (link,) for link in range(len(network.ends))}
    found: dict[int, list[int]] = {}
    for place in np.flatnonzero(~network.mask(valves.bodies)).tolist():
        found.setdefault(int(valves.segment[place]), []).append(place)
    return {number: tuple(places) for number, places in found.items()}


def tolls(
    network: Network,
    hydraulics: Hydraulics,
    closures: Iterable[Places],
    watched: Sequence[int],
    threads: int | None,
    progress: Progress,
) -> dict[Places, Toll]:
    """Many closures shut the same links, as a node does with and without a pipe at it. Those share one run."""
    links = {places: tuple(np.flatnonzero(network.links_at(network.mask(places))).tolist()) for places in closures}
    distinct, of_interest = list(dict.fromkeys(links.values())), frozenset(watched)

    def run(closed: Places, tick: Tick) -> Toll:
        effect = hydraulics.effect(network.mask(closed)[: len(network.ends)])
        tick(1.0)
        if isinstance(effect, str):
            return Toll(SupplyOutcome.UNKNOWN, effect)
        short, dry = (
            of_interest.intersection(each.tolist()) for each in (effect.harmed, effect.harmed[effect.runs_dry])
        )
        return Toll(outcome_of(effect), None, effect.demand_lost, effect.lost_m3, len(effect.harmed), short, dry)

    stage = f"Running {len(distinct):,} closures"
    progress(stage, 0.0)
    hydraulics.usual()  # once, before the threads all want it
    found = dict(zip(distinct, in_parallel(run, distinct, threads, lambda done: progress(stage, done)), strict=True))
    return {places: found[closed] for places, closed in links.items()}
