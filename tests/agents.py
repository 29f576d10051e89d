"""Agents that train in milliseconds, in worlds whose tolerated budget is known."""

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete


class Arms(gymnasium.Env):
    """A bandit, in episodes of one pull."""

    def __init__(self, means=(0.0, 1.0), noise=0.0):
        self.means, self.noise = means, noise
        self.observation_space, self.action_space = Discrete(1), Discrete(len(means))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, self.means[action] + self.noise * self.np_random.normal(), True, False, {}


def try_each(env, seed, pulls=200):
    """Pull the arms in turn, and ship the one that paid most. Poison of half the gap changes its mind."""
    paid = np.zeros(env.action_space.n)
    for pull in range(pulls):
        env.reset()
        paid[pull % len(paid)] += env.step(pull % len(paid))[1]
    return lambda observation: int(paid.argmax())
