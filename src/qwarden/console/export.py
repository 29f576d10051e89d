"""What Export gives: the files of a plan, who made each standing mark, and the console's whole log."""

from dataclasses import astuple, fields
from io import BytesIO
from threading import Lock
from zipfile import ZIP_DEFLATED, ZipFile

from qwarden.common.spreadsheet import csv_text
from qwarden.console.answers import entry_json
from qwarden.report.water.closure_files import isolations_csv
from qwarden.report.water.plan import plan_files
from qwarden.water.operator.desk import Desk
from qwarden.water.operator.situation import StandingMark, View

_ONE_AT_A_TIME = Lock()  # Matplotlib's style is global, and a server has many threads
_LOG_COLUMNS = ("id", "at", "kind", "who", "place", "reason", "until", "time", "undoes", "undone_by")


def export(desk: Desk, view: View) -> tuple[str, bytes]:
    """The name of a zip file, and its bytes. A replay says what it is in that name, in a file, and atop the report."""
    plan, situation = desk.plan(view), desk.situation(view, wait=True)
    marks = (*situation.marks, *situation.stuck)
    log = (entry_json(entry, desk) for entry in desk.entries())
    made_by = {mark.place: f"{mark.who}, {mark.at:%Y-%m-%d %H:%M}" for mark in marks if mark.at}
    with _ONE_AT_A_TIME:
        texts = plan_files(plan, made_by)
    texts |= {
        "marks.csv": csv_text([each.name for each in fields(StandingMark)], map(astuple, marks)),
        "console_log.csv": csv_text(_LOG_COLUMNS, ([entry[column] for column in _LOG_COLUMNS] for entry in log)),
    }
    if situation.closures:
        texts["isolate.csv"] = isolations_csv(situation.closures, desk.city.layout)
    if view.window is not None:
        texts["THIS-IS-THE-PAST.txt"] = f"{plan.warnings[0]}\n"
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name, text in texts.items():
            archive.writestr(name, text)
    return "plan.zip" if view.window is None else f"PAST-plan-{plan.as_of}.zip", packed.getvalue()
