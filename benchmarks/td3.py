"""TD3 updates a second, environment included, beside SBX. It needs `pip install sbx-rl`.

Both learn on one core with 64 × 64 networks, a batch of 100, and one environment step for each update.
SBX runs twice: as it comes, and with our own 64 environments and 64 updates to a round, which is its best.
"""

import sys
import time

from common import best_times, pin_to_one_core, verdict

pin_to_one_core()

# ruff: noqa: E402
import gymnasium
import jax
import numpy as np
import sbx
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.vec_env import DummyVecEnv

import qwarden
from qwarden.deep.td3 import Td3
from qwarden.poisoning.jobs.training import DEFAULT_UPDATES

UPDATES, ENVS, TARGET = 640, 64, 2.0
CHAIN = {"world": "chain:5", "budget": 1.0, "form": "faa+td3", "episode_steps": 100}


def ours(envs):
    learner = Td3(envs)

    def learn():
        learner.learn(UPDATES)
        jax.block_until_ready(learner.agent)

    return learn


def theirs(make, count):
    model = sbx.TD3(
        "MlpPolicy",
        DummyVecEnv([make] * count),
        policy_kwargs={"net_arch": [64, 64]},
        batch_size=100,
        learning_starts=0,
        gradient_steps=count,
        action_noise=NormalActionNoise(np.zeros(1), np.full(1, 0.1)),
    )

    def learn():
        before = model._n_updates
        model.learn(UPDATES, reset_num_timesteps=False)
        jax.block_until_ready(model.policy.qf_state)
        assert model._n_updates - before == UPDATES

    return learn


def compare(name, make, envs):
    contenders = {"qwarden": ours(envs), "SBX": theirs(make, 1), "SBX in rounds": theirs(make, ENVS)}
    seconds = best_times(contenders, repeats=3)
    print(name)
    for who, taken in seconds.items():
        print(f"  {who:14}{UPDATES / taken:8,.0f} updates/s   qwarden is {taken / seconds['qwarden']:.2f}× that")
    return seconds["SBX in rounds"] / seconds["qwarden"]


def default_training():
    """Seconds, from two short trainings: the second's extra updates give the rate, checks included."""
    taken = []
    for updates in (4000, 4000, 8000):
        began = time.perf_counter()
        qwarden.train("chain:5", "faa+td3", budget=1.0, updates=updates)
        taken.append(time.perf_counter() - began)
    return taken[0] + (taken[2] - taken[1]) * (DEFAULT_UPDATES - 4000) / 4000


if __name__ == "__main__":
    chain = compare(
        "The attack on chain:5", lambda: qwarden.AttackEnv(**CHAIN), qwarden.AttackVectorEnv(**CHAIN, num_envs=ENVS)
    )
    pendulums = gymnasium.make_vec("Pendulum-v1", ENVS, "sync", vector_kwargs={"autoreset_mode": "SameStep"})
    compare("Pendulum-v1", lambda: gymnasium.make("Pendulum-v1"), pendulums)
    seconds = default_training()
    met = [
        verdict(
            f"{TARGET:g}× SBX's updates a second with the same batching, on the attack: {chain:.2f}×", chain >= TARGET
        ),
        verdict(f"the default faa+td3 training takes under 5 minutes: about {seconds:.0f} s", seconds < 300),
    ]
    sys.exit(not all(met))
