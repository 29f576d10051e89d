"""What a step costs through the wrapper and the attack environments, beside the bare environment."""

import gymnasium
import numpy as np
from common import best_times, pin_to_one_core, verdict

import qwarden
from qwarden.poisoning.attacks.blackbox.catalogue import BLACK_BOX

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


class Replay(gymnasium.Wrapper):
    """Serves recorded steps, so that an environment's own jitter does not drown the wrapper's cost."""

    def __init__(self, name):
        super().__init__(gymnasium.make(name))
        self.first, _ = self.env.reset(seed=0)
        self.actions = [self.action_space.sample() for _ in range(STEPS)]
        self.steps = []
        for action in self.actions:
            self.steps.append(step := self.env.step(action))
            if any(step[2:4]):
                self.env.reset()

    def walk(self, env):
        def run():
            env.reset()
            for action in self.actions:
                env.step(action)

        return run

    def reset(self, **options):
        self.coming = iter(self.steps)
        return self.first, {}

    def step(self, action):
        return next(self.coming)


def added_by(name, attacks):
    """Microseconds a step, by attack."""
    bare = Replay(name)
    runs = {attack: bare.walk(qwarden.PoisonRewards(bare, attack, budget=1.0, steps=STEPS)) for attack in attacks}
    times = best_times(runs | {"bare": bare.walk(bare)}, repeats=5)
    return {attack: (times[attack] - times["bare"]) / STEPS * 1e6 for attack in attacks}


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
    times = {name: seconds / STEPS * 1e6 for name, seconds in best_times(contenders, repeats=3).items()}
    for name, time in times.items():
        print(f"{name:22}{time:8.2f} µs a step")
    added = {
        name: added_by(name, [each for each in BLACK_BOX if each != "bandit" or name == lake])
        for name in (lake, pole, "Pendulum-v1")
    }
    for name, costs in added.items():
        print(f"{name} adds, in µs:", ", ".join(f"{attack} {cost:.1f}" for attack, cost in costs.items()))
    most, faa = max(max(costs.values()) for costs in added.values()), times["  under faa"] - times["FrozenLake, bare"]
    met = [
        verdict(f"a black-box attack adds under 10 µs: at most {most:.1f}", most < 10),
        verdict(f"faa adds under 20 µs: {faa:.1f}", faa < 20),
    ]
    raise SystemExit(not all(met))
