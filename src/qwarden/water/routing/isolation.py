"""Which places to isolate, in what order, and who else loses supply by it.

The paper closes every dangerous zone, and every leaking zone off the route. Taken literally that
can close most of a city. Here a dangerous place is always closed, but a closure for a mere leak is
held back if, with the closures ranked above it, it would cut off healthy customers, leave them short
of water or under the minimum pressure, or have an effect that the hydraulics cannot tell.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from qwarden.common.progress import Progress
from qwarden.water.hydraulics.closures import HydraulicCheck, SupplyOutcome, hydraulics_of
from qwarden.water.model.graph import reached
from qwarden.water.model.layout import Layout
from qwarden.water.model.names import some

_WORSE = 1.01  # times the loss that the dangerous places' closures cause a customer anyway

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
    would_cut_off: tuple[str, ...]  # healthy customers outside its segment, with the closures ranked above it
    valves: tuple[str, ...] | None = None
    hydraulics: HydraulicCheck | None = None  # of this closure alone
    cuts_off: tuple[str, ...] = ()  # if this one alone is closed, the rest of its valve segment included
    hydraulics_together: HydraulicCheck | None = None  # of this closure on top of the whole advice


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
    chosen, shut, for_leaks = concerns.dangerous.copy(), layout.shut_with(concerns.dangerous), nothing
    lost, unavoidable = dry(shut), check(shut) if shut.any() else None
    refusals: dict[int, tuple[str, tuple[str, ...]]] = {}
    for place in (place for place in ranked if not concerns.dangerous[place]):
        unit = layout.shut_with(mask(place))
        lost_in_trial = dry(shut | unit)
        stranded = named(lost_in_trial & healthy & ~lost & ~unit)
        if not (unit & ~shut).any():  # its segment is shut already
            chosen[place] = True
            continue
        why: str | None
        if (unit & needed).any():
            why = "the route needs it"
        elif stranded:
            why = f"closing it would cut off {some(stranded)}"
        else:
            harm = _harm(layout, check(shut | unit), unavoidable, spared=~lost & ~unit)
            if not harm and concerns.dangerous.any():  # nor may it hide behind a danger, which may be cleared first
                harm = _harm(layout, check(for_leaks | unit), None, spared=~lost & ~unit)
            why = harm and f"closing it{' with those ranked above' * bool(shut.any())} would {harm}"
        if why:
            refusals[place] = why, stranded
        else:
            chosen[place], shut, for_leaks, lost = True, shut | unit, for_leaks | unit, lost_in_trial

    cut_off = lost & ~chosen

    def held_back(place: int, why: str, stranded: tuple[str, ...]) -> HeldBack:
        unit = layout.shut_with(itself := mask(place))
        return HeldBack(
            names[place],
            concerns.reason(place),
            why,
            would_cut_off=stranded,
            valves=layout.valves_around(unit),
            hydraulics=check(unit),
            cuts_off=named(dry(unit) & ~itself),
            hydraulics_together=check(shut | unit),
        )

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
        held_back=tuple(held_back(place, *refusal) for place, refusal in refusals.items()),
        cut_off=named(cut_off),
        valves=layout.valves_around(shut),
        hydraulics=check(shut) if shut.any() else None,
    )


def _harm(
    layout: Layout, trial: HydraulicCheck | None, unavoidable: HydraulicCheck | None, spared: np.ndarray
) -> str | None:
    """What a set of closures does to the customers among `spared`, beyond what the dangerous places' closures do."""
    if trial is None:
        return None
    if trial.outcome is SupplyOutcome.UNKNOWN:
        return f"have an unknown effect ({trial.why_unknown})"
    anyway, find = (unavoidable and unavoidable.unmet_m3) or {}, layout.names.find
    low_anyway = (unavoidable and unavoidable.low_pressure) or {}
    customers = spared & layout.has_customers
    if low := [node for node in trial.low_pressure or () if customers[find(node)] and node not in low_anyway]:
        return f"leave {some(low)} under the minimum pressure"
    unmet = (trial.unmet_m3 or {}).items()
    if short := [node for node, m3 in unmet if spared[find(node)] and m3 > _WORSE * anyway.get(node, -1.0)]:
        return f"leave {some(short)} short of water"
    return None
