"""A result as a folder of files. Each kind of result registers its own way; the rest get their figures as they are."""

from functools import singledispatch
from pathlib import Path

from qwarden.common.outputs import write_text
from qwarden.common.results import to_json, to_plain
from qwarden.report.page import render

FORMAT_VERSION = 1


@singledispatch
def save_report(result: object, folder: Path) -> Path:
    return save_page(result, render("figures.html", name=type(result).__name__, figures=to_plain(result)), folder)


def save_page(result: object, page: str, folder: Path) -> Path:
    write_text(folder / "result.json", to_json({"format": FORMAT_VERSION} | to_plain(result)))
    return write_text(folder / "report.html", page)
