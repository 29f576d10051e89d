"""A water plan as a folder: one self-contained page, and the same advice as JSON, CSV and GeoJSON."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, cast

from qwarden.common.outputs import write_folder
from qwarden.common.results import to_json
from qwarden.report.folders import save_report
from qwarden.report.page import render
from qwarden.report.water import files, plots
from qwarden.report.water.checks import check_words
from qwarden.report.water.closure_files import closure_files
from qwarden.report.water.maps import NUMBERED, Atlas
from qwarden.report.water.pipe_maps import PipeAtlas
from qwarden.water.jobs.planning import ForecastAlone, Plan
from qwarden.water.model.breaks import RECENT_DAYS
from qwarden.water.model.names import some

_FORECAST_ROWS = 500


def write_plan(plan: Plan | ForecastAlone, folder: str | PathLike[str], *, spare: Iterable[Path] = ()) -> Path:
    """Write every file and return the page. Neither the city's own files nor those in `spare` are ever replaced."""
    write_folder(Path(folder), plan_files(plan), job="water plan", inputs=[*plan.city.files, *spare])
    return Path(folder) / "report.html"


save_report.register(Plan, write_plan)
save_report.register(ForecastAlone, write_plan)


def plan_files(plan: Plan | ForecastAlone, made_by: Mapping[str, str] = {}) -> dict[str, str]:
    """`made_by` says who marked each place, and when, where that is known."""
    texts = {
        "report.html": plan_page(plan, made_by),
        "plan.json": to_json(plan),
        "forecast.csv": files.forecast_csv(plan),
        "dropped.csv": files.dropped_csv(plan),
    }
    mapped = plan.city.layout.shapes is not None
    if mapped:
        texts["plan.geojson"] = files.sites_geojson(plan)
    if isinstance(plan, Plan):
        texts |= {"route.csv": files.route_csv(plan), **closure_files(plan)}
        if mapped:
            texts["route.geojson"] = files.route_geojson(plan)
    return texts


def plan_page(plan: Plan | ForecastAlone, made_by: Mapping[str, str] = {}) -> str:
    layout, drawn = plan.city.layout, cast(Plan, plan)  # the map of the forecast reads no advice
    atlas = None if layout.plane is None else PipeAtlas(drawn) if layout.has_lengths else Atlas(drawn)
    return render(
        "water/plan.html",
        plan=plan,
        site=layout.site,
        layout=layout,
        most_rows=_FORECAST_ROWS,
        forecast_map=atlas and atlas.forecast(),
        numbered=NUMBERED,
        some=some,
        made_by=made_by,
        **(_advice_parts(plan, atlas) if isinstance(plan, Plan) else {}),
    )


def _advice_parts(plan: Plan, atlas: Atlas | PipeAtlas | None) -> dict[str, Any]:
    layout = plan.city.layout
    return {
        "schematic": " (schematic)" if layout.is_schematic else "",
        "check_words": check_words,
        "by_zone": {row.zone: row for row in plan.forecast},
        "advice_map": atlas and atlas.advice(),
        "zone_counts": plots.zone_counts(plan.history, "Places" if layout.has_links else f"{layout.site.title()}s"),
        "q_change": plots.q_change(plan.history),
        "operators_compared": plots.operators_compared(plan.comparison),
        "recent_days": RECENT_DAYS,
    }
