"""The advised closures as CSV."""

from typing import Any

from qwarden.common.spreadsheet import csv_text
from qwarden.water.hydraulics.closures import HydraulicCheck
from qwarden.water.jobs.planning import Plan
from qwarden.water.model.layout import Layout
from qwarden.water.routing.isolation import Closures, HeldBack, Isolation

_CHECK = ("hydraulics", "demand_lost", "day_lost_m3", "low_pressure")


def closure_files(plan: Plan) -> dict[str, str]:
    return {"isolate.csv": isolations_csv(plan, plan.city.layout)}


def isolations_csv(closures: Closures, layout: Layout) -> str:
    """No row is read without the combined effect: that of the whole advice, and for one held back, of it on top."""
    header = ["rank", "zone", "advice", "reason", "cuts_off", "cuts_off_together"]
    rows: list[list[Any]] = [
        [rank, step.zone, "isolate", step.reason, "; ".join(step.cuts_off), "; ".join(step.cuts_off_together)]
        for rank, step in enumerate(closures.isolate, start=1)
    ]
    rows += [
        [None, held.zone, f"held back: {held.why}", held.reason, "; ".join(held.cuts_off), None]
        for held in closures.held_back
    ]
    if layout.model:
        header += ["valves", *_CHECK, *(f"{name}_together" for name in _CHECK), "caveat"]
        steps: list[Isolation | HeldBack] = [*closures.isolate, *closures.held_back]
        for row, step in zip(rows, steps, strict=True):
            together = step.hydraulics_together if isinstance(step, HeldBack) else closures.hydraulics
            caveat = step.hydraulics and step.hydraulics.caveat
            row += ["; ".join(step.valves or ()), *_cells(step.hydraulics), *_cells(together), caveat]
    return csv_text(header, rows)


def _cells(check: HydraulicCheck | None) -> list[Any]:
    if check is None:
        return ["not checked", None, None, None]
    return [check.outcome, check.demand_lost, check.day_lost_m3, "; ".join(check.low_pressure or ())]
