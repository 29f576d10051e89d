"""The advised closures as CSV."""

from typing import Any

from qwarden.common.spreadsheet import csv_text
from qwarden.water.jobs.planning import Plan
from qwarden.water.routing.isolation import HeldBack, Isolation


def closure_files(plan: Plan) -> dict[str, str]:
    return {"isolate.csv": _isolations_csv(plan)}


def _isolations_csv(plan: Plan) -> str:
    header = ["rank", "zone", "advice", "reason", "cuts_off", "cuts_off_together"]
    rows: list[list[Any]] = [
        [rank, step.zone, "isolate", step.reason, "; ".join(step.cuts_off), "; ".join(step.cuts_off_together)]
        for rank, step in enumerate(plan.isolate, start=1)
    ]
    rows += [[None, held.zone, f"held back: {held.why}", held.reason, None, None] for held in plan.held_back]
    if plan.city.layout.model:
        header += ["valves", "hydraulics", "demand_lost", "day_lost_m3", "low_pressure"]
        steps: list[Isolation | HeldBack] = [*plan.isolate, *plan.held_back]
        rows = [[*row, *_checked(step)] for row, step in zip(rows, steps, strict=True)]
    return csv_text(header, rows)


def _checked(step: Isolation | HeldBack) -> list[Any]:
    valves, check = "; ".join(step.valves or ()), step.hydraulics
    if check is None:
        return [valves, "not checked", None, None, None]
    return [valves, check.outcome, check.demand_lost, check.day_lost_m3, "; ".join(check.low_pressure or ())]
