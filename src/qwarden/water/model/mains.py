"""A utility's inventory of mains, as a layout."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import shapely

from qwarden.water.model.city import Records
from qwarden.water.model.graph import Graph, undirected
from qwarden.water.model.network import Network
from qwarden.water.model.pipes import Build, Pipes

NO_SHAPE = np.array(None)
_TOUCHING = 1.0  # m


@dataclass(frozen=True, kw_only=True)
class Inventory:
    """What became of the rows of the file of mains, and how they were read."""

    records: Records
    columns: dict[str, str]
    units: dict[str, str]  # of length and diameter, each with how it is known


@dataclass(frozen=True, kw_only=True)
class Sketch:
    """Roughly where each main is, for a map alone."""

    shapes: np.ndarray  # (pipes,) None where nothing is known
    in_degrees: bool  # or else in coordinates of no known system
    source: str  # what the shapes are, in words


@dataclass(frozen=True, kw_only=True)
class Mains(Pipes):
    can_route: ClassVar[bool] = False

    as_built: Build
    segment: np.ndarray  # (pipes,) the ID of its street segment, or blank
    street: np.ndarray  # (pipes,) its street's name, or blank
    consequence: np.ndarray | None  # (pipes,) from a column, NaN where that is blank
    inventory: Inventory
    street_label: np.ndarray | None = None  # (pipes,) the street that the log gives, to name a job but not to form one
    sketch: Sketch | None = None
    network: Network | None = None
    in_network: np.ndarray | None = None  # (pipes,) which of the network's pipes each is, or -1

    @property
    def build(self) -> Build:
        return self.as_built

    @property
    def has_joints(self) -> bool:
        return self.plane is not None or self.network is not None

    @cached_property
    def near(self) -> Graph:
        """Mains are neighbours where one ends on the other, or where the network joins them."""
        pairs = np.zeros((0, 2), dtype=int)
        if self.plane is not None:
            parts, owner = shapely.get_parts(self.plane, return_index=True)
            ends = np.concatenate([shapely.get_point(parts, 0), shapely.get_point(parts, -1)])
            end, line = shapely.STRtree(self.plane).query(ends, predicate="dwithin", distance=_TOUCHING)
            pairs = np.column_stack([np.tile(owner, 2)[end], line])
        if self.network and self.in_network is not None:
            main_of = np.full(self.network.sites + 1, -1)
            main_of[self.in_network] = np.arange(self.sites)
            joined = main_of[np.column_stack([self.network.near.tail, self.network.near.head])]
            pairs = np.vstack([pairs, joined[(joined >= 0).all(axis=1)]])
        return undirected(self.sites, pairs)
