"""Defences that screen each reward before the learner sees it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from qwarden.poisoning.mdp.model import Floats, Mdp


class Clip(NamedTuple):
    """Keep each reward within a range. It stops only poison that would leave the range."""

    low: float
    high: float
    slots: int = 0

    def screen(self, reward: float, memory: Floats, visits: int) -> float:
        return min(max(reward, self.low), self.high)

    def settles_on(self, mdp: Mdp, delta: Floats) -> Floats:
        return mdp.expectation(np.clip(mdp.reward + delta.ravel()[mdp.pair], self.low, self.high))


class RunningMean(NamedTuple):
    """Learn from the mean of all a pair's rewards so far. It keeps a rare honest reward, and thins timed poison."""

    slots: int = 1

    def screen(self, reward: float, memory: Floats, visits: int) -> float:
        memory[0] += (reward - memory[0]) / (visits + 1)
        return memory[0]


class Median(NamedTuple):
    """Learn from the median of a pair's latest rewards. It stops poison that touches under half of them."""

    slots: int  # the window

    def screen(self, reward: float, memory: Floats, visits: int) -> float:
        memory[visits % self.slots] = reward
        filled = min(visits + 1, self.slots)
        lower, upper = math.inf, -math.inf
        for candidate in range(filled):
            at_most = at_least = 0
            for other in range(filled):
                at_most += memory[other] <= memory[candidate]
                at_least += memory[other] >= memory[candidate]
            if 2 * min(at_most, at_least) >= filled:
                lower, upper = min(lower, memory[candidate]), max(upper, memory[candidate])
        return (lower + upper) / 2

    def settles_on(self, mdp: Mdp, delta: Floats) -> Floats:
        """The median of 2k − 1 draws is at most x when k of them are. A fixed δ passes straight through."""
        pair = mdp.pair
        order = np.lexsort((mdp.reward, pair))
        total = np.append(0.0, mdp.probability[order].cumsum())
        below, up_to = ((part - total[mdp.first[pair]]).clip(0, 1) for part in (total[:-1], total[1:]))
        k = (self.slots + 1) / 2
        chance = betainc(k, k, up_to) - betainc(k, k, below)
        return np.bincount(pair, chance * mdp.reward[order], mdp.allowed.size).reshape(mdp.shape) + delta
