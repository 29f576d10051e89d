import time
from contextlib import nullcontext

import numba
import numpy as np
import pytest

import qwarden
from qwarden.poisoning.simulation import compiling
from qwarden.poisoning.simulation.rows import top


@pytest.mark.parametrize(
    ("job", "options"),
    [
        ("audit", {"target": {1: 0}}),
        ("audit", {}),
        ("audit", {"target": {1: 0}, "defence": "median"}),
        ("defend", {"budget": 0.3, "defences": ["median", "harden"]}),
    ],
)
def test_a_job_foresees_every_loop_that_it_runs(job, options, monkeypatch):
    foreseen, run, compile_ = set(), set(), compiling._compile

    def ahead(calls, helpers):
        foreseen.update((function, compiling._signature(tuple(arguments))) for function, *arguments in calls)
        return nullcontext()

    monkeypatch.setattr("qwarden.poisoning.jobs.preparing.compiling_ahead", ahead)
    monkeypatch.setattr(compiling, "_compile", lambda *call: run.add(call[:2]) or compile_(*call))
    getattr(qwarden, job)("chain:5", runs=4, steps=2000, **options)
    loops = {call for call in run if call[0].__name__.startswith("advance")}
    assert len(loops) > 2 and loops <= foreseen


def test_a_helper_compiles_what_this_process_then_only_loads(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiling, "_UNDER_WAY", {})
    call = (top, np.array([[1.0, 3.0]], np.float32), 0)
    with compiling.compiling_ahead([call], helpers=1):
        while not any(future.running() or future.done() for future in compiling._UNDER_WAY.values()):
            time.sleep(0.01)
        with numba.core.event.install_recorder("numba:compile") as compiles:
            assert compiling.compiled(*call)(*call[1:]) == 3.0
    assert not compiles.buffer


def test_arrays_that_differ_only_in_layout_get_code_of_their_own():
    table = np.array([[1.0, 3.0, 2.0], [9.0, 0.0, 0.0]])
    for each in (table, np.asfortranarray(table), table[:, ::-1]):
        assert compiling.compiled(top, each, 0)(each, 0) == 3.0
