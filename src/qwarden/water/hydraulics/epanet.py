"""One day of a network with some links held closed, on the EPANET 2.2 engine that WNTR ships.

WNTR writes the model out once. A closure then changes a few lines of that text, and the results are read
straight from EPANET's output file. So a run spends its time in the engine, where it holds no Python lock.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from wntr.network import WaterNetworkModel

HOUR, DAY = 3_600, 86_400
_TRIALS = 500
_UNBALANCED, _UNSTABLE = 1, 2  # EPANET's warnings
_SAVE_RESULTS = 1
_EPILOGUE_BYTES = 28
_KPA_IN_A_METRE = 9.80665


class UnsolvedError(Exception):
    """The run says nothing that can be relied on. The message is the reason."""


@dataclass(frozen=True)
class Day:
    """One row for each reporting time, in SI units."""

    hours: np.ndarray
    demand: np.ndarray  # (times, junctions) that was met
    pressure: np.ndarray  # (times, junctions)
    flow: np.ndarray  # (times, links)
    last_level: np.ndarray  # (tanks,) at the end of the day


class Engine:
    def __init__(self, model: "WaterNetworkModel", required_pressure: float) -> None:
        from wntr.epanet.util import FlowUnits, HydParam, to_si
        from wntr.network import write_inpfile

        hydraulic, time = model.options.hydraulic, model.options.time
        units = FlowUnits[hydraulic.inpfile_units]
        # WNTR takes every metric pressure for metres.
        unit = _KPA_IN_A_METRE if units.is_metric and str(hydraulic.inpfile_pressure_units).upper() == "KPA" else 1.0
        hydraulic.demand_model, hydraulic.minimum_pressure = "PDA", 0.0
        hydraulic.required_pressure = required_pressure * unit
        hydraulic.trials, hydraulic.hydraulics = max(hydraulic.trials, _TRIALS), None
        time.duration, time.report_start, time.statistic = DAY, 0, "NONE"
        time.report_timestep = self._step = min(time.report_timestep or HOUR, HOUR)
        model.options.quality.parameter, model.options.report.status = "NONE", "NO"
        model.options.report.report_filename = model.options.graphics.map_filename = None

        with TemporaryDirectory() as folder:
            write_inpfile(model, str(file := Path(folder, "model.inp")), units=hydraulic.inpfile_units)
            self._lines = list(_needed_lines(file.read_text(encoding="utf-8")))
        self._closing = _closing_edits(self._lines)
        self._junctions, self._nodes, self._links = model.num_junctions, model.num_nodes, model.num_links
        self._tanks = model.num_tanks
        self._flow_unit, self._pressure_unit = units.factor, to_si(units, 1.0, HydParam.Pressure) / unit

    def run(self, closed: Collection[str]) -> Day:
        lines = self._lines.copy()
        for link in closed:
            for number, line in self._closing[link]:
                lines[number] = line
        with TemporaryDirectory() as folder:
            inp, report, results, scratch = (Path(folder, f"run.{suffix}") for suffix in ("inp", "rpt", "out", "hyd"))
            # Unless it is given a scratch file, EPANET makes one in the working directory.
            ending = ["[STATUS]", *(f"{link} Closed" for link in closed), "[OPTIONS]", f'HYDRAULICS SAVE "{scratch}"']
            inp.write_text("\n".join([*lines, *ending, "[END]", ""]), encoding="utf-8")
            _solve(inp, report, results)
            return self._read(results)

    def _read(self, results: Path) -> Day:
        """Each time has demand, head, pressure and quality for the nodes, then flow and seven more for the links."""
        times, width = DAY // int(self._step) + 1, 4 * self._nodes + 8 * self._links
        start = results.stat().st_size - _EPILOGUE_BYTES - 4 * times * width
        values = np.fromfile(results, np.float32, times * width, offset=start).reshape(times, width)
        if not np.isfinite(values[:, : 3 * self._nodes]).all():
            raise UnsolvedError("EPANET's results are not finite")
        pressure = values[:, 2 * self._nodes : 3 * self._nodes] * self._pressure_unit
        return Day(
            hours=np.arange(times) * self._step / HOUR,
            demand=values[:, : self._junctions] * self._flow_unit,
            pressure=pressure[:, : self._junctions],
            last_level=pressure[-1, self._nodes - self._tanks :],
            flow=values[:, 4 * self._nodes :][:, : self._links] * self._flow_unit,
        )


def _solve(inp: Path, report: Path, results: Path) -> None:
    """Step by step, since a whole run reports only its last warning, and may carry on past a failure."""
    from wntr.epanet.exceptions import EpanetException
    from wntr.epanet.toolkit import ENepanet

    epanet = ENepanet(version=2.2)
    try:
        with ExitStack() as cleanup:
            cleanup.callback(epanet.ENclose)
            epanet.ENopen(*(os.fsencode(file).decode("latin-1") for file in (inp, report, results)))
            epanet.ENopenH()
            cleanup.callback(epanet.ENcloseH)
            epanet.ENinitH(_SAVE_RESULTS)
            while True:
                now = epanet.ENrunH()
                if epanet.errcode in (_UNBALANCED, _UNSTABLE):
                    raise UnsolvedError(f"the hydraulics did not converge at hour {now / HOUR:.1f}")
                if not epanet.ENnextH():
                    break
            if now < DAY:
                raise UnsolvedError(f"EPANET stopped at hour {now / HOUR:.1f}")
            epanet.ENcloseH()
            epanet.ENsaveH()
    except EpanetException as error:
        reported = report.read_text("utf-8", "replace").splitlines() if report.exists() else []
        first = next((line.strip() for line in reported if "Error" in line), str(error))
        raise UnsolvedError(f"EPANET reports {first.rstrip(':.')}") from None


def _needed_lines(text: str) -> Iterator[str]:
    section = ""
    for line in text.splitlines():
        section = line.strip() if line.startswith("[") else section
        if section not in ("[TITLE]", "[COORDINATES]", "[VERTICES]", "[LABELS]", "[BACKDROP]", "[TAGS]", "[END]"):
            yield line.partition(";")[0]


def _closing_edits(lines: list[str]) -> dict[str, list[tuple[int, str]]]:
    """For each link, the lines to replace so that it can be closed, and nothing opens it again."""
    edits, section, acting = defaultdict(list), "", False
    for number, line in enumerate(lines):
        if not (words := line.split()):
            continue
        if line.startswith("["):
            section = words[0]
        elif section == "[PIPES]" and words[-1] == "CV":  # a check valve takes no status
            edits[words[0]].append((number, " ".join(words[:-1])))
        elif section == "[PUMPS]" and "PATTERN" in words[3:]:  # a speed pattern restarts a pump
            at = words.index("PATTERN", 3)
            edits[words[0]].append((number, " ".join(words[:at] + words[at + 2 :])))
        elif section == "[CONTROLS]":
            edits[words[1]].append((number, ""))
        elif section == "[RULES]":  # a rule keeps its actions on other links
            acting = words[0] in ("THEN", "ELSE") or (acting and words[0] == "AND")
            if acting:
                edits[words[2]].append((number, " ".join([*words[:3], "STATUS IS CLOSED"])))
    return edits
