"""What the jobs need to know of the ground, be it a map of zones or a set of pipes.

Each is a graph of *places*, and a place is what has a cost and takes a mark. On a map every zone is a
place. In a network every node is one, and so is every link, which stands between its two nodes. Breaks
happen at the first places, the *sites*: all of the zones, or the pipes.

A job asks a layout what it has, and never what class it is. By default it has only its sites.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from qwarden.water.model.epanet_model import EpanetModel
from qwarden.water.model.graph import Graph
from qwarden.water.model.names import PlaceNames


@dataclass(frozen=True, kw_only=True)
class Layout:
    site: ClassVar[str]  # what a site is called
    astray: ClassVar[str]  # why a point belongs to none
    has_lengths: ClassVar[bool] = False  # its sites are pipes, and their size is their length
    can_route: ClassVar[bool] = True
    is_schematic: ClassVar[bool] = False  # its graph only stands in for the real pipes

    names: PlaceNames
    graph: Graph  # the moves that a route may make; it has no links where none are known
    size: np.ndarray  # (sites,) in m² or m, or all 1 where there is no map
    shapes: np.ndarray | None = None  # (places,) as they are exported
    plane: np.ndarray | None = None  # (places,) the same in metres, to measure and to draw
    model: EpanetModel | None = None  # without one, no closure is checked by hydraulics
    warnings: tuple[str, ...] = ()

    @property
    def sites(self) -> int:
        return len(self.size)

    @property
    def near(self) -> Graph:
        """Which sites are neighbours."""
        return self.graph

    @cached_property
    def weight(self) -> np.ndarray:
        """(places,) What each counts for before any break is seen, in its cost and in the forecast."""
        return np.ones(len(self.names))

    @cached_property
    def is_stop(self) -> np.ndarray:
        """(places,) Those that a route lists, and that can be its ends."""
        return np.ones(len(self.names), dtype=bool)

    @property
    def has_links(self) -> bool:
        """Whether a route runs along links, between its stops."""
        return not self.is_stop.all()

    @property
    def has_customers(self) -> np.ndarray:
        return self.is_stop

    @property
    def usual_sources(self) -> tuple[str, ...]:
        return ()

    def place_kinds(self) -> list[str]:
        return [self.site] * len(self.names)

    def find_site(self, name: str) -> int:
        return self.names.find(name)

    def supply(self, sources: Sequence[int]) -> tuple[Graph, Sequence[int]]:
        """The ways that water can take, and where it enters."""
        return self.graph, sources

    def shut_with(self, closed: np.ndarray) -> np.ndarray:
        """The places that go out of service when these are closed."""
        return closed

    def links_at(self, places: np.ndarray) -> np.ndarray:
        """(links,) Those that are among the places, or that end at one of them."""
        return places[~self.is_stop]

    def valves_around(self, shut: np.ndarray) -> tuple[str, ...] | None:
        """The valves to close, or None without a list of them."""
        return None

    def in_effect(self, verdicts: np.ndarray) -> np.ndarray:
        """The verdicts that a route obeys, once marks have reached all that they bear on."""
        return verdicts

    def stops(self, places: Sequence[int]) -> tuple[str, ...]:
        return self.names.at(place for place in places if self.is_stop[place])

    def links(self, places: Sequence[int]) -> tuple[str, ...]:
        return self.names.at(place for place in places if not self.is_stop[place])

    def why_apart(self, sources: Sequence[int], destination: int) -> str:
        """Why there would be no route even without any mark."""
        return f"Nothing joins a source to {self.names[destination]}."
