"""Which zones to isolate, in what order, and who else loses supply by it.

The paper closes every dangerous zone, and every leaking zone off the route. Taken literally that
can close most of a city. Here a dangerous zone is always closed, but a closure for a mere leak is
held back if, with the closures ranked above it, it would cut off a healthy zone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qwarden.water.graph import Graph, reached
from qwarden.water.names import Names, some


@dataclass(frozen=True)
class Concerns:
    """Each array has one entry per zone."""

    dangerous: np.ndarray
    open_leaks: np.ndarray
    recent_leaks: np.ndarray  # whose repair state is unknown
    cost: np.ndarray

    def reason(self, zone: int) -> str:
        still_open, recent = self.open_leaks[zone], self.recent_leaks[zone]
        parts = {
            "marked dangerous": self.dangerous[zone],
            f"{still_open} open leak{'s' * int(still_open > 1)}": still_open,
            f"{recent} recent break{'s' * int(recent > 1)}, repair state unknown": recent,
        }
        return "; ".join(words for words, applies in parts.items() if applies)


@dataclass(frozen=True)
class Isolation:
    """A zone to close. It loses its own supply, whoever else does."""

    zone: str
    reason: str
    cuts_off: tuple[str, ...]  # if this zone alone is closed
    cuts_off_together: tuple[str, ...]  # that the whole advice cuts off, and that this closure has a part in


@dataclass(frozen=True)
class HeldBack:
    """A leaking zone to repair while it stays in service."""

    zone: str
    reason: str
    why: str
    would_cut_off: tuple[str, ...]


@dataclass(frozen=True)
class Closures:
    isolate: tuple[Isolation, ...]
    held_back: tuple[HeldBack, ...]
    cut_off: tuple[str, ...]  # not closed themselves, yet without supply once all the advice is taken


def advise_closures(
    graph: Graph, names: Names, sources: Sequence[int], in_service: Sequence[int], concerns: Concerns
) -> Closures:
    """`in_service` is the route, or its ends where there is none."""
    nothing = np.zeros(graph.nodes, dtype=bool)
    supplied = reached(graph, sources, nothing)

    def stranded(closed: np.ndarray) -> np.ndarray:
        return supplied & ~closed & ~reached(graph, sources, closed)

    def named(mask: np.ndarray) -> tuple[str, ...]:
        return tuple(sorted(names.at(np.flatnonzero(mask))))

    healthy = ~concerns.dangerous & (concerns.open_leaks + concerns.recent_leaks == 0)
    keys = (concerns.cost, concerns.recent_leaks, concerns.open_leaks, concerns.dangerous.astype(int))
    ranked = [zone for zone in np.lexsort([-key for key in keys]).tolist() if not healthy[zone]]
    closed, held_back = concerns.dangerous.copy(), []
    lost = stranded(closed)
    for zone in (zone for zone in ranked if not concerns.dangerous[zone]):
        trial = closed | (np.arange(graph.nodes) == zone)
        lost_in_trial = stranded(trial)
        harmed = named(lost_in_trial & ~lost & healthy)
        if zone in in_service or harmed:
            why = "the route needs it" if zone in in_service else f"closing it would cut off {some(harmed)}"
            held_back.append(HeldBack(names[zone], concerns.reason(zone), why, harmed))
        else:
            closed, lost = trial, lost_in_trial

    def isolation(zone: int) -> Isolation:
        alone = stranded(np.arange(graph.nodes) == zone)
        # A stranded zone is this closure's concern if water could flow to it from here.
        downstream = reached(graph, [zone], ~lost & (np.arange(graph.nodes) != zone))
        return Isolation(names[zone], concerns.reason(zone), named(alone), named(lost & (downstream | alone)))

    return Closures(tuple(isolation(zone) for zone in ranked if closed[zone]), tuple(held_back), named(lost))
