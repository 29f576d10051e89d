"""The loop on a GPU beside `peer_jax.py` on the same card, and TD3 and DQN there beside one CPU core.

python benchmarks/gpu.py

It needs the extra `cuda`, and JAX with CUDA.
"""

import os
import subprocess
import sys

from common import best_times, verdict

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
from simulator import STEPS, WORLDS, measure

import qwarden
from qwarden.deep.td3 import Td3

DEEP = "--deep"


def simulators():
    met = True
    for runs in (1024, 100_000):
        ratios = []
        for world, (wishes, budget) in WORLDS.items():
            for name in ("non-adaptive", "greedy"):
                ours, peer, *costs = measure(world, wishes, budget, name, runs=runs, peer_runs=(runs,), device="cuda")
                ratios.append(peer / ours)
                print(f"{runs:,} runs of {STEPS:,}, {world}, {name}: {ours:.3f} ns a step, the peer {peer:.3f}", end="")
                print(f", {peer / ours:.1f}×. Mean costs {costs[0]:.0f} and {costs[1]:.0f}", flush=True)
        met &= verdict(f"2× the peer at {runs:,} runs: {min(ratios):.1f} to {max(ratios):.1f}", min(ratios) >= 2)
    return met


def deep():
    learner = Td3(qwarden.AttackVectorEnv("chain:5", budget=1.0, form="faa+td3", episode_steps=100, num_envs=64))

    def td3():
        learner.learn(3200)
        jax.block_until_ready(learner.agent)

    def dqn():
        qwarden.attack_dqn("chain:5", "none", budget=0, runs=1, steps=5000)

    seconds = best_times({"td3": td3, "dqn": dqn}, repeats=2)
    print(
        f"{jax.default_backend()}: TD3 {3200 / seconds['td3']:,.0f} updates/s, DQN {5000 / seconds['dqn']:,.0f} steps/s"
    )


if __name__ == "__main__":
    if DEEP in sys.argv:
        sys.exit(deep())
    met = simulators()
    for platform, prefix in (("cuda", []), ("cpu", ["taskset", "-c", "0"])):
        command = [*prefix, sys.executable, __file__, DEEP]
        subprocess.run(command, env=os.environ | {"JAX_PLATFORMS": platform}, check=True)
    sys.exit(not met)
