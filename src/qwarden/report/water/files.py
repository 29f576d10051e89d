"""A plan as CSV for Excel, and as GeoJSON for QGIS."""

import json
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

import shapely

from qwarden.common.spreadsheet import csv_text
from qwarden.water.jobs.planning import ForecastAlone, Plan
from qwarden.water.model.pipes import LINK


def forecast_csv(plan: Plan | ForecastAlone) -> str:
    rows = _site_rows(plan)
    return csv_text(list(rows[0]), (row.values() for row in rows))


def route_csv(plan: Plan) -> str:
    if not plan.city.layout.has_links:
        return csv_text(("step", "zone"), enumerate(plan.route or (), start=1))
    steps = zip_longest(plan.route or (), plan.route_links or ())
    return csv_text(("step", "node", "next_link"), ((number, *step) for number, step in enumerate(steps, start=1)))


def dropped_csv(plan: Plan | ForecastAlone) -> str:
    dropped = sorted((row, reason) for reason, rows in plan.records.dropped_rows.items() for row in rows)
    return csv_text(("row", "reason"), dropped)


def sites_geojson(plan: Plan | ForecastAlone) -> str:
    return _geojson((_shape(plan, row["zone"]), row) for row in _site_rows(plan))


def route_geojson(plan: Plan) -> str:
    """The route's links, or a line through its zones."""
    if not plan.route:
        return _geojson([])
    if plan.route_links:
        steps = enumerate(plan.route_links, start=1)
        return _geojson((_shape(plan, link), {"step": step, "link": link.removeprefix(LINK)}) for step, link in steps)
    stops = shapely.point_on_surface([_shape(plan, zone) for zone in plan.route])
    line = shapely.LineString(stops) if len(stops) > 1 else stops[0]
    return _geojson(
        [(line, {"from": plan.route[0], "to": plan.destination, "cost": plan.route_cost, "schematic": True})]
    )


def _shape(plan: Plan | ForecastAlone, zone: str) -> shapely.Geometry:
    assert plan.city.layout.shapes is not None
    return plan.city.layout.shapes[plan.city.layout.names.find(zone)]


def _site_rows(plan: Plan | ForecastAlone) -> list[dict[str, Any]]:
    marks = dict.fromkeys(plan.safe, "safe") | dict.fromkeys(plan.dangerous, "dangerous")
    steps = {zone: step for step, zone in enumerate(plan.route_links or plan.route or (), start=1)}
    ranks = {step.zone: rank for rank, step in enumerate(plan.isolate or (), start=1)}
    layout, on_pipes = plan.city.layout, plan.city.layout.has_lengths
    cut_off = {} if plan.cut_off is None else dict.fromkeys(layout.names, False) | dict.fromkeys(plan.cut_off, True)
    return [
        {
            "zone": row.zone,
            "expected": round(row.expected, 6 if on_pipes else 4),
            "low": row.low,
            "high": row.high,
            "next_year": row.next_year and round(row.next_year.expected, 5 if on_pipes else 2),
            "next_year_low": row.next_year and row.next_year.low,
            "next_year_high": row.next_year and row.next_year.high,
            "breaks": row.breaks,
            "open_leaks": row.open_leaks,
            "recent_leaks": row.recent_leaks,
            "mark": marks.get(row.zone),
            "route_step": steps.get(row.zone),
            "isolate_rank": ranks.get(row.zone),
            **({"link": row.zone.removeprefix(LINK)} if on_pipes else {"cut_off": cut_off.get(row.zone)}),
            "as_of": plan.as_of.isoformat(),
        }
        for row in plan.forecast
    ]


def _geojson(features: Iterable[tuple[shapely.Geometry, dict[str, Any]]]) -> str:
    pairs = list(features)
    geometries = shapely.to_geojson(shapely.orient_polygons([shape for shape, _ in pairs])) if pairs else []
    listed = [
        {
            "type": "Feature",
            "properties": properties,
            "geometry": json.loads(geometry or "null"),
        }
        for geometry, (_, properties) in zip(geometries, pairs, strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": listed}, ensure_ascii=False, allow_nan=False)
