"""A renewal plan as a folder: a page, and its jobs and mains as CSV and GeoJSON."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from qwarden.common.spreadsheet import csv_text
from qwarden.report.folders import save_page, save_report
from qwarden.report.page import render
from qwarden.report.water import renewal_figures as figures
from qwarden.report.water import renewal_summary as summary
from qwarden.report.water.renewal_json import renewal_json
from qwarden.water.jobs.pipe_forecasts import mains_of
from qwarden.water.jobs.renewal_rows import RenewalJob
from qwarden.water.jobs.renewing import Renewal

_MOST_ROWS = 300
_JOB_COLUMNS = [each.name for each in fields(RenewalJob)]


def write_renewal(plan: Renewal, folder: str | PathLike[str]) -> Path:
    mains = mains_of(plan.city)
    files = {
        "jobs.csv": csv_text(_JOB_COLUMNS, _job_rows(plan)),
        "pipes.csv": csv_text(_pipe_columns(plan), _pipe_rows(plan)),
        "dropped.csv": csv_text(("file", "row", "reason"), _dropped(plan)),
    }
    shapes = mains.sketch.shapes if mains.sketch else mains.shapes
    if shapes is not None:
        drawn_as = mains.sketch.source if mains.sketch else "the mains"
        job_shapes = [_together(shapes[[mains.pipe_ids.find(pipe) for pipe in job.pipes]]) for job in plan.jobs]
        files["jobs.geojson"] = _geojson(
            job_shapes, [*_JOB_COLUMNS, "drawn_as"], ([*row, drawn_as] for row in _job_rows(plan))
        )
    if mains.shapes is not None:
        files["pipes.geojson"] = _geojson(mains.shapes[plan.sites], _pipe_columns(plan), _pipe_rows(plan))
    page = render(
        "water/renewal.html",
        plan=plan,
        summary=summary,
        sketch=mains.sketch,
        risk_map=figures.risk_map(plan),
        curve=figures.curve(plan) if plan.jobs else None,
        numbered=figures.NUMBERED,
        most_rows=_MOST_ROWS,
    )
    brief = replace(plan, pipes=())
    files["result.json"] = renewal_json(plan)
    return save_page(brief, page, Path(folder), job="water renew", files=files, inputs=plan.city.files)


save_report.register(Renewal, write_renewal)


def _job_rows(plan: Renewal) -> Iterator[list[Any]]:
    for job in plan.jobs:
        cells = (vars(job) | {"pipes": "; ".join(job.pipes)}).values()
        yield [round(cell, 3) if isinstance(cell, float) else cell for cell in cells]


def _pipe_columns(plan: Renewal) -> list[str]:
    spans = [f"{part}_{name}" for name in plan.outlook for part in ("expected", "low", "high")]
    built = ["id", "street", "segment", "length_m", "material", "diameter_mm", "laid", "breaks"]
    return [*built, "expected", "low", "high", "per_km", "consequence", "risk", "job", "reason", *spans]


def _pipe_rows(plan: Renewal) -> Iterator[list[Any]]:
    mains = mains_of(plan.city)
    build = mains.build[plan.sites]
    given = (mains.street[plan.sites], mains.segment[plan.sites], mains.size[plan.sites].round(2), build.material)
    sizes = ([round(value) if value > 0 else None for value in each.tolist()] for each in (build.diameter, build.laid))
    for pipe, *built in zip(plan.pipes, *(each.tolist() for each in given), *sizes, strict=True):
        spans = [cell for span in pipe.outlook.values() for cell in (round(span.expected, 6), span.low, span.high)]
        forecast = (round(pipe.expected, 6), pipe.low, pipe.high, round(pipe.per_km, 4))
        risk = (round(pipe.consequence, 4), round(pipe.risk, 6))
        yield [pipe.id, *built, pipe.breaks, *forecast, *risk, pipe.job, pipe.reason, *spans]


def _dropped(plan: Renewal) -> list[tuple[str, int, str]]:
    both = {"breaks": plan.records.dropped_rows, "mains": plan.mains.records.dropped_rows}
    return sorted((file, row, reason) for file, lost in both.items() for reason, rows in lost.items() for row in rows)


def _together(shapes: np.ndarray) -> shapely.Geometry | None:
    parts = list(dict.fromkeys(shapely.get_parts(shapes)))
    if not parts:
        return None
    return parts[0] if parts[0].geom_type == "Point" else shapely.multilinestrings(parts)


def _geojson(shapes: Sequence[Any] | np.ndarray, columns: list[str], rows: Iterable[list[Any]]) -> str:
    """Joined as text, since a city's lines would take gigabytes as Python's lists."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    features = (
        f'{{"type": "Feature", "properties": {encode(dict(zip(columns, row, strict=True)))}, '
        f'"geometry": {geometry or "null"}}}'
        for row, geometry in zip(rows, shapely.to_geojson(np.array(shapes, dtype=object)), strict=True)
    )
    return '{"type": "FeatureCollection", "features": [\n' + ",\n".join(features) + "\n]}\n"
