"""`write_report`, for the result of any job."""

from dataclasses import is_dataclass
from importlib import import_module
from pathlib import Path

from qwarden.errors import InputError
from qwarden.report.folders import save_report

# Only the result's own wing is loaded, as the other may not be installed.
_REPORTS = {
    "qwarden.poisoning.jobs.agent_auditing": "qwarden.report.poisoning.agent_pages",
    "qwarden.poisoning.jobs.inspecting": "qwarden.report.poisoning.inspection",
    "qwarden.water.jobs.planning": "qwarden.report.water.plan",
    "qwarden.water.jobs.isolating": "qwarden.report.water.shutdown",
    "qwarden.water.jobs.criticality": "qwarden.report.water.criticality",
    "qwarden.water.jobs.renewing": "qwarden.report.water.renewal",
    "qwarden.poisoning": "qwarden.report.poisoning.pages",
    "qwarden.reproduction": "qwarden.report.reproduction",
}


def write_report(result: object, folder: str | Path) -> Path:
    """Write `report.html` into the folder, with the same result as JSON or tables, and return the page's path."""
    home = type(result).__module__
    if not (is_dataclass(result) and home.startswith("qwarden.")):
        raise InputError(f"A report is written from the result of a job, and not from a {type(result).__name__}.")
    for wing, reports in _REPORTS.items():
        if home.startswith(wing):
            import_module(reports)
    return save_report(result, Path(folder))
