"""The advised closures in words, for a terminal."""

from collections.abc import Iterator

from qwarden.cli.water.words import LISTED
from qwarden.report.water.checks import check_words
from qwarden.water.jobs.planning import Plan
from qwarden.water.model.names import some


def closure_words(plan: Plan) -> Iterator[str]:
    layout = plan.city.layout
    heading = "Isolate (schematic; each of these zones loses its own supply)" if layout.is_schematic else "Isolate"
    yield heading if plan.isolate else "No isolation is advised."
    for rank, step in enumerate(plan.isolate[:LISTED], start=1):
        yield f"  {rank:>2}. {step.zone}: {step.reason}" + (
            f"; cuts off {some(step.cuts_off)}" if step.cuts_off else ""
        )
        if step.valves is not None:
            yield f"      Close valves: {some(step.valves, LISTED) or 'none parts it from the rest'}."
        if layout.model:
            yield f"      {check_words(step.hydraulics)}"
    if rest := plan.isolate[LISTED:]:
        yield f"      Then {some(step.zone for step in rest)}."
    if plan.cut_off:
        yield f"  Together these also cut off {some(plan.cut_off, LISTED)}."
    if layout.model and len(plan.isolate) > 1:
        yield f"  All together: {check_words(plan.hydraulics)}"
    for held in plan.held_back[:LISTED]:
        yield f"  Held back: {held.zone} ({held.reason}), as {held.why}."
    if rest_held := plan.held_back[LISTED:]:
        yield f"  Also held back: {some(held.zone for held in rest_held)}."
