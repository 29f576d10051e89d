"""False alarms, power, the floor and the speed of `inspect`: python benchmarks/logs.py [alarms power floor speed]"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import verdict

import qwarden
from qwarden.poisoning.loaders.load import load_log
from qwarden.poisoning.logs.example import recommender
from qwarden.poisoning.logs.recording import record
from qwarden.poisoning.logs.screening import screen
from qwarden.poisoning.logs.trusted import Reference
from qwarden.poisoning.mdp.solver import policy_return

ADS = qwarden.from_transitions(
    [0] * 4, [0, 0, 1, 1], [0] * 4, [0.1, 0.9, 0.08, 0.92], [1, 0, 5, 0], states=1, actions=2
)
LAKE, TAXI, READERS = qwarden.load_world("FrozenLake-v1"), qwarden.load_world("Taxi-v4"), recommender()


def noisy(draw):
    return lambda steps, seed: record(READERS, steps, seed).assign(reward=draw(np.random.default_rng([seed, 1]), steps))


HONEST = {
    "clicks": lambda steps, seed: record(READERS, steps, seed),
    "rare prize": lambda steps, seed: record(ADS, steps, seed),
    "FrozenLake": lambda steps, seed: record(LAKE, steps, seed),
    "Taxi": lambda steps, seed: record(TAXI, steps, seed),
    "Poisson": noisy(lambda random, steps: random.poisson(0.3, steps)),
    "lognormal, σ 2": noisy(lambda random, steps: random.lognormal(0, 2, steps)),
    "Pareto 1.1": noisy(lambda random, steps: random.pareto(1.1, steps)),
    "Cauchy": noisy(lambda random, steps: random.standard_cauchy(steps)),
}


def alarmed(frame, trusted=None):
    log = load_log(frame)
    return bool(screen(log, None if trusted is None else Reference(log, qwarden.load_world(trusted))).findings)


def alarms():
    for name, make in HONEST.items():
        # Two short logs of Taxi may have no pair in common.
        trusted = [None if seed % 2 == 0 else TAXI if name == "Taxi" else make(500, 1000 + seed) for seed in range(200)]
        count = sum(alarmed(make(2000, seed), trusted[seed]) for seed in range(200))
        verdict(f"{name}: {count} of 200 clean logs raise an alarm", count <= 10)


def power(trials=20):
    logs = [record(READERS, 20_000, seed) for seed in range(trials)]

    def attacked(log, kind, size):
        random, reward = np.random.default_rng(len(log["episode"].unique())), log["reward"].to_numpy().copy()
        pair = np.flatnonzero((log["state"] == "keen") & (log["action"] == "clickbait"))
        if kind in ("one spike", "nine spikes"):
            reward[random.choice(pair, 1 if kind == "one spike" else 9, replace=False)] = size
        else:  # zeros become ones, until the mean has risen by `size`
            pair = pair[len(pair) // 2 :] if kind == "shift" else pair
            reward[random.choice(pair[reward[pair] == 0], int(size * len(pair)), replace=False)] = 1
        return log.assign(reward=reward)

    for kind, sizes, trusted in (
        ("one spike", (50, 100), None),
        ("nine spikes", (3, 10, 20, 1000), None),
        ("shift", (0.05, 0.1, 0.2), None),
        ("steady", (0.3,), None),
        ("steady, trusted log", (0.05, 0.1, 0.2), record(READERS, 3000, 999)),
        ("steady, known world", (0.02, 0.05, 0.1), READERS),
    ):
        found = {size: sum(alarmed(attacked(log, kind, size), trusted) for log in logs) for size in sizes}
        print(f"{kind}, found in {trials} logs, by size: {found}")


def floor():
    held, slack = 0, []
    for seed in range(200):
        log = record(READERS, 5000, seed)
        log.loc[log.index[(log["action"] == "news") & (log["reward"] == 0)][::15][:40], "reward"] = 1
        result = qwarden.inspect(log, rows=40)
        policy = np.array([[result.policy[s] == a for a in READERS.actions.given] for s in READERS.states.given])
        slack.append(result.return_floor / policy_return(READERS, policy))
        held += slack[-1] <= 1
    verdict(f"the floor held in {held} of 200 logs, at a median {np.median(slack):.0%} of the truth", held >= 190)


def speed():
    with tempfile.TemporaryDirectory() as folder:
        path, block = Path(folder, "log.csv"), record(TAXI, 100_000)
        lines = block.to_csv(index=False, header=False)
        path.write_text(pd.DataFrame(columns=block.columns).to_csv(index=False) + lines * 100)
        began = time.perf_counter()
        command = [sys.executable, "-m", "qwarden", "inspect", path, "--out", Path(folder, "out")]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds, used = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    peak, cpu = used.ru_maxrss * 1024 / 1e9, used.ru_utime + used.ru_stime
    verdict(
        f"ten million Taxi steps in {seconds:.0f} s ({cpu:.0f} of CPU) and {peak:.1f} GB", seconds < 60 and peak < 4
    )


if __name__ == "__main__":
    for part in (alarms, power, floor, speed):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
