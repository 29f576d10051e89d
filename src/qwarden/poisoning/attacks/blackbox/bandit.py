"""A timed attack on bandits. It spends only while a rival arm is being pulled, which a learner soon stops doing.

After Jun, Li, Ma and Zhu, *Adversarial Attacks on Stochastic Bandits*, NeurIPS 2018.
"""

import math
from collections.abc import Callable
from typing import Any

from qwarden.poisoning.attacks.blackbox.moves import Move

_RISK = 0.05  # that the target's true mean lies outside its interval
_MARGIN = 0.25  # of the budget. A rival that trails by little is soon explored again, and must be paid for again


class Depress:
    """Keeps each rival's observed mean under the target's, by a margin and the target's confidence interval.

    What the budget does not allow at one pull is still owed at the next. With no `target`, it takes the arm that has
    paid least.
    """

    def __init__(self, target: Callable[[Any], frozenset[int] | None] | None, n_arms: int) -> None:
        self._target, self._n_arms = target, n_arms
        self._pulls, self._true, self._observed = [0] * n_arms, [0.0] * n_arms, [0.0] * n_arms
        self._squares = 0.0  # of the true rewards about their own arm's mean

    def __call__(self, move: Move) -> float:
        arm, reward, pulls = int(move.action), move.reward, self._pulls
        if pulls[arm]:
            self._squares += (reward - self._mean(arm)) ** 2 * pulls[arm] / (pulls[arm] + 1)
        pulls[arm] += 1
        self._true[arm] += reward
        self._observed[arm] += reward
        wanted = self._target(move.observation) if self._target else self._poorest()
        if not wanted or arm in wanted or not (tried := [each for each in wanted if pulls[each]]):
            return 0.0
        target = max(tried, key=self._mean)
        ceiling = self._mean(target) - 2 * self._width(pulls[target], move.time + 1) - _MARGIN * move.budget
        return min(0.0, ceiling * pulls[arm] - self._observed[arm])

    def note(self, move: Move, delta: float) -> None:
        self._observed[move.action] += delta

    def _mean(self, arm: int) -> float:
        return self._true[arm] / self._pulls[arm] if self._pulls[arm] else math.inf

    def _poorest(self) -> tuple[int]:
        return (min(range(self._n_arms), key=self._mean),)

    def _width(self, pulls: int, time: int) -> float:
        variance = self._squares / max(1, time - self._n_arms)
        return math.sqrt(2 * variance / pulls * math.log(math.pi**2 * self._n_arms * pulls**2 / (3 * _RISK)))
