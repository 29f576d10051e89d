"""A water plan as a folder: one self-contained page, and the same advice as JSON, CSV and GeoJSON."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from qwarden.report import water_files, water_plots
from qwarden.report.page import render
from qwarden.report.water_maps import NUMBERED, Atlas
from qwarden.results import to_json
from qwarden.water import Plan
from qwarden.water.breaks import RECENT_DAYS
from qwarden.water.names import some


def write_plan(plan: Plan, folder: str | PathLike[str], *, spare: Iterable[Path] = ()) -> Path:
    """Write every file and return the page. Neither the city's own files nor those in `spare` are ever replaced."""
    texts = {
        "report.html": plan_page(plan),
        "plan.json": to_json(plan),
        "forecast.csv": water_files.forecast_csv(plan),
        "route.csv": water_files.route_csv(plan),
        "isolate.csv": water_files.isolations_csv(plan),
        "dropped.csv": water_files.dropped_csv(plan),
    }
    if plan.city.zones.shapes is not None:
        texts |= {"plan.geojson": water_files.zones_geojson(plan), "route.geojson": water_files.route_geojson(plan)}
    water_files.write_all({Path(folder) / name: text for name, text in texts.items()}, [*plan.city.files, *spare])
    return Path(folder) / "report.html"


def plan_page(plan: Plan) -> str:
    atlas = None if plan.city.zones.shapes is None else Atlas(plan)
    return render(
        "water_plan.html",
        plan=plan,
        by_zone={row.zone: row for row in plan.forecast},
        forecast_map=atlas and atlas.forecast(),
        advice_map=atlas and atlas.advice(),
        zone_counts=water_plots.zone_counts(plan.history),
        q_change=water_plots.q_change(plan.history),
        operators_compared=water_plots.operators_compared(plan.comparison),
        numbered=NUMBERED,
        recent_days=RECENT_DAYS,
        some=some,
    )
