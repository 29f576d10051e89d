"""The advised closures in words, for a terminal."""

from collections.abc import Iterator

from qwarden.cli.water.words import LISTED
from qwarden.report.water.checks import check_words
from qwarden.water.jobs.planning import Plan
from qwarden.water.model.names import some
from qwarden.water.routing.isolation import HeldBack, Isolation


def closure_words(plan: Plan) -> Iterator[str]:
    """In a network every closure is given in full. Zones have no valves or hydraulics, and only the first few are."""
    layout = plan.city.layout
    most = len(layout.names) if layout.model else LISTED
    heading = "Isolate (schematic; each of these zones loses its own supply)" if layout.is_schematic else "Isolate"
    yield heading if plan.isolate else "No isolation is advised."
    for rank, step in enumerate(plan.isolate[:most], start=1):
        cuts_off = f"; cuts off {some(step.cuts_off)}" if step.cuts_off else ""
        yield f"  {rank:>2}. {step.zone}: {step.reason}{cuts_off}"
        if layout.model:
            yield from _valves_and_effect(step, "Close valves")
    if rest := plan.isolate[most:]:
        yield f"      Then {some(step.zone for step in rest)}."
    if plan.cut_off:
        yield f"  Together these also cut off {some(plan.cut_off, LISTED)}."
    if layout.model and len(plan.isolate) > 1:
        yield f"  All together: {check_words(plan.hydraulics)}"
    for held in plan.held_back[:most]:
        yield f"  Held back: {held.zone} ({held.reason}), as {held.why}."
        if layout.model:
            yield from _valves_and_effect(held, "Its valves")
            if plan.isolate and held.hydraulics_together:
                yield f"      With the advised closures: {check_words(held.hydraulics_together)}"
    if rest_held := plan.held_back[most:]:
        yield f"  Also held back: {some(held.zone for held in rest_held)}."


def _valves_and_effect(step: Isolation | HeldBack, lead: str) -> Iterator[str]:
    if step.valves is not None:
        yield f"      {lead}: {', '.join(step.valves) or 'none parts it from the rest'}."
    yield f"      {'Alone: ' * bool(step.hydraulics)}{check_words(step.hydraulics)}"
