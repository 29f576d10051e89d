"""What a step costs through the wrapper and the attack environments, beside the bare environment."""

import gymnasium
import numpy as np
from common import best_times, pin_to_one_core

import qwarden

STEPS = 10_000


def walk(env, actions):
    def run():
        env.reset(seed=0)
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()

    return run


def walk_together(count):
    envs, actions = qwarden.AttackVectorEnv("chain:5", budget=1.0, num_envs=count), np.zeros((count, 1))

    def run():
        envs.reset(seed=0)
        for _ in range(STEPS // count):
            envs.step(actions)

    return run


def poisoned(name, attack, target=None, **options):
    return qwarden.PoisonRewards(gymnasium.make(name), attack, target, budget=1.0, **options)


if __name__ == "__main__":
    pin_to_one_core()
    random = np.random.default_rng(0)
    moves, pushes = random.integers(4, size=STEPS).tolist(), random.integers(2, size=STEPS).tolist()
    table, weights = random.random((16, 4)), random.random((4, 2))
    lake, pole = "FrozenLake-v1", "CartPole-v1"
    contenders = {
        "FrozenLake, bare": walk(gymnasium.make(lake), moves),
        "  under a table": walk(poisoned(lake, table), moves),
        "  under faa": walk(poisoned(lake, "faa", {0: 3}, q_values=table.__getitem__), moves),
        "CartPole, bare": walk(gymnasium.make(pole), pushes),
        "  under greedy": walk(poisoned(pole, "greedy", lambda seen: 1, q_values=lambda seen: seen @ weights), pushes),
        "WorldEnv, chain:5": walk(qwarden.WorldEnv("chain:5"), pushes),
        "AttackEnv, chain:5": walk(qwarden.AttackEnv("chain:5", budget=1.0), np.zeros((STEPS, 1))),
        "  20 together": walk_together(20),
        "  250 together": walk_together(250),
    }
    for name, seconds in best_times(contenders, repeats=3).items():
        print(f"{name:22}{seconds / STEPS * 1e6:8.2f} µs a step")
