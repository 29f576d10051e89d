"""Which places to isolate, in what order, and who else loses supply by it.

The paper closes every dangerous zone, and every leaking zone off the route. Taken literally that
can close most of a city. Here a dangerous place is always closed, but a closure for a mere leak is
held back if, with the closures ranked above it, it would cut off healthy customers, or if its
hydraulics leave them under the minimum pressure.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from qwarden.common.progress import Progress
from qwarden.water.hydraulics.closures import HydraulicCheck, hydraulics_of
from qwarden.water.model.graph import reached
from qwarden.water.model.layout import Layout
from qwarden.water.model.names import some

Checker = Callable[[np.ndarray], HydraulicCheck | None]
"""From the places that are shut to their hydraulics; None where those have not been run."""


def unchecked(shut: np.ndarray) -> None:
    """For a layout with no hydraulic model, or where the runs are not wanted."""


def hydraulic_checker(layout: Layout, progress: Progress) -> Checker:
    """Runs the hydraulics of each closure that it is asked about."""
    if (hydraulics := hydraulics_of(layout)) is None:
        return unchecked

    def check(shut: np.ndarray) -> HydraulicCheck:
        progress(f"Checking the hydraulics of closure {hydraulics.runs + 1}", 0.0)
        return hydraulics.check(layout.links_at(shut))

    return check


@dataclass(frozen=True)
class Concerns:
    """Each array has one entry per place."""

    dangerous: np.ndarray
    open_leaks: np.ndarray
    recent_leaks: np.ndarray  # whose repair state is unknown
    cost: np.ndarray

    def reason(self, place: int) -> str:
        still_open, recent = self.open_leaks[place], self.recent_leaks[place]
        parts = {
            "marked dangerous": self.dangerous[place],
            f"{still_open} open leak{'s' * int(still_open > 1)}": still_open,
            f"{recent} recent break{'s' * int(recent > 1)}, repair state unknown": recent,
        }
        return "; ".join(words for words, applies in parts.items() if applies)

    def ranked(self) -> list[int]:
        """The places of any concern, the most urgent first."""
        places = np.flatnonzero(self.dangerous | (self.open_leaks + self.recent_leaks > 0))
        keys = (self.cost, self.recent_leaks, self.open_leaks, self.dangerous)
        return places[np.lexsort([-key[places].astype(float) for key in keys])].tolist()


@dataclass(frozen=True)
class Isolation:
    """A place to close. It loses its own supply, whoever else does."""

    zone: str
    reason: str
    cuts_off: tuple[str, ...]  # if this one alone is closed, the rest of its valve segment included
    cuts_off_together: tuple[str, ...]  # that the whole advice cuts off, and that this closure has a part in
    valves: tuple[str, ...] | None = None  # to close
    hydraulics: HydraulicCheck | None = None  # of this closure alone


@dataclass(frozen=True)
class HeldBack:
    """A leaking place to repair while it stays in service."""

    zone: str
    reason: str
    why: str
    would_cut_off: tuple[str, ...]
    valves: tuple[str, ...] | None = None
    hydraulics: HydraulicCheck | None = None  # where they are the reason


@dataclass(frozen=True, kw_only=True)
class Closures:
    isolate: tuple[Isolation, ...]  # the most urgent first
    held_back: tuple[HeldBack, ...]
    cut_off: tuple[str, ...]  # not named for closure, yet without supply once all the advice is taken
    valves: tuple[str, ...] | None  # to close for all of it
    hydraulics: HydraulicCheck | None  # of all of it


def advise_closures(
    layout: Layout, sources: Sequence[int], in_service: Sequence[int], concerns: Concerns, check: Checker = unchecked
) -> Closures:
    """`in_service` is the route, or its ends where there is none."""
    names, (graph, feeds) = layout.names, layout.supply(sources)
    nothing = np.zeros(graph.nodes, dtype=bool)
    supplied, ranked = reached(graph, feeds, nothing), concerns.ranked()

    def mask(*places: int) -> np.ndarray:
        chosen = nothing.copy()
        chosen[list(places)] = True
        return chosen

    def dry(shut: np.ndarray) -> np.ndarray:
        return supplied & ~reached(graph, feeds, shut)

    def named(places: np.ndarray) -> tuple[str, ...]:
        return tuple(sorted(names.at(np.flatnonzero(places & layout.is_stop).tolist())))

    healthy, needed = layout.has_customers & ~mask(*ranked), mask(*in_service)
    chosen, held_back = concerns.dangerous.copy(), []
    lost = dry(layout.shut_with(chosen))
    for place in (place for place in ranked if not concerns.dangerous[place]):
        unit = layout.shut_with(mask(place))
        lost_in_trial, others = dry(layout.shut_with(chosen) | unit), healthy & ~lost & ~unit
        harmed, hydraulics = named(lost_in_trial & others), None
        if (unit & needed).any():
            why = "the route needs it"
        elif harmed:
            why = f"closing it would cut off {some(harmed)}"
        elif (hydraulics := check(unit)) and (
            low := [n for n in hydraulics.low_pressure or () if others[names.find(n)]]
        ):
            why = f"closing it would leave {some(low)} under the minimum pressure"
        else:
            chosen[place], lost = True, lost_in_trial
            continue
        valves = layout.valves_around(unit)
        held_back.append(HeldBack(names[place], concerns.reason(place), why, harmed, valves, hydraulics))

    shut, cut_off = layout.shut_with(chosen), lost & ~chosen

    def isolation(place: int) -> Isolation:
        itself = mask(place)
        unit = layout.shut_with(itself)
        alone = dry(unit) & ~itself
        # A stranded place is this closure's concern if water could flow to it from here.
        downstream = reached(graph, np.flatnonzero(unit).tolist(), ~cut_off & ~unit)
        together = named(cut_off & (downstream | alone))
        return Isolation(
            names[place], concerns.reason(place), named(alone), together, layout.valves_around(unit), check(unit)
        )

    return Closures(
        isolate=tuple(isolation(place) for place in ranked if chosen[place]),
        held_back=tuple(held_back),
        cut_off=named(cut_off),
        valves=layout.valves_around(shut),
        hydraulics=check(shut) if shut.any() else None,
    )
