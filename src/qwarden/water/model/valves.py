"""Isolation valves. Crews close valves and not pipes, so the unit of a closure is the segment between them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Valves:
    names: tuple[str, ...]
    sides: np.ndarray  # (valves, 2) the link and the node that each one parts
    segment: np.ndarray  # (places,)

    def segments_of(self, places: np.ndarray) -> np.ndarray:
        touched = np.zeros(len(places), dtype=bool)
        touched[self.segment[places]] = True
        return touched[self.segment]

    def around(self, shut: np.ndarray) -> tuple[str, ...]:
        on_the_edge = np.flatnonzero(shut[self.sides[:, 0]] != shut[self.sides[:, 1]])
        return tuple(sorted(self.names[valve] for valve in on_the_edge))
