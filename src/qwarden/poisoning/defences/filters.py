"""Defences that screen each reward before the learner sees it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from qwarden.errors import InputError, suggest
from qwarden.poisoning.mdp.model import Floats, Mdp
from qwarden.poisoning.simulation.arena import Undefended
from qwarden.poisoning.simulation.parts import Defence

DEFENCES = ("none", "clip", "median", "harden")  # the last changes the world, and is no part
DEFAULT_WINDOW = 9
MAX_WINDOW = 101


class Clip(NamedTuple):
    """Keep each reward within a range. It stops only poison that would leave the range."""

    low: float
    high: float
    slots: int = 0

    def screen(self, reward: float, memory: Floats, visits: int) -> float:
        return min(max(reward, self.low), self.high)

    def settles_on(self, mdp: Mdp, delta: Floats) -> Floats:
        return mdp.expectation(np.clip(mdp.reward + delta.ravel()[mdp.pair], self.low, self.high))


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


def settled_reward(defence: Defence, mdp: Mdp, delta: Floats | float) -> Floats:
    """[S, A]: the mean reward that gets through in the long run under a fixed δ, as far as the defence tells."""
    table = np.broadcast_to(delta, mdp.shape)
    return defence.settles_on(mdp, table) if hasattr(defence, "settles_on") else mdp.mean_reward + table


def find_defence(mdp: Mdp, defence: str | Defence | None) -> Defence:
    """`none`, `clip` (to the world's own rewards), `clip:LOW:HIGH`, `median`, `median:WINDOW`, or a part."""
    if defence is not None and not isinstance(defence, str):
        return defence
    name, *settings = (defence or "none").split(":")
    if name not in DEFENCES:
        raise InputError(f"There is no defence {name!r}. {suggest(name, DEFENCES)}")
    try:
        match name, [float(setting) for setting in settings]:
            case "none", []:
                return Undefended()
            case "clip", []:
                rewards = mdp.reward[mdp.live_pairs.ravel()[mdp.pair]]
                return Clip(float(rewards.min()), float(rewards.max()))
            case "clip", [low, high] if low <= high and low < math.inf and high > -math.inf:
                return Clip(low, high)
            case "median", []:
                return Median(DEFAULT_WINDOW)
            case "median", [window] if window in range(1, MAX_WINDOW + 1, 2):
                return Median(int(window))
    except ValueError:
        pass
    raise InputError(
        f"Write the defence {defence!r} as clip, clip:LOW:HIGH, median or median:WINDOW (odd, up to {MAX_WINDOW})."
    )
