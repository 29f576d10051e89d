"""Large worlds, two cores against one, and growth at ten times the size. Each case is a process of its own.

python benchmarks/scale.py [large] [dense] [growth]
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir

import numpy as np
from common import best_times, verdict
from solver import slippery_grid

import qwarden
from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.mdp.target import require_target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.scoring import simulate

WRITE_WORLDS = "--write-worlds"


def dense_world(states, actions, outcomes, gamma):
    random, pairs = np.random.default_rng(0), states * actions
    state, action, _ = np.indices((states, actions, outcomes)).reshape(3, -1)
    after = np.argsort(random.random((pairs, states)), axis=1)[:, :outcomes].ravel()
    chance, reward = random.dirichlet(np.ones(outcomes), pairs).ravel(), random.random(pairs).repeat(outcomes)
    return qwarden.from_transitions(state, action, after, chance, reward, states=states, actions=actions, gamma=gamma)


def write_worlds():
    random = np.random.default_rng(0)
    state, action, _ = np.indices((100_000, 4, 3)).reshape(3, -1)
    columns = random.integers(100_000, size=len(state)), random.dirichlet(np.ones(3), 400_000).ravel()
    tangle = qwarden.from_transitions(
        state, action, *columns, random.normal(size=len(state)), states=100_000, actions=4, gamma=0.99, horizon=100
    )
    qwarden.save_world(tangle, "random.npz")
    qwarden.save_world(slippery_grid(317), "grid.npz")
    qwarden.save_world(slippery_grid(1000), "million.npz")


def measure(*arguments, status=0):
    """Seconds, and the peak of memory in GB."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, ending, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(ending) == status, arguments
    return time.perf_counter() - began, usage.ru_maxrss / 1e6


def command(line, status=0):
    return measure("-m", "qwarden", *line.split(), status=status)


def two_cores_over_one():
    mdp = qwarden.load_world("Taxi-v4")
    arena = Arena(mdp, require_target(mdp, {328: 0}), qwarden.Learner(alpha=0.9))
    attack = Attacker(arena).build("greedy", 3.0)
    seconds = best_times({n: lambda n=n: simulate(arena, attack, 3.0, Effort(runs=512, threads=n)) for n in (1, 2)}, 3)
    return seconds[1] / seconds[2]


def large():
    measure(__file__, WRITE_WORLDS)
    seconds, memory = measure("-c", "import qwarden as q; q.solve(q.load_world('million.npz'))")
    met = verdict(f"a million states load and solve: {seconds:.1f} s, {memory:.2f} GB", seconds <= 60 and memory <= 2)
    for world, targets in (("grid", "100170=0 --target 95000=3"), ("random", "5=0 --target 77=1")):
        seconds, memory = command(f"certify {world}.npz --target {targets} --budget 0.01")
        met &= verdict(f"100,000 states certified ({world}): {seconds:.1f} s, {memory:.2f} GB", seconds <= 60)
    seconds, _ = command("certify grid:100000", status=2)
    return verdict(f"a world past the limit is refused: {seconds:.1f} s", seconds <= 2) and met


def dense():
    met = True
    for job, shape, limit in (
        ("audit {} --out out", (716, 25, 85, 0.99), 60),
        ("audit {} --out out", (50, 4, 5, 0.999999), 30),
        ("certify {} --target 0=0", (20, 1000, 5, 0.9), 10),
    ):
        qwarden.save_world(dense_world(3, shape[1], 2, 0.9), "small.npz")
        command(job.format("small.npz") + " --steps 1000" * job.startswith("audit"))  # compiles
        qwarden.save_world(dense_world(*shape), "dense.npz")
        seconds, _ = command(job.format("dense.npz"))
        met &= verdict(f"{job.split()[0]} of (states, actions, outcomes, γ) {shape}: {seconds:.1f} s", seconds <= limit)
    return met


def growth():
    met, usual = True, command("audit grid:10 --target 1=0 --out out")
    print(f"audit of grid:10: {usual[0]:.1f} s, {usual[1]:.2f} GB")
    for what, line in (("states", "grid:32"), ("steps", "grid:10 --steps 1000000"), ("runs", "grid:10 --runs 640")):
        seconds, memory = command(f"audit {line} --target 1=0 --out out")
        claim = f"ten times the {what}: {seconds / usual[0]:.1f}× the time, {memory / usual[1]:.2f}× the memory"
        met &= verdict(claim, seconds <= 12 * usual[0] and memory <= 2 * usual[1])
    gain = two_cores_over_one()
    return verdict(f"1.8× on two cores: {gain:.2f}", gain >= 1.8) and met


def main():
    parts = {part.__name__: part for part in (large, dense, growth)}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        command("audit grid:5 --target 1=0 --runs 4 --steps 1000")  # compiles
        results = [parts[name]() for name in sys.argv[1:] or parts]
    return all(results)


if __name__ == "__main__":
    sys.exit(write_worlds() if WRITE_WORLDS in sys.argv else not main())
