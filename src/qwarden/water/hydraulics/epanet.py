"""A run of the user's own network with some links held closed, under pressure-driven demand.

A project stays open from one run to the next, and a closure only sets its links' status for that run. A few closures
need the model itself changed, as when a control would open the link again. Those get a project of their own, so
nothing is ever put back, and no run depends on the one before.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from ctypes import byref, c_int, c_long
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from qwarden.water.model.epanet_model import EpanetModel
from qwarden.water.readers.toolkit import (
    CLOSED,
    FOOT,
    OPEN,
    LinkType,
    LinkValue,
    NodeValue,
    Project,
    Switch,
    ToolkitError,
    first_fault,
)

HOUR = 3_600
_TRIALS = 500
_DURATION, _PRESSURE_DRIVEN, _FRESH_FLOWS, _ITERATIONS = 0, 1, 10, 0  # the toolkit's codes
_PSI_IN_A_METRE = 0.4333 / FOOT
_FORCED = 10_000.0  # m of head. To EPANET a closed link is a very narrow one, and an inflow gets through at any cost
_REGULATING = (LinkType.PRV, LinkType.PSV, LinkType.PBV, LinkType.FCV)
_RESULTS = (NodeValue.HEAD, NodeValue.FULL_DEMAND, NodeValue.DEFICIT)


class UnsolvedError(Exception):
    """The run says nothing that can be relied on. The message is the reason."""


@dataclass(frozen=True)
class Steps:
    """A row for each hydraulic step, which holds until the next one. In SI units."""

    seconds: np.ndarray
    wanted: np.ndarray  # (steps, junctions) by customers: no emitter, leakage or inflow counts
    unmet: np.ndarray  # (steps, junctions)
    lowest: np.ndarray  # (junctions,) pressure in the whole run
    reserve: np.ndarray  # (steps, tanks) the depth above the minimum level

    def at(self, seconds: np.ndarray) -> np.ndarray:
        """The rows that hold at these times."""
        return np.maximum(self.seconds.searchsorted(seconds, side="right") - 1, 0)

    @property
    def wanted_m3(self) -> np.ndarray:
        """(junctions,) In the whole run."""
        return np.diff(self.seconds) @ self.wanted[:-1]


class Engine:
    """Safe to share between threads: each borrows an open project for its run."""

    def __init__(self, model: EpanetModel) -> None:
        self._model = model
        self._idle: SimpleQueue[Project] = SimpleQueue()
        with closing(Project(model.source)) as project:
            self._types = [project.integer("getlinktype", link + 1) for link in range(project.links)]
            self._inflows = _inflows(project, len(model.junction_ids))
            self._elevation = project.node_values(NodeValue.ELEVATION)
            self._tanks = model.node_index[len(model.node_index) - len(model.tank_ids) :]
            self._floor = (self._elevation + project.node_values(NodeValue.MIN_LEVEL))[self._tanks]

    def run(self, closed: Sequence[int], opened: Sequence[int], hours: int) -> Steps:
        """The links go by their places in the layout."""
        closed, opened = (self._model.link_index[list(links)].tolist() for links in (closed, opened))
        try:
            with self._project(self._changes(closed, opened)) as project:
                project.call("settimeparam", _DURATION, c_long(hours * HOUR))
                project.call("initH", _FRESH_FLOWS)
                for link in closed:
                    project.call("setlinkvalue", link + 1, LinkValue.STATUS, float(CLOSED))
                for link in opened:
                    self._open_link(project, link)
                return self._solve(project, [link for link in closed if link in self._model.actions], hours)
        except ToolkitError as error:
            raise UnsolvedError(f"EPANET reports {error}") from None

    def _changes(self, closed: list[int], opened: list[int]) -> list[tuple[Any, ...]]:
        """The toolkit calls that let these links be held as they are asked."""
        changes = [action.cancel for link in (*closed, *opened) for action in self._model.actions.get(link, ())]
        checks = (link for link in closed if self._types[link] == LinkType.CHECK_VALVE)  # which take no status
        changes += [("setlinktype", byref(c_int(link + 1)), LinkType.PIPE, 0) for link in checks]
        for (junction, parts), links in self._inflows.items():
            if links.issubset(closed):  # a well that is shut in must stop
                changes += [("setbasedemand", junction, part, 0.0) for part in parts]
        return changes

    @contextmanager
    def _project(self, changes: list[tuple[Any, ...]]) -> Iterator[Project]:
        if changes:
            with closing(self._prepare(changes)) as project:
                yield project
            return
        try:
            project = self._idle.get_nowait()
        except Empty:
            project = self._prepare([])
        yield project  # one whose run failed is not kept
        self._idle.put(project)

    def _prepare(self, changes: list[tuple[Any, ...]]) -> Project:
        project = Project(self._model.source)
        for change in changes:
            project.call(*change)
        required = self._model.min_pressure * _pressure_in_a_metre(project)
        exponent = project.get("getdemandmodel", returns="iddd")[-1]
        project.call("setdemandmodel", _PRESSURE_DRIVEN, 0.0, required, exponent)
        project.call("setoption", Switch.TRIALS, float(max(project.number("getoption", Switch.TRIALS), _TRIALS)))
        # Or a leak in a drained main would draw water in, and supply the customers below it.
        project.call("setoption", Switch.EMITTER_BACKFLOW, 0.0)
        try:
            project.call("openH")
        except ToolkitError:
            raise ToolkitError(first_fault(self._model.source)) from None
        return project

    def _open_link(self, project: Project, link: int) -> None:
        """A valve that regulates goes to its setting, and not wide open."""
        if self._types[link] in _REGULATING:
            setting = project.number("getlinkvalue", link + 1, LinkValue.FIRST_SETTING)
            project.call("setlinkvalue", link + 1, LinkValue.SETTING, max(setting, 0.0))
        else:
            project.call("setlinkvalue", link + 1, LinkValue.STATUS, float(OPEN))

    def _solve(self, project: Project, watched: list[int], hours: int) -> Steps:
        trials, seconds, rows = project.number("getoption", Switch.TRIALS), [], []
        while True:
            seconds += project.get("runH", returns="l")
            # EPANET's warning would not do: a later one of any kind takes its place.
            if project.number("getstatistic", _ITERATIONS) > trials:
                raise UnsolvedError(f"the hydraulics did not converge at hour {seconds[-1] / HOUR:.1f}")
            if any(project.number("getlinkvalue", link + 1, LinkValue.FLOW) for link in watched):
                raise UnsolvedError("a link that should be closed still carried water")
            rows.append([project.node_values(value) for value in _RESULTS])
            if not project.get("nextH", returns="l")[0]:
                break
        if seconds[-1] < hours * HOUR:
            raise UnsolvedError(f"EPANET stopped at hour {seconds[-1] / HOUR:.1f}")
        return self._steps(project, np.array(seconds), *np.array(rows).swapaxes(0, 1))

    def _steps(
        self, project: Project, seconds: np.ndarray, head: np.ndarray, demand: np.ndarray, deficit: np.ndarray
    ) -> Steps:
        junctions = np.s_[: len(self._model.junction_ids)]
        pressure, demand = (head - self._elevation)[:, junctions] * project.length_unit, demand[:, junctions]
        if not np.isfinite(head).all():
            raise UnsolvedError("EPANET's results are not finite")
        if len(trapped := np.nonzero((pressure > _FORCED) & (demand < 0))[1]):
            inflow = self._model.junction_ids[trapped[0]]
            raise UnsolvedError(f"the fixed inflow at {inflow} has nowhere to go, and is forced through a closed link")
        wanted = np.maximum(demand, 0)
        # At the minimum pressure demand is met in full, and any deficit is the solver's noise.
        unmet = np.where(pressure < self._model.min_pressure, np.minimum(deficit[:, junctions], wanted), 0.0)
        return Steps(
            seconds=seconds,
            wanted=wanted * project.flow_unit,
            unmet=unmet * project.flow_unit,
            lowest=pressure.min(axis=0),
            reserve=(head[:, self._tanks] - self._floor) * project.length_unit,
        )


def _inflows(project: Project, junctions: int) -> dict[tuple[int, tuple[int, ...]], set[int]]:
    """For each junction with negative demands, and the numbers of those, the links that meet there."""
    parts = {
        junction: negative
        for junction in range(1, junctions + 1)
        if (negative := tuple(part for part, base in enumerate(project.base_demands(junction), 1) if base < 0))
    }
    links: dict[int, set[int]] = {junction: set() for junction in parts}
    for link in range(project.links if parts else 0):
        for node in project.get("getlinknodes", link + 1, returns="ii"):
            links.get(node, set()).add(link)
    return {(junction, parts[junction]): links[junction] for junction in parts}


def _pressure_in_a_metre(project: Project) -> float:
    """A metre of head in the file's unit: psi, kPa, metres, bar or feet."""
    psi = _PSI_IN_A_METRE * project.number("getoption", Switch.SPECIFIC_GRAVITY)
    return (psi, 6.895 * psi, 1.0, 0.068948 * psi, 1 / FOOT)[int(project.number("getoption", Switch.PRESSURE_UNITS))]
