"""EPANET 2.3's toolkit, as epanet-plus builds it for Linux, macOS and Windows.

Its C functions are called through ctypes, and not through the package's own wrappers, which hold Python's lock while
EPANET solves. So projects on separate threads use separate cores.
"""

import ctypes
import os
import re
import sys
import weakref
from contextlib import suppress
from enum import IntEnum
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import numpy as np

from qwarden.errors import require_extra

# The toolkit's codes, from epanet2_enums.h.
Count = IntEnum("Count", {"NODES": 0, "TANKS": 1, "LINKS": 2, "CONTROLS": 5, "RULES": 6})
NodeType = IntEnum("NodeType", "JUNCTION RESERVOIR TANK", start=0)
LinkType = IntEnum("LinkType", "CHECK_VALVE PIPE PUMP PRV PSV PBV FCV TCV GPV PCV", start=0)
NodeValue = IntEnum("NodeValue", {"ELEVATION": 0, "HEAD": 10, "MIN_LEVEL": 20, "DEFICIT": 27, "FULL_DEMAND": 32})
LinkValue = IntEnum(
    "LinkValue",
    {"DIAMETER": 0, "LENGTH": 1, "FIRST_STATUS": 4, "FIRST_SETTING": 5, "FLOW": 8, "STATUS": 11, "SETTING": 12,
     "PATTERN": 15},
)  # fmt: skip
Switch = IntEnum("Switch", {"TRIALS": 0, "SPECIFIC_GRAVITY": 12, "EMITTER_BACKFLOW": 24, "PRESSURE_UNITS": 25})
CLOSED, OPEN, MISSING = 0, 1, -1e10

FOOT = 0.3048  # m
_FLOWS_IN_A_CFS = (1.0, 448.831, 0.64632, 0.5382, 1.9837, 28.317, 1699.0, 2.4466, 101.94, 2446.6, 0.028317)
_US_UNITS = 5  # the first so many of those
_LAST_WARNING = 100
_PROJECT_BYTES = 2**20  # about a hundred times what a project takes
_TEXT_BYTES = 256
_PARSING = Lock()  # EPANET's parser is not safe across threads


class ToolkitError(Exception):
    """EPANET's own message."""


@cache
def _library() -> ctypes.CDLL:
    require_extra("water", "epanet_plus")
    import_module("epanet_plus")  # which tells Windows where the libraries that it needs are
    return ctypes.CDLL(import_module("epanet").__file__)


class Project:
    """An open network, for one thread at a time. EPANET counts its nodes, links and controls from 1."""

    def __init__(self, source: bytes, report: Path | None = None) -> None:
        # All that EN_createproject adds to zeroed memory is the names of scratch files, which it reserves by
        # writing in the working directory. Nothing here needs them.
        self._library, self._handle = _library(), ctypes.create_string_buffer(_PROJECT_BYTES)
        self.close = weakref.finalize(self, _release, self._library, self._handle)
        self.close.atexit = False  # another thread may still be solving
        with TemporaryDirectory() as folder, _PARSING:
            (copy := Path(folder, "network.inp")).write_bytes(source)
            try:
                self.call("open", _path(copy), _path(report or os.devnull), b"")
            except ToolkitError:
                self.close()
                raise
            for setting in (b"STATUS NO", b"MESSAGES NO"):
                self.call("setreport", setting)
        units = self.integer("getflowunits")
        self.flow_unit = FOOT**3 / _FLOWS_IN_A_CFS[units]  # in m³/s
        self.length_unit = FOOT if units < _US_UNITS else 1.0  # in m
        self.diameter_unit = 25.4 if units < _US_UNITS else 1.0  # in mm
        self.nodes, self.links = self.integer("getcount", Count.NODES), self.integer("getcount", Count.LINKS)

    def call(self, function: str, *arguments: Any) -> None:
        """Call EN_`function`. Where it takes a double, the argument must be a float."""
        typed = [ctypes.c_double(each) if isinstance(each, float) else each for each in arguments]
        if (code := getattr(self._library, f"EN_{function}")(self._handle, *typed)) > _LAST_WARNING:
            self._library.EN_geterror(code, message := ctypes.create_string_buffer(_TEXT_BYTES), _TEXT_BYTES - 1)
            raise ToolkitError(message.value.decode())

    def get(self, function: str, *arguments: int, returns: str) -> list[Any]:
        """What a function writes to its last arguments: i for an int, l for a long, d for a double, s for an ID."""
        results = [_RESULTS[kind]() for kind in returns]
        self.call(function, *arguments, *map(ctypes.byref, results))
        return [result.value for result in results]

    def integer(self, function: str, *arguments: int) -> int:
        return self.get(function, *arguments, returns="i")[0]

    def number(self, function: str, *arguments: int) -> float:
        return self.get(function, *arguments, returns="d")[0]

    def node_values(self, value: NodeValue) -> np.ndarray:
        return self._values("getnodevalues", value, self.nodes)

    def link_values(self, value: LinkValue) -> np.ndarray:
        return self._values("getlinkvalues", value, self.links)

    def base_demands(self, junction: int) -> list[float]:
        parts = range(1, self.integer("getnumdemands", junction) + 1)
        return [self.number("getbasedemand", junction, part) * self.flow_unit for part in parts]

    def _values(self, function: str, value: int, count: int) -> np.ndarray:
        self.call(function, value, values := (ctypes.c_double * count)())
        return np.frombuffer(memoryview(values))


_RESULTS: dict[str, Any] = {
    "i": ctypes.c_int, "l": ctypes.c_long, "d": ctypes.c_double, "s": ctypes.c_char * _TEXT_BYTES,
}  # fmt: skip


def first_fault(source: bytes) -> str:
    """Why EPANET will not open or solve a network, with the line if there is one. Only its report says so."""
    with TemporaryDirectory() as folder:
        report = Path(folder, "report.txt")
        with suppress(ToolkitError):
            project = Project(source, report)
            try:
                project.call("openH")
            finally:
                project.close()
        lines = [b" ".join(line.split()) for line in report.read_bytes().splitlines()]
    at = next((at for at, line in enumerate(lines) if re.match(rb"(Input )?Error \d+", line)), None)
    if at is None:
        return "it gives no reason"
    cause, quoted = lines[at].decode(errors="replace").rstrip(":."), b"".join(lines[at + 1 : at + 2])
    numbers = (number for number, line in enumerate(source.splitlines(), 1) if b" ".join(line.split()) == quoted)
    if quoted and (number := next(numbers, None)):
        return f"{cause}, at line {number}: {quoted[:120].decode(errors='replace')!r}"
    return cause


def _release(library: ctypes.CDLL, handle: Any) -> None:
    library.EN_closeH(handle)
    library.EN_close(handle)


def _path(path: Path | str) -> bytes:
    """As C's fopen takes it."""
    return str(path).encode("mbcs") if sys.platform == "win32" else os.fsencode(path)
