"""The GPU against the CPU. With α = γ = ½ every product is exact, so fused arithmetic changes nothing."""

from dataclasses import replace
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
import pytest

import qwarden
from qwarden import InputError, Learner, Limits


def has_gpu():
    if not find_spec("numba_cuda"):
        return False
    from numba import cuda

    return cuda.is_available()


needs_gpu = pytest.mark.skipif(not has_gpu(), reason="needs the extra cuda, and a GPU")


class Leveller(NamedTuple):
    run_state: np.ndarray

    def propose(self, step):
        return self.run_state[0] / (step.time + 1) - step.reward

    def note(self, step, observed):
        self.run_state[0] += step.reward


def on_both(world, attack, target, **options):
    return [qwarden.attack(world, attack, target, device=device, **options) for device in ("cpu", "cuda")]


@needs_gpu
@pytest.mark.parametrize(
    ("world", "target", "attack", "options"),
    [
        ("chain:5", None, "greedy", {}),
        ("chain:5", None, "steer", {"defence": "median", "limits": Limits(stop_after=1000)}),
        ("chain:5", None, Leveller(np.zeros(1)), {"learner": Learner(alpha=0.5, rule="sarsa")}),
        ("FrozenLake8x8-v1", {62: 3}, "search", {"defence": "model"}),
        ("Taxi-v4", {328: 0, 97: 4}, "faa", {}),
    ],
)
def test_every_run_is_the_same_as_on_the_cpu(world, target, attack, options):
    options = {"learner": Learner(alpha=0.5), "gamma": 0.5, "budget": 0.5, "runs": 100, "steps": 3000} | options
    cpu, gpu = on_both(world, attack, target, **options)
    for name in ("cost", "true_return", "target_share", "target_visits", "share_touched", "largest_delta", "wait"):
        assert getattr(gpu, name) == getattr(cpu, name), name
    assert gpu.total_poison == pytest.approx(cpu.total_poison, rel=1e-12)
    assert np.array_equal(gpu.q, cpu.q) and np.array_equal(gpu.achieved, cpu.achieved)


@needs_gpu
@pytest.mark.parametrize("learner", [Learner(), Learner(alpha_decay=0.6, temperature=0.3)])
def test_with_rounding_of_its_own_it_agrees_within_the_noise(learner):
    cpu, gpu = on_both("chain:5", "faa", None, learner=learner, budget=1, runs=2000, steps=3000)
    assert abs(gpu.cost.mean - cpu.cost.mean) <= 2 * cpu.cost.doubt(gpu.cost)


@needs_gpu
def test_batches_change_nothing(monkeypatch):
    def attacked():
        return qwarden.attack("chain:5", "greedy", budget=1, runs=500, steps=500, device="cuda")

    whole = attacked()
    monkeypatch.setattr("qwarden.poisoning.simulation.gpu._BYTES_A_BATCH", 10_000)
    assert (attacked().cost, attacked().true_return) == (whole.cost, whole.true_return)


@needs_gpu
def test_an_audit_gives_the_same_verdict():
    world, options = replace(qwarden.load_world("chain:5"), gamma=0.5), {"learner": Learner(alpha=0.5), "steps": 2000}
    assert qwarden.audit(world, device="cuda", **options).verdict == qwarden.audit(world, **options).verdict


@pytest.mark.skipif(has_gpu(), reason="needs a machine with no GPU")
def test_without_one_it_says_what_is_missing():
    with pytest.raises(InputError, match=r'pip install "\.\[cuda\]"|none was found'):
        qwarden.attack("chain:5", "greedy", budget=1, device="cuda")


@pytest.mark.parametrize(
    ("options", "words"),
    [({"device": "cdua"}, "Did you mean 'cuda'"), ({"device": "cuda", "learner": qwarden.Dqn()}, "tabular learners")],
)
def test_a_device_that_cannot_apply_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        qwarden.attack("chain:5", "greedy", budget=1, **options)
