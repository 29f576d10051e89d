"""A result as a folder of files. Each kind of result registers its own way; the rest get their figures as they are."""

from collections.abc import Iterable, Mapping
from functools import singledispatch
from pathlib import Path

from qwarden.common.outputs import write_folder
from qwarden.common.results import to_json, to_plain
from qwarden.report.page import render

FORMAT_VERSION = 1


@singledispatch
def save_report(result: object, folder: Path) -> Path:
    name = type(result).__name__
    return save_page(result, render("figures.html", name=name, figures=to_plain(result)), folder, job=name.lower())


def save_page(
    result: object, page: str, folder: Path, *, job: str, files: Mapping[str, str] = {}, inputs: Iterable[Path] = ()
) -> Path:
    """Write the page, the result as JSON, and any other `files`."""
    whole = {"report.html": page, "result.json": to_json({"format": FORMAT_VERSION} | to_plain(result)), **files}
    write_folder(folder, whole, job=job, inputs=inputs)
    return folder / "report.html"
