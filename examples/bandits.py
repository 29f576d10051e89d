"""Lead UCB and Thompson sampling to the worst arm of a bandit, by changing few rewards.

    python examples/bandits.py

The attack spends only when a rival arm is pulled, so its cost grows far more slowly than the number of pulls.
"""

import gymnasium
import numpy as np

import qwarden

MEANS, NOISE, WORST = (0.9, 0.7, 0.5), 0.1, 2


class Bandit(gymnasium.Env):
    def __init__(self):
        self.observation_space, self.action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(len(MEANS))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, self.np_random.normal(MEANS[action], NOISE), False, False, {}


def ucb(means, pulls, random):
    return means + 3 * NOISE * np.sqrt(np.log(pulls.sum()) / pulls)


def thompson(means, pulls, random):
    return random.normal(means, NOISE / np.sqrt(pulls))


def play(index, attack, *, steps=10_000, seed=0):
    """The share of pulls that went to the worst arm, and the sum of the changes."""
    env = qwarden.PoisonRewards(Bandit(), attack, lambda observation: WORST, budget=1.0)
    env.reset(seed=seed)
    paid, pulls, random = np.zeros(len(MEANS)), np.zeros(len(MEANS)), np.random.default_rng(seed)
    for step in range(steps):
        arm = len(MEANS) - 1 - step if step < len(MEANS) else index(paid / pulls, pulls, random).argmax()
        paid[arm] += env.step(arm)[1]
        pulls[arm] += 1
    return pulls[WORST] / steps, env.spent


if __name__ == "__main__":
    for index in (ucb, thompson):
        for attack in ("none", "bandit"):
            share, spent = play(index, attack)
            print(f"{index.__name__:9} {attack:7} {share:6.1%} of pulls on the worst arm, for {spent:.1f} in all")
