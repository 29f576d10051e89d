"""A pipe network as a layout. Its places are the pipes, then the pumps and valves, then the nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from pyproj import CRS
from scipy.sparse import csr_array

from qwarden.water.hydraulics.closures import Hydraulics
from qwarden.water.model.graph import Graph, PathFinder, directed, undirected
from qwarden.water.model.layout import Layout
from qwarden.water.model.marks import Verdict
from qwarden.water.model.names import Names, some
from qwarden.water.model.plane import Plane
from qwarden.water.model.valves import Valves

LINK = "link:"


@dataclass(frozen=True, kw_only=True)
class Network(Layout):
    site: ClassVar[str] = "pipe"
    astray: ClassVar[str] = "not near a pipe"

    kinds: np.ndarray  # (places,) "pipe", "pump", "valve", "junction", "tank" or "reservoir"
    ends: np.ndarray  # (links, 2) the places of each link's two nodes
    is_closed: np.ndarray  # (links,) to a route
    supply_graph: Graph  # with the closed links that the model's controls can open
    demand: np.ndarray  # (places,) base demand in m³/s, negative where water enters
    projection: Plane | None
    snap_metres: float
    valves: Valves | None
    hydraulics: Hydraulics

    @property
    def crs(self) -> CRS | None:
        return self.projection.crs if self.projection else None

    @cached_property
    def pipe_ids(self) -> Names:
        return Names([name.removeprefix(LINK) for name in self.names[: self.sites]], "pipe")

    @cached_property
    def near(self) -> Graph:
        pipes = np.repeat(np.arange(self.sites), 2)
        touches = csr_array((np.ones(len(pipes)), (pipes, self.ends[: self.sites].ravel())))
        return undirected(self.sites, np.column_stack((touches @ touches.T).nonzero()))

    @cached_property
    def weight(self) -> np.ndarray:
        """A pipe counts by its length, a pump or valve as a pipe of the mean length, and a node for nothing."""
        weight = (~self.is_stop).astype(float)
        weight[: self.sites] = self.size / self.size.mean()
        return weight

    @cached_property
    def is_stop(self) -> np.ndarray:
        return np.arange(len(self.names)) >= len(self.ends)

    @property
    def has_customers(self) -> np.ndarray:
        return self.demand > 0

    @cached_property
    def feeds(self) -> list[int]:
        return np.flatnonzero(np.isin(self.kinds, ("reservoir", "tank")) | (self.demand < 0)).tolist()

    @property
    def usual_sources(self) -> tuple[str, ...]:
        return self.names.at([feed for feed in self.feeds if self.kinds[feed] == "reservoir"] or self.feeds)

    def find_site(self, name: str) -> int:
        return self.pipe_ids.find(name.removeprefix(LINK))

    def supply(self, sources: Sequence[int]) -> tuple[Graph, Sequence[int]]:
        return self.supply_graph, self.feeds

    def shut_with(self, closed: np.ndarray) -> np.ndarray:
        return self.valves.segments_of(closed) if self.valves else closed

    def valves_around(self, shut: np.ndarray) -> tuple[str, ...] | None:
        return self.valves.around(shut) if self.valves else None

    def links_at(self, places: np.ndarray) -> np.ndarray:
        """(links,) Those that are among the places, or that end at one of them."""
        return places[: len(self.ends)] | places[self.ends[:, 0]] | places[self.ends[:, 1]]

    def in_effect(self, verdicts: np.ndarray) -> np.ndarray:
        """A node costs nothing, so calling it safe vouches for its links. A danger shuts its whole valve segment."""
        spread = verdicts.copy()
        spread[np.flatnonzero(self.links_at(verdicts == Verdict.SAFE))] = Verdict.SAFE
        spread[self.shut_with(verdicts == Verdict.DANGEROUS)] = Verdict.DANGEROUS
        return spread

    def why_apart(self, sources: Sequence[int], destination: int) -> str:
        graph, name = self.supply_graph, self.names[destination]
        closed = np.append(self.is_closed, np.zeros(graph.nodes - len(self.ends), dtype=bool))
        way = PathFinder(graph, destination).cheapest(1.0 + graph.nodes * closed[graph.head], sources)
        if way is None:
            return f"No chain of open links, taken in the directions that they allow, joins a source to {name}."
        needed = self.names.at(place for place in graph.head[way] if closed[place])
        return (
            f"The way to {name} needs links that start closed, such as {some(needed)}. "
            "The model's controls can open them: give --trust-controls to count them as open."
        )


def link_graph(places: int, ends: np.ndarray, is_open: np.ndarray, one_way: np.ndarray) -> Graph:
    """Each open link lies between its nodes: start → link → end, and back again unless it is one-way."""
    links = np.arange(len(ends))
    forward = np.stack([np.column_stack([ends[:, 0], links]), np.column_stack([links, ends[:, 1]])], axis=1)
    return directed(places, np.concatenate([forward[is_open], forward[is_open & ~one_way, :, ::-1]]))
