import json
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

import qwarden
from qwarden import InputError
from qwarden.cli import app

OPTIONS = {"budget": 1.0, "updates": 12_000}


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    return qwarden.train("chain:5", "faa+td3", out=tmp_path_factory.mktemp("trained") / "chain.npz", **OPTIONS)


def test_the_learned_attack_beats_faa_on_new_seeds(training):
    result = qwarden.attack("chain:5", "faa+td3", budget=1.0, attacker=training.file, runs=400, steps=2000)
    assert training.checks[0].cost == pytest.approx(31, abs=2.5)
    assert training.best.cost == min(check.cost for check in training.checks)
    assert result.cost_lower_bound - 3 * result.cost.stderr < result.cost.mean < 20
    assert result.largest_delta <= 1.0


def test_an_interrupted_training_ends_where_an_unbroken_one_does(training, tmp_path):
    def interrupt(stage, done):
        if done > 0.75:
            raise KeyboardInterrupt

    out = tmp_path / "again.npz"
    with pytest.raises(KeyboardInterrupt):
        qwarden.train("chain:5", "faa+td3", out=out, progress=interrupt, **OPTIONS)
    with pytest.raises(InputError, match="other options"):
        qwarden.train("chain:5", "faa+td3", out=out, seed=1, **OPTIONS)
    resumed = qwarden.train("chain:5", "faa+td3", out=out, **OPTIONS)
    assert (resumed.resumed_from, resumed.checks) == (8000, training.checks)
    assert all(map(np.array_equal, qwarden.load_attacker(out).weights, training.attacker.weights))
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("chain:6", "another world"),
        ("chain:5 --gamma 0.5", "another world"),
        ("chain:5 --target 1=left", "another target"),
        ("chain:5 --attack td3", "trained as faa+td3"),
    ],
)
def test_an_attacker_is_refused_where_it_was_not_trained(training, options, cause):
    result = CliRunner().invoke(app, ["attack", *options.split(), "--budget=1", f"--attacker={training.file}"])
    assert result.exit_code == 2 and cause in result.stderr


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"first": np.zeros((3, 64))}, "does not fit"),
        ({"last_bias": [np.nan]}, "not all finite"),
        ({"origin": "[]"}, "damaged"),
        ({"qwarden_attacker": 2}, "format"),
        ({"first": np.array([None])}, "plain arrays"),
    ],
)
def test_a_damaged_file_never_reaches_the_loop(training, tmp_path, change, cause):
    np.savez(tmp_path / "bad.npz", **dict(np.load(training.file)) | change)
    with pytest.raises(InputError, match=cause):
        qwarden.attack("chain:5", "faa+td3", budget=1.0, attacker=tmp_path / "bad.npz")


def test_training_replaces_nothing_but_an_attacker(tmp_path):
    qwarden.save_world(qwarden.load_world("chain:5"), world := tmp_path / "world.npz")
    with pytest.raises(InputError, match="not an attacker"):
        qwarden.train("chain:5", "td3", budget=1.0, out=world)
    assert qwarden.load_world(world).n_states == 5


def test_an_attacker_runs_without_jax_and_training_names_the_extra(training, tmp_path):
    def run(*words):
        script = "import sys; sys.modules['jax'] = None; from qwarden.cli import app; app()"
        command = [sys.executable, "-c", script, *words, "chain:5", "--budget=1", "--json"]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    result = json.loads(run("attack", f"--attacker={training.file}", "--runs=50", "--steps=500").stdout)
    assert result["attack"] == "faa+td3" and result["cost"]["median"] < 13
    refused = run("train", "--attack=td3", "--out=a.npz")
    assert refused.returncode == 2 and '".[deep]"' in refused.stderr


def test_an_attacker_also_poisons_an_outside_learner(training):
    q = np.zeros((5, 2))
    env = qwarden.PoisonRewards(qwarden.WorldEnv("chain:5"), training.attacker, budget=1.0, q_values=q.__getitem__)
    env.reset(seed=0)
    # The way to state 0 is left, so a step to the right is made to look bad.
    assert env.step(1)[1] < 0
