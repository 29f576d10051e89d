"""A network's critical segments as a folder: a page with a map, and every segment and valve as CSV."""

from pathlib import Path

from qwarden.common.spreadsheet import csv_text
from qwarden.report.folders import save_page, save_report
from qwarden.report.page import render
from qwarden.report.water import criticality_words as words
from qwarden.report.water.network_maps import criticality_map
from qwarden.water.jobs.criticality import Criticality

_NUMBERED, _ROWS, _LINKS = 15, 30, 200


@save_report.register
def write_criticality(result: Criticality, folder: Path) -> Path:
    page = render(
        "water/criticality.html",
        result=result,
        summary=words.summary(result),
        segments=[words.segment_table(result, _ROWS)],
        valves=words.valve_blocks(result, _ROWS),
        customers={risk.node: words.customer_blocks(risk, result.caveat, _LINKS) for risk in result.customers},
        map=None if result.network.plane is None else criticality_map(result, words.worst_segments(result, _NUMBERED)),
    )
    return save_page(result, page, folder, job="water critical", files=_tables(result), inputs=result.files)


def _tables(result: Criticality) -> dict[str, str]:
    segments = [
        {key: "; ".join(value) if isinstance(value, tuple) else value for key, value in vars(each).items()}
        | {"caveat": result.caveat}
        for each in result.segments
    ]
    breaks = [
        {"customer": risk.node, "link": link, "effect": effect}
        for risk in result.customers
        for effect, links in (("cut off", risk.cut_off_by), ("short", risk.short_by), ("unknown", risk.unknown))
        for link in links
    ]
    failures = [vars(each) for each in result.valves or ()]
    tables = {"segments.csv": segments, "valve_failures.csv": failures, "customer_breaks.csv": breaks}
    return {name: csv_text(rows[0], (row.values() for row in rows)) for name, rows in tables.items() if rows}
