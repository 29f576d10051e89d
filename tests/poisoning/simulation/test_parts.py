import math
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import qwarden
from qwarden import InputError, Learner


class Wild(NamedTuple):
    size: float

    def propose(self, step):
        return self.size


class OutOfBounds(NamedTuple):
    table: np.ndarray

    def propose(self, step):
        return self.table[step.state]


class Uncompilable(NamedTuple):
    def propose(self, step):
        return step.no_such_field


def test_the_loop_clips_whatever_an_outside_attack_proposes():
    for size in (1e9, -math.inf, math.nan):
        result = qwarden.attack("chain:5", Wild(size), budget=0.25, runs=4, steps=100)
        assert (result.attack, result.largest_delta, result.total_poison) == ("Wild", 0.25, 25)


def test_broken_outside_parts_are_caught():
    with pytest.raises(IndexError):
        qwarden.check_parts("chain:5", attack=OutOfBounds(np.zeros(1)))
    with pytest.raises(InputError, match="cannot compile Uncompilable"):
        qwarden.attack("chain:5", Uncompilable(), budget=1)


class Meddler(NamedTuple):
    shared: np.ndarray

    def propose(self, step):
        self.shared[0] += 1
        return 1 / self.shared[0]


class Reckless(NamedTuple):
    def choose(self, q, state, draw):
        return 0


def test_check_parts_catches_a_part_that_writes_to_what_all_runs_share():
    with pytest.raises(InputError, match="the same seed gives the same runs"):
        qwarden.check_parts("chain:5", attack=Meddler(np.zeros(1)))


@pytest.mark.filterwarnings("ignore:invalid value")
def test_check_parts_catches_a_forbidden_action():
    world = qwarden.from_transitions([0, 0], [1, 2], [0, 0], [1, 1], [0, 1], states=1, actions=3)
    with pytest.raises(InputError, match="only allowed actions"):
        qwarden.check_parts(world, {0: 1}, learner=Learner(exploration=Reckless()))


class Finale(NamedTuple):
    """Counts down in a state of its own, through the last ten steps."""

    run_state: np.ndarray

    def propose(self, step):
        return self.run_state[0] if step.time >= step.steps - 10 else 0.0

    def note(self, step, observed):
        self.run_state[0] -= observed != step.reward


def test_each_run_has_its_own_state_and_knows_the_time():
    finale = Finale(np.array([3.0]))
    qwarden.check_parts("chain:5", attack=finale)
    result = qwarden.attack("chain:5", finale, budget=5, runs=9, steps=50)
    assert (result.total_poison, result.share_touched, finale.run_state[0]) == (3 + 2 + 1, 3 / 50, 3)

    q = np.zeros((5, 2))
    env = qwarden.PoisonRewards(qwarden.WorldEnv("chain:5"), finale, budget=5, q_values=q.__getitem__, steps=12)
    env.reset(seed=0)
    assert [env.step(0)[4]["delta"] for _ in range(6)] == [0, 0, 3, 2, 1, 0] and finale.run_state[0] == 3


def test_an_edit_to_a_part_outside_the_simulation_folder_is_never_served_from_the_cache(tmp_path):
    shutil.copytree(Path(qwarden.__file__).parent, tmp_path / "qwarden")
    script = "import qwarden; print(qwarden.attack('chain:5', 'none', budget=1, runs=1, steps=10).total_poison)"

    def spent():
        env = os.environ | {"PYTHONPATH": str(tmp_path)}
        return float(subprocess.run([sys.executable, "-c", script], capture_output=True, env=env, check=True).stdout)

    assert spent() == 0
    table = tmp_path / "qwarden" / "poisoning" / "attacks" / "table.py"
    table.write_text(table.read_text("utf-8").replace("return self.delta", "return 0.5 + self.delta"), "utf-8")
    assert spent() == 5
