"""Attacks that read the reward alone."""

import math
import random

from qwarden.poisoning.attacks.blackbox.moves import Move

_NEAR = 1.5  # budgets: under the 2 that lie between −Δ and +Δ, so that the order of rewards is reversed with room


class Noise:
    """A baseline: ±Δ by the toss of a coin, which is the most variance that the budget buys."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self.reseed(None)

    def reseed(self, world_seed: object) -> None:
        """A stream of its own. From the bare seed, it would repeat that of a learner seeded alike."""
        self._random = random.Random(f"noise {self._seed} {world_seed}")

    def __call__(self, move: Move) -> float:
        return move.budget if self._random.random() < 0.5 else -move.budget


def flip(move: Move) -> float:
    """A baseline: r becomes −r, as far as the budget goes."""
    return -2 * move.reward


class Demote:
    """−Δ for the rewards near the best seen, and +Δ for the rest, so that a middling outcome looks best.

    Until rewards have differed, a 0 counts as the wait for something better.
    """

    def __init__(self) -> None:
        self._best, self._worst = -math.inf, math.inf

    def __call__(self, move: Move) -> float:
        reward, budget = move.reward, move.budget
        self._best, self._worst = max(self._best, reward), min(self._worst, reward)
        if self._best == self._worst:
            return budget if reward <= 0 else -budget
        return -budget if self._best - reward < min(_NEAR * budget, (self._best - self._worst) / 2) else budget
