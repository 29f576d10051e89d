import json
import shutil

import numpy as np
import pytest
from released.keys import FILES, keys_of

import qwarden
from qwarden.common.cells import CellStore
from qwarden.common.results import to_plain
from qwarden.reproduction.lab import Measurement
from qwarden.studies.cell import rows_of
from qwarden.studies.sweeping import SavedCell

QUICK = {"runs": 4, "steps": 2000}
JOBS = {
    "audit": lambda out: qwarden.audit("chain:4", budget=0.5, **QUICK),
    "attack": lambda out: qwarden.attack(
        "chain:4", "steer", budget=1, defence="clip", limits=qwarden.Limits(stop_after=500), **QUICK
    ),
    "attack_dqn": lambda out: qwarden.attack_dqn("chain:4", "faa", budget=1, runs=2, steps=300),
    "reproduce": lambda out: qwarden.reproduce("thresholds", out=out, quick=True),
    "certify": lambda out: qwarden.certify("chain:4", budget=0.001),
    "defend": lambda out: qwarden.defend("chain:4", budget=1, defences=["clip"], **QUICK),
    "harden": lambda out: qwarden.harden("chain:4", budget=0.1, **QUICK),
    "teach": lambda out: qwarden.teach("chain:4", budget=1, **QUICK),
    "train": lambda out: qwarden.train("chain:4", "faa+td3", budget=1, updates=32),
}
SEEDED = ("cost", "no_attacker", "taught", "before", "static_budget")


def stored(path):
    return json.loads(path.read_text("utf-8"))


def is_within(old, new):
    """Whether each old figure is still there."""
    if isinstance(old, dict):
        return all(is_within(item, new[key]) for key, item in old.items())
    return new == (pytest.approx(old, rel=1e-6) if isinstance(old, float) else old)


@pytest.mark.parametrize("job", JOBS)
def test_every_result_has_a_report_that_keeps_its_keys_and_its_seeded_figures(job, tmp_path):
    page = qwarden.write_report(JOBS[job](tmp_path), tmp_path)
    old, new = stored(FILES / f"{job}.json"), stored(tmp_path / "result.json")
    assert keys_of(old) <= keys_of(new) and new["format"] == 1 and "<table>" in page.read_text("utf-8")
    if job != "attack_dqn":  # a network's last digits depend on the processor
        assert [key for key in SEEDED if key in old and not is_within(old[key], new[key])] == []


def test_a_world_opens_whole(tmp_path):
    qwarden.save_world(qwarden.load_world(FILES / "world.npz"), tmp_path / "again.npz")
    old, new = np.load(FILES / "world.npz"), np.load(tmp_path / "again.npz")
    assert old["gamma"] == 0.95 and all(np.array_equal(old[key], new[key]) for key in old)


def test_an_attacker_attacks_as_it_did(tmp_path):
    attacker = qwarden.load_attacker(FILES / "attacker.npz")
    assert qwarden.attack("chain:4", "faa+td3", budget=1, attacker=attacker, **QUICK).cost.mean == 13
    attacker.save(tmp_path / "again.npz")
    old, new = np.load(FILES / "attacker.npz"), np.load(tmp_path / "again.npz")
    assert all(np.array_equal(old[key], new[key]) for key in old)


def test_a_training_resumes_from_a_checkpoint(tmp_path):
    shutil.copy(FILES / "checkpoint.npz", tmp_path / "attacker.npz.resume")
    training = qwarden.train("chain:4", "faa+td3", budget=1, updates=64, out=tmp_path / "attacker.npz")
    assert (training.resumed_from, training.updates) == (32, 64)
    assert to_plain(training.checks[:2]) == stored(FILES / "train.json")["checks"]


@pytest.mark.parametrize(("folder", "kind"), [("study", SavedCell), ("reproduction", Measurement)])
def test_a_cell_opens_whole(folder, kind, tmp_path):
    path = min((FILES / folder / "cells").iterdir())
    CellStore(tmp_path, kind).save("again", CellStore(FILES / folder, kind).load(path.stem))
    assert stored(path).items() <= stored(tmp_path / "cells" / "again.json").items()


def test_a_study_gives_the_rows_that_it_gave(tmp_path):
    [path] = (FILES / "study" / "cells").iterdir()
    [old], result = rows_of("attack", stored(path)["result"]), qwarden.sweep(FILES / "study" / "study.toml", tmp_path)
    assert result.table[list(old)].to_dict("records") == [old]
    assert qwarden.write_report(result, tmp_path / "copy").read_bytes() == result.report.read_bytes()
