"""Isolation valves. Crews close valves and not pipes, so the unit of a closure is the segment between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from qwarden.water.model.names import PlaceNames
from qwarden.water.model.pipes import LINK

NO_VALVES = "No valves are known, so each link is taken to close on its own. The real valves may shut off far more."


class Valve(NamedTuple):
    name: str
    link: int
    node: int | None = None  # at the end where it sits; None where the link itself is the valve
    location: str = ""  # in the user's words


@dataclass(frozen=True)
class Valves:
    each: tuple[Valve, ...]
    ends: np.ndarray  # (links, 2) as in the network
    places: int

    @cached_property
    def names(self) -> PlaceNames:
        return PlaceNames([valve.name for valve in self.each], "valve")

    @cached_property
    def sides(self) -> np.ndarray:
        """(valves, 2) The two places that each one parts."""
        sides = [self.ends[valve.link] if valve.node is None else (valve.link, valve.node) for valve in self.each]
        return np.array(sides, dtype=int).reshape(-1, 2)

    @cached_property
    def bodies(self) -> np.ndarray:
        """The links that are valves. Each lies between segments, and is in neither."""
        return np.array([valve.link for valve in self.each if valve.node is None], dtype=int)

    @cached_property
    def segment(self) -> np.ndarray:
        """(places,) A number that those in one segment share."""
        joined = np.ones(self.ends.shape, dtype=bool)
        for valve in self.each:
            joined[valve.link] &= valve.node is not None and self.ends[valve.link] != valve.node
        joints = coo_array((joined[joined], (np.nonzero(joined)[0], self.ends[joined])), (self.places, self.places))
        return connected_components(joints, directed=False)[1]

    def find(self, name: str) -> int:
        """One that is a link of the model also goes by link:ID."""
        return self.names.find(name if name in self.names else name.removeprefix(LINK))

    def without(self, stuck: Sequence[int]) -> Self:
        """As if these were plain pipe. The rest keep their names."""
        kept = (valve._replace(name=self.names[at]) for at, valve in enumerate(self.each) if at not in stuck)
        return replace(self, each=tuple(kept))

    def segments_of(self, places: np.ndarray) -> np.ndarray:
        touched = np.zeros(self.places, dtype=bool)
        touched[self.segment[places]] = True
        # A valve cannot shut itself off: that takes the segments on both its sides.
        touched[self.segment[self.ends[self.bodies[places[self.bodies]]]]] = True
        return touched[self.segment]

    def on_edge(self, shut: np.ndarray) -> list[int]:
        """Those between what is shut and what is not, in order of name."""
        edge = np.flatnonzero(shut[self.sides[:, 0]] != shut[self.sides[:, 1]])
        return sorted(edge.tolist(), key=self.names.__getitem__)

    def around(self, shut: np.ndarray) -> tuple[str, ...]:
        return self.names.at(self.on_edge(shut))
