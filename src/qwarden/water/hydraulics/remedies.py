"""Closed links whose opening would restore supply during a closure. None is named unless a run shows that it does."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from qwarden.water.hydraulics.closures import HydraulicCheck, Hydraulics
from qwarden.water.hydraulics.effects import Effect
from qwarden.water.model.network import Network

MOST_TRIED = 12
_WORTH_IT = 0.05  # the share of the loss outside the segment that an opening must make good


@dataclass(frozen=True)
class Remedy:
    open: tuple[str, ...]  # the links to hold open, or the pumps to run, all day
    restores: tuple[str, ...]  # the customers who no longer go short
    still_short: tuple[str, ...]  # outside the segment
    saves_m3: float  # in the day
    hydraulics: HydraulicCheck  # of the closure with these open


def find_remedies(network: Network, hydraulics: Hydraulics, shut: np.ndarray, effect: Effect) -> tuple[Remedy, ...]:
    """The best first. One that leaves any other customer short is no remedy."""
    closed, outside = network.links_at(shut), ~shut[network.junctions]
    harmed = effect.harmed[outside[effect.harmed]]
    at_stake = effect.harmed_m3[outside[effect.harmed]].sum()

    def tried(links: list[int]) -> Remedy | None:
        after = hydraulics.effect(closed, links)
        if isinstance(after, str) or not np.isin(after.harmed, effect.harmed).all():
            return None
        if (saved := effect.lost_m3 - after.lost_m3) <= _WORTH_IT * at_stake:
            return None
        is_short, junctions = np.isin(harmed, after.harmed), network.junctions.start + harmed
        restored, short = network.names.at(junctions[~is_short]), network.names.at(junctions[is_short])
        return Remedy(network.names.at(links), restored, short, saved, hydraulics.summary(after))

    links = _nearest_closed(network, closed, network.junctions.start + harmed) if len(harmed) else []
    remedies = [remedy for link in links if (remedy := tried([link]))]
    enough = max((remedy.saves_m3 for remedy in remedies), default=0.0) + _WORTH_IT * at_stake
    # A boundary is often shut at two valves in a row. So open all, and then close again those that are not needed.
    if len(links) > 1 and enough < at_stake and (best := tried(links)) and best.saves_m3 > enough:
        enough = max(enough, best.saves_m3 - _WORTH_IT * at_stake)
        for spare in links[::-1]:
            if (fewer := tried(rest := [link for link in links if link != spare])) and fewer.saves_m3 > enough:
                best, links = fewer, rest
        remedies.append(best)
    return tuple(sorted(remedies, key=lambda remedy: -remedy.saves_m3))


def _nearest_closed(network: Network, closed: np.ndarray, harmed: np.ndarray) -> list[int]:
    """The links that start closed, by the count of links between them and those who are harmed."""
    usable, places = network.ends[~closed], len(network.names)
    joins = csr_array((np.ones(len(usable)), usable.T), shape=(places, places))
    hops = dijkstra(joins, directed=False, indices=harmed, unweighted=True, min_only=True)[network.ends].min(axis=1)
    links = np.flatnonzero(network.starts_closed & ~closed & np.isfinite(hops))
    return links[np.argsort(hops[links], stable=True)][:MOST_TRIED].tolist()
