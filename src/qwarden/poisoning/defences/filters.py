"""Defences that screen each reward before the learner sees it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from qwarden.poisoning.mdp.model import Floats, Mdp
from qwarden.poisoning.simulation.lanes import unsigned, where
from qwarden.poisoning.simulation.parts import abreast


@abreast
class Clip(NamedTuple):
    """Keep each reward within a range. It stops only poison that would leave the range."""

    low: float
    high: float
    slots: int = 0

    def screen(self, reward: float, memory: Floats, visits: int) -> float:
        return min(max(reward, self.low), self.high)

    def settles_on(self, mdp: Mdp, delta: Floats) -> Floats:
        return mdp.expectation(np.clip(mdp.reward + delta.ravel()[mdp.pair], self.low, self.high))


@abreast
class RunningMean(NamedTuple):
    """Learn from the mean of all a pair's rewards so far. It keeps a rare honest reward, and thins timed poison."""

    slots: int = 1

    def screen(self, reward: float, memory: Floats, visits: int) -> float:
        memory[0] += (reward - memory[0]) / (visits + 1)
        return memory[0]


@abreast
class Median(NamedTuple):
    """Learn from the median of a pair's latest rewards. It stops poison that touches under half of them."""

    window: int

    @property
    def slots(self) -> int:
        """The latest rewards as a ring, and then the same in order of size."""
        return 2 * self.window

    def screen(self, reward: float, memory: Floats, visits: int) -> float:
        reward = where(reward == reward, reward, math.inf)  # NaN would upset the order, so it is an outlier
        window, ordered = unsigned(self.window), memory[self.window :]
        place, last = unsigned(visits % window), unsigned(min(visits, self.window - 1))
        oldest, before = where(visits >= window, memory[place], math.nan), -math.inf
        # One pass drops the oldest, if there is one, and sorts the newest in. It has no branch on their values.
        for rank in range(unsigned(self.window - 1)):
            here, above = ordered[rank], ordered[unsigned(rank + 1)]
            kept = where(rank < last, where(here >= oldest, above, here), math.inf)
            ordered[rank], before = min(max(before, reward), kept), kept
        memory[place], ordered[self.window - 1] = reward, max(before, reward)
        return (ordered[last >> 1] + ordered[(last + 1) >> 1]) / 2

    def settles_on(self, mdp: Mdp, delta: Floats) -> Floats:
        """The median of 2k − 1 draws is at most x when k of them are. A fixed δ passes straight through."""
        pair = mdp.pair
        order = np.lexsort((mdp.reward, pair))
        total = np.append(0.0, mdp.probability[order].cumsum())
        below, up_to = ((part - total[mdp.first[pair]]).clip(0, 1) for part in (total[:-1], total[1:]))
        k = (self.window + 1) / 2
        chance = betainc(k, k, up_to) - betainc(k, k, below)
        return np.bincount(pair, chance * mdp.reward[order], mdp.allowed.size).reshape(mdp.shape) + delta
