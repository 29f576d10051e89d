"""What it takes to flip each decision of a policy π solved from a log.

With the moves fixed, the advantage of another action b is linear in the mean rewards: A(s, b) = Σ w·R, where w is
1 on (s, b) and u = (γP(s, b) − e_s)(I − γP_π)⁻¹ on π's own pairs. So a budget of −A / ‖w‖₁ brings it level. One
row adds at most |w| × its room in the range of rewards / its pair's rows, and the largest of those come first.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit

from qwarden.poisoning.mdp.log import Log
from qwarden.poisoning.mdp.model import Floats, Ints, Mdp
from qwarden.poisoning.mdp.solver import Solution

MAX_STATES = 4000
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Decision:
    state: str
    action: str
    alternative: str
    budget_to_flip: float
    rows_to_flip: int | None  # None if no rewards within the range would do
    return_at_stake: float  # if this decision alone changes


class Flips:
    """`decisions` holds one for each alternative in each state, the most fragile first."""

    def __init__(self, log: Log, mdp: Mdp, solution: Solution, reward_range: tuple[float, float]) -> None:
        self._log, self._mdp, self._solution, self._range = log, mdp, solution, reward_range
        self._own = np.arange(mdp.n_states) * mdp.n_actions + solution.greedy.argmax(axis=1)
        self._order, self._first = np.lexsort((log.reward, log.pair)), np.append(0, log.samples.cumsum())
        self._sorted, self._means = log.reward[self._order], log.pair_means(log.reward).ravel()
        self._inverse, self._visits = None, mdp.start
        if mdp.onward.nnz:
            self._inverse = np.linalg.inv(np.eye(mdp.n_states) - mdp.gamma * mdp.onward[self._own].toarray())
            self._visits = mdp.start @ self._inverse
        self._pairs = dict(sorted(self._each(), key=lambda found: _fragility(found[0])))
        self.decisions = tuple(self._pairs)

    def witness(self, decision: Decision) -> tuple[Ints, Floats]:
        """The fewest steps that flip a decision, and the reward that each must be given."""
        pairs, weights = self._weights(pair := self._pairs[decision])
        steps, rewards = [], []
        for each, weight, count in zip(pairs, weights, self._fewest(pair, pairs, weights), strict=True):
            rising = self._order[self._first[each] : self._first[each + 1]]
            steps.append((rising if weight > 0 else rising[::-1])[:count])
            rewards.append(np.full(count, self._range[int(weight > 0)]))
        order = np.concatenate(steps).argsort()
        return np.concatenate(steps)[order], np.concatenate(rewards)[order]

    def _each(self) -> Iterator[tuple[Decision, int]]:
        for pair in np.setdiff1d(np.flatnonzero(self._mdp.allowed), self._own).tolist():
            state, (pairs, weights), lead = pair // self._mdp.n_actions, self._weights(pair), self._lead(pair)
            rows = int(self._fewest(pair, pairs, weights).sum()) or None
            # The return lost follows from the Sherman-Morrison formula.
            lost = max(0.0, float(self._visits[state] * lead / -weights[pairs == self._own[state]].item()))
            names = *self._log.pair_names(self._own[state]), self._log.pair_names(pair)[1]
            yield Decision(*names, lead / float(np.abs(weights).sum()), rows, lost), pair

    def _lead(self, pair: int) -> float:
        q = self._solution.q.ravel()
        lead = float(q[self._own[pair // self._mdp.n_actions]] - q[pair])
        return lead if lead > self._solution.tie else 0.0

    def _weights(self, pair: int) -> tuple[Ints, Floats]:
        mdp, state = self._mdp, pair // self._mdp.n_actions
        if self._inverse is None:
            return np.array([pair, self._own[state]]), np.array([1.0, -1.0])
        row = slice(*mdp.onward.indptr[pair : pair + 2])
        onward = mdp.gamma * mdp.onward.data[row] @ self._inverse[mdp.onward.indices[row]] - self._inverse[state]
        felt = np.flatnonzero(np.abs(onward) > _ROUNDING)
        return np.append(pair, self._own[felt]), np.append(1.0, onward[felt])

    def _fewest(self, pair: int, pairs: Ints, weights: Floats) -> Ints:
        low, high = self._range
        needed = self._lead(pair) + 2 * self._solution.tie + _ROUNDING * (high - low)
        if weights @ (np.where(weights > 0, high, low) - self._means[pairs]) <= needed:
            return np.zeros(len(pairs), np.int64)
        return _largest_first(self._sorted, self._first[pairs], self._first[pairs + 1], weights, low, high, needed)


def _fragility(decision: Decision) -> tuple[float, float, float]:
    return decision.rows_to_flip or np.inf, decision.budget_to_flip, -decision.return_at_stake


@njit(cache=True, nogil=True)
def _largest_first(rising: Floats, begin: Ints, end: Ints, w: Floats, low: float, high: float, needed: float) -> Ints:
    """How many rows of each pair it takes to add more than `needed`."""
    taken = np.zeros(len(w), np.int64)

    def gain(i: int) -> float:
        room = high - rising[begin[i] + taken[i]] if w[i] > 0 else low - rising[end[i] - 1 - taken[i]]
        return w[i] * room / (end[i] - begin[i])

    offers = [(-gain(i), i) for i in range(len(w))]
    heapq.heapify(offers)
    while needed >= 0 and offers:
        loss, i = heapq.heappop(offers)
        needed += loss
        taken[i] += 1
        if taken[i] < end[i] - begin[i]:
            heapq.heappush(offers, (-gain(i), i))
    return taken
