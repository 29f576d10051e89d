"""A pipe network as a layout. Its places are the pipes, then the pumps and valves, then the nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from qwarden.water.model.graph import Graph, PathFinder, directed, undirected
from qwarden.water.model.marks import Verdict
from qwarden.water.model.names import PlaceNames, some
from qwarden.water.model.pipes import LINK, Build, Pipes
from qwarden.water.model.valves import Valves


@dataclass(frozen=True, kw_only=True)
class Network(Pipes):
    as_built: Build
    kinds: np.ndarray  # (places,) "pipe", "pump", "valve", "junction", "tank" or "reservoir"
    ends: np.ndarray  # (links, 2) the places of each link's two nodes
    is_closed: np.ndarray  # (links,) to a route
    starts_closed: np.ndarray  # (links,) in the model
    supply_graph: Graph  # with the closed links that the model's controls can open
    demand: np.ndarray  # (places,) base demand in m³/s, negative where water enters
    valves: Valves | None
    files: tuple[Path, ...]  # that were read, the model first

    @property
    def build(self) -> Build:
        return self.as_built

    @cached_property
    def near(self) -> Graph:
        pipes = np.repeat(np.arange(self.sites), 2)
        touches = csr_array((np.ones(len(pipes)), (pipes, self.ends[: self.sites].ravel())))
        return undirected(self.sites, np.column_stack((touches @ touches.T).nonzero()))

    @cached_property
    def is_stop(self) -> np.ndarray:
        return np.arange(len(self.names)) >= len(self.ends)

    @property
    def has_customers(self) -> np.ndarray:
        return self.demand > 0

    @property
    def junctions(self) -> slice:
        return slice(len(self.ends), len(self.ends) + np.count_nonzero(self.kinds == "junction"))

    def mask(self, places: Sequence[int] | np.ndarray) -> np.ndarray:
        chosen = np.zeros(len(self.names), dtype=bool)
        chosen[np.asarray(places, dtype=int)] = True
        return chosen

    def nodes_in(self, places: np.ndarray) -> tuple[str, ...]:
        return tuple(sorted(self.names.at(np.flatnonzero(places & self.is_stop).tolist())))

    def links_in(self, places: np.ndarray) -> tuple[str, ...]:
        return self.names.at(np.flatnonzero(places & ~self.is_stop).tolist())

    def find_link(self, name: str) -> int:
        return self._link_ids.find(name.removeprefix(LINK))

    @cached_property
    def _link_ids(self) -> PlaceNames:
        return PlaceNames([name.removeprefix(LINK) for name in self.names[: len(self.ends)]], "pipe, pump or valve")

    @cached_property
    def feeds(self) -> list[int]:
        return np.flatnonzero(np.isin(self.kinds, ("reservoir", "tank")) | (self.demand < 0)).tolist()

    @property
    def usual_sources(self) -> tuple[str, ...]:
        return self.names.at([feed for feed in self.feeds if self.kinds[feed] == "reservoir"] or self.feeds)

    def place_kinds(self) -> list[str]:
        return self.kinds.tolist()

    def supply(self, sources: Sequence[int]) -> tuple[Graph, Sequence[int]]:
        return self.supply_graph, self.feeds

    @cached_property
    def supplied(self) -> np.ndarray:
        """(places,) Those that water can reach with nothing shut."""
        return self._reached(self.mask([]))

    def dry(self, shut: np.ndarray) -> np.ndarray:
        """(places,) Those that it no longer can, the shut ones among them."""
        return self.supplied & ~self._reached(shut)

    def _reached(self, shut: np.ndarray) -> np.ndarray:
        """By SciPy, since a burst should not wait for the graph's own kernel to compile."""
        graph = self.supply_graph
        moves = csr_array(
            (np.where(shut[graph.head], np.inf, 1.0), graph.head, graph.first), (graph.nodes, graph.nodes)
        )
        feeds = [feed for feed in self.feeds if not shut[feed]]
        return np.isfinite(dijkstra(moves, indices=feeds, min_only=True)) if feeds else self.mask([])

    def shut_with(self, closed: np.ndarray) -> np.ndarray:
        return self.valves.segments_of(closed) if self.valves else closed

    def valves_around(self, shut: np.ndarray) -> tuple[str, ...] | None:
        return self.valves.around(shut) if self.valves else None

    def links_at(self, places: np.ndarray) -> np.ndarray:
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
            "The model's controls can open them: they count as open if you choose to trust the controls."
        )


def link_graph(places: int, ends: np.ndarray, is_open: np.ndarray, one_way: np.ndarray) -> Graph:
    """Each open link lies between its nodes: start → link → end, and back again unless it is one-way."""
    links = np.arange(len(ends))
    forward = np.stack([np.column_stack([ends[:, 0], links]), np.column_stack([links, ends[:, 1]])], axis=1)
    return directed(places, np.concatenate([forward[is_open], forward[is_open & ~one_way, :, ::-1]]))
