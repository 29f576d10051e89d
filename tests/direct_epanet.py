"""A plain second opinion: EPyT's own build of EPANET 2.3, opened afresh for each run and read a value at a time."""

import ctypes
import os
from bisect import bisect_right
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

METRES_IN_A_UNIT = (0.3048 / 0.4333, 0.3048 / 0.4333 / 6.895, 1.0)  # psi, kPa and metres
CUBIC_METRES_A_SECOND = {0: 0.0283168, 1: 6.30902e-5, 5: 1e-3, 8: 1 / 3600}  # CFS, GPM, LPS and CMH


def direct_run(file, closed=(), hours=24):
    """By the second, each junction's (demand, deficit, pressure) in SI units. None if EPANET does not converge.

    It suits links that no rule acts on.
    """
    if (spec := find_spec("epyt")) is None or not (built := Path(spec.origin).parent / "libraries/glnx").is_dir():
        pytest.skip("needs EPyT on Linux")
    library, project = ctypes.CDLL(str(built / "libepanet2.so")), ctypes.c_void_p()
    library.EN_createproject(ctypes.byref(project))

    def call(name, *arguments, out=()):
        results = [kind() for kind in out]
        given = [ctypes.c_double(each) if isinstance(each, float) else each for each in arguments]
        code = getattr(library, f"EN_{name}")(project, *given, *map(ctypes.byref, results))
        assert code < 100, (name, code)
        return [each.value for each in results] if out else code

    whole, real, long = [ctypes.c_int], [ctypes.c_double], [ctypes.c_long]
    call("open", os.fsencode(file), os.fsencode(os.devnull), b"")
    try:
        links = [call("getlinkindex", name.encode(), out=whole)[0] for name in closed]
        for control in range(call("getcount", 5, out=whole)[0], 0, -1):
            if call("getcontrol", control, out=2 * whole + real + whole + real)[1] in links:
                call("deletecontrol", control)
        for link in links:
            if call("getlinktype", link, out=whole) == [0]:
                call("setlinktype", ctypes.byref(ctypes.c_int(link)), 1, 0)
            call("setlinkvalue", link, 4, 0.0)
        metres = METRES_IN_A_UNIT[int(call("getoption", 25, out=real)[0])]
        flow = CUBIC_METRES_A_SECOND.get(call("getflowunits", out=whole)[0], np.nan)
        call("setdemandmodel", 1, 0.0, 14 / metres, call("getdemandmodel", out=whole + 3 * real)[3])
        call("setoption", 0, max(500.0, call("getoption", 0, out=real)[0]))
        call("settimeparam", 0, ctypes.c_long(3600 * hours))
        junctions = range(1, call("getcount", 0, out=whole)[0] - call("getcount", 1, out=whole)[0] + 1)
        call("openH")
        call("initH", 0)
        steps, now, value = {}, ctypes.c_long(), ctypes.c_double()
        while True:
            if library.EN_runH(project, ctypes.byref(now)) in (1, 2, 110):
                return None
            row = [
                library.EN_getnodevalue(project, at, code, ctypes.byref(value)) or value.value
                for code in (32, 27, 11)
                for at in junctions
            ]
            steps[now.value] = np.reshape(row, (3, -1)) * [[flow], [flow], [metres]]
            if call("nextH", out=long) == [0]:
                return steps
    finally:
        call("closeH")
        call("deleteproject")


def direct_losses(usual, closed):
    """The worst step's share of demand lost, and each junction's loss in m³."""
    times = sorted({*usual, *closed})
    worst, volumes = 0.0, 0.0
    for time, until in zip(times, [*times[1:], times[-1]], strict=True):
        before, now = (run[list(run)[bisect_right(list(run), time) - 1]] for run in (usual, closed))
        lost = np.maximum(now[1] - before[1], 0)
        worst, volumes = max(worst, lost.sum() / (now[0].clip(0).sum() or 1)), volumes + lost * (until - time)
    return worst, volumes
