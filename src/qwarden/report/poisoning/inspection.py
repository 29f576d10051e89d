"""The report of an inspection: the page, the policy, the flagged rows and the decisions."""

from dataclasses import astuple, fields
from pathlib import Path

import numpy as np

from qwarden.common.spreadsheet import csv_text
from qwarden.poisoning.jobs.inspecting import Inspection
from qwarden.poisoning.logs.decisions import Decision
from qwarden.report.folders import save_page, save_report
from qwarden.report.page import BLUE, RED, data_uri, drawing, render
from qwarden.report.poisoning.inspection_words import sections

_STRETCHES, _MARKS = 60, 400


@save_report.register
def _save(result: Inspection, folder: Path) -> Path:
    log, steps = result.steps, np.flatnonzero(result.flagged)
    flagged = ((log.row[step], *log.pair_names(log.pair[step]), log.reward[step]) for step in steps)
    files = {
        "policy.csv": csv_text(("state", "action"), result.policy.items()),
        "flagged.csv": csv_text(("row", "state", "action", "reward"), flagged),
        "decisions.csv": csv_text((each.name for each in fields(Decision)), map(astuple, result.decisions)),
    }
    page = render("poisoning/inspection.html", log=result.log, sections=sections(result), rewards=_rewards(result))
    return save_page(result, page, folder, job="inspect", files=files, inputs=result.files)


def _rewards(result: Inspection) -> str:
    log, count = result.steps, min(_STRETCHES, len(result.steps))
    stretch = np.arange(len(log)) * count // len(log)
    with drawing(height=4.4) as figure:
        each, mean = figure.subplots(2, sharex=True)
        for chosen, colour, label in ((~result.flagged, BLUE, "kept"), (result.flagged, RED, "flagged")):
            if (steps := np.flatnonzero(chosen)).size:
                steps = steps[:: len(steps) // _MARKS + 1]
                each.plot(log.row[steps], log.reward[steps], ".", color=colour, markersize=5, label=label)
        rows, rewards = (np.bincount(stretch, values) / np.bincount(stretch) for values in (log.row, log.reward))
        mean.plot(rows, rewards, color=BLUE)
        each.set(ylabel="reward")
        mean.set(ylabel="mean reward as logged", xlabel="row")
        figure.legend(loc="outside upper right", ncols=2)
        return data_uri(figure)
