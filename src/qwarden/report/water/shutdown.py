"""A shutdown as a folder: a sheet for the crew that prints on one page, and its valves and customers as CSV."""

from collections.abc import Sequence
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

from qwarden.common.spreadsheet import csv_text
from qwarden.report.folders import save_page, save_report
from qwarden.report.page import render
from qwarden.report.water import shutdown_words as words
from qwarden.report.water.network_maps import shutdown_map
from qwarden.water.jobs.isolating import Customer, Shutdown
from qwarden.water.jobs.network_parts import ValvePlace

_ROWS_ON_THE_SHEET = 14  # of valves and customers together
_LISTED_IN_A_ROW = 6


@save_report.register
def write_shutdown(result: Shutdown, folder: Path) -> Path:
    files = {
        "valves_to_close.csv": _table(ValvePlace, result.valve_places),
        "customers.csv": _table(Customer, result.customers),
    }
    return save_page(
        result, shutdown_page(result), folder, job="water isolate", files=files, inputs=result.network.files
    )


def shutdown_page(result: Shutdown) -> str:
    room = max(_ROWS_ON_THE_SHEET - len(result.valve_places), 0)
    return render(
        "water/shutdown.html",
        result=result,
        title=words.title(result),
        alarms=list(words.alarms(result)),
        closing=words.closing(result),
        effect=words.effect(result),
        whom_to_warn=words.whom_to_warn(result, room, _LISTED_IN_A_ROW * max(room, 4)),
        everyone=words.customer_rows(result.customers) if len(result.customers) > room else None,
        map=None if result.network.plane is None else shutdown_map(result),
    )


def _table(kind: Any, rows: Sequence[Any]) -> str:
    return csv_text([each.name for each in fields(kind)], map(astuple, rows))
