import json
import subprocess
import sys
from contextlib import ExitStack

import pandas as pd
import pytest
from gymnasium.envs.registration import EnvSpec, registry
from gymnasium.envs.toy_text import FrozenLakeEnv
from typer.testing import CliRunner

import qwarden
from qwarden import InputError
from qwarden.cli import app
from qwarden.studies.study import read_study
from qwarden.studies.sweeping import sweep

STUDY = """
world = ["chain:4", "chain:5"]
attack = ["greedy", "faa"]
budget = [0.5, 1]
seed = [0, 1]
runs = 8
steps = 2000
"""
WORLD = "state,action,next_state,probability,reward,terminal\n=a,good,end,1,{},1\n=a,bad,end,1,0,1\n"


def study(tmp_path, text):
    (tmp_path / "study.toml").write_text(text)
    return tmp_path / "study.toml"


def test_a_sweep_gives_one_tidy_table_of_what_the_jobs_give(tmp_path):
    result = sweep(study(tmp_path, STUDY), tmp_path / "out")
    assert (result.cells, result.computed, result.failed) == (16, 16, ())
    table = pd.read_parquet(result.parquet)
    row = table.query("world == 'chain:5' and attack == 'faa' and budget == 1 and seed == 1")
    assert row["cost_mean"].item() == qwarden.attack("chain:5", "faa", budget=1, runs=8, steps=2000, seed=1).cost.mean
    assert pd.read_csv(result.csv)["cost_mean"].tolist() == table["cost_mean"].tolist()
    assert result.report.read_text().count("<img") == 2


def test_a_rerun_does_only_what_is_missing_or_changed(tmp_path):
    first = sweep(study(tmp_path, STUDY), tmp_path)
    lost, damaged, *_ = (tmp_path / "cells").iterdir()
    lost.unlink()
    damaged.write_text('{"format": 1, "resu')
    again = sweep(study(tmp_path, STUDY), tmp_path)
    assert (again.computed, again.reused) == (2, 14) and again.table.equals(first.table)

    wider = sweep(study(tmp_path, STUDY.replace("[0.5, 1]", "[1.0, 2]")), tmp_path)
    assert (wider.computed, wider.reused) == (8, 8) and set(wider.table["budget"]) == {1, 2}
    assert sweep(study(tmp_path, STUDY + "epsilon = 0.2"), tmp_path).reused == 0


def test_a_changed_world_file_is_never_served_from_old_cells(tmp_path):
    path = study(tmp_path, 'job = "certify"\nworld = "w.csv"\ntarget = {"=a" = "bad"}')
    for reward in (1, 3):
        (tmp_path / "w.csv").write_text(WORLD.format(reward))
        result = sweep(path, tmp_path / "out")
        assert result.table["static_budget"].item() == pytest.approx(reward / 2)
    assert ",'=a=bad," in result.csv.read_text()


def test_one_failed_cell_is_reported_and_stops_no_other(tmp_path):
    path = study(tmp_path, STUDY.replace('"chain:4"', '"CartPole-v1"'))
    result = CliRunner().invoke(app, ["sweep", str(path), "--out", str(tmp_path), "--json"])
    summary = json.loads(result.stdout)
    assert (result.exit_code, summary["computed"], len(summary["failed"])) == (1, 8, 8)
    assert "continuous" in summary["failed"][0]["error"] and "continuous" in (tmp_path / "report.html").read_text()


def test_grids_of_different_jobs_share_one_table(tmp_path):
    text = """
        world = "chain:4"
        runs = 4
        steps = 500
        [[grid]]
        job = ["audit", "certify"]
        [[grid]]
        job = "train"
        attack = "faa+td3"
        budget = 1
        updates = 50
    """
    result = sweep(study(tmp_path, text), tmp_path)
    assert not result.failed and result.table["job"].value_counts().to_dict() == {"audit": 7, "certify": 1, "train": 1}
    assert len(list((tmp_path / "cells").glob("*.npz"))) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (STUDY + "bugdet = 1", "Did you mean 'budget'"),
        (STUDY + "gamma = 'high'", "must be a number"),
        (STUDY + "gamma = nan", "finite"),
        (STUDY + "gamma = []", "empty"),
        (STUDY + "updates = 5", "No job of this study takes"),
        (STUDY + "job = 'atack'", "Did you mean 'attack'"),
        (STUDY + "gamma = ", "not valid TOML"),
        (STUDY + "[grid]", "double brackets"),
        (STUDY + f"horizon = {list(range(1, 100))}\nq0 = {list(range(100))}", "the limit is"),
        ("world = 'chain:5'", "needs a setting for attack and budget"),
        ("job = 'audit'\nworld = 'absent.csv'", "no world file"),
    ],
)
def test_a_bad_study_is_refused_before_any_work(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_study(study(tmp_path, text))


def start_dask(stack, tmp_path, role, *arguments):
    """A scheduler or a worker on loopback, which is killed when the stack closes."""
    command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, "--host", "127.0.0.1"]
    command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True))
    stack.callback(process.kill)
    return process


def wait_for(process, words):
    return next(line for line in process.stderr if words in line)


def test_results_are_the_same_on_threads_and_on_a_cluster_that_loses_a_worker(tmp_path):
    path = study(tmp_path, STUDY.replace("2000", "400_000"))
    one, two = (sweep(path, tmp_path / f"threads{n}", threads=n).csv.read_bytes() for n in (1, 2))
    with ExitStack() as stack:
        address = wait_for(start_dask(stack, tmp_path, "scheduler", "--port", "0"), "Scheduler at:").split()[-1]
        workers = [start_dask(stack, tmp_path, "worker", address, "--no-nanny", "--nthreads", "1") for _ in range(2)]
        for worker in workers:
            wait_for(worker, "Registered to:")

        def kill_one_part_way(stage, done):
            if done >= 0.25:
                workers[0].kill()

        result = sweep(path, tmp_path / "cluster", scheduler=address, progress=kill_one_part_way)
        assert [worker.poll() is None for worker in workers] == [False, True]
    assert result.computed == 16 and one == two == result.csv.read_bytes()


def test_a_changed_environment_is_never_served_from_old_cells(tmp_path, monkeypatch):
    path = study(tmp_path, 'job = "certify"\nworld = "Pond-v0"')
    values = []
    for pond in ("SFG", "SFG", "SFFG"):
        spec = EnvSpec("Pond-v0", lambda pond=pond: FrozenLakeEnv(desc=[pond], is_slippery=False))
        monkeypatch.setitem(registry, spec.id, spec)
        result = sweep(path, tmp_path / "out")
        values.append((result.reused, round(result.table["start_value"].item(), 6)))
    assert values == [(0, 0.9), (1, 0.9), (0, 0.81)]


def test_a_world_called_results_is_spared_before_any_work(tmp_path):
    (tmp_path / "results.csv").write_text(WORLD.format(1))
    with pytest.raises(InputError, match="one of the input files"):
        sweep(study(tmp_path, 'job = "certify"\nworld = "results.csv"'), tmp_path)
    assert (tmp_path / "results.csv").read_text() == WORLD.format(1) and not (tmp_path / "cells").exists()
