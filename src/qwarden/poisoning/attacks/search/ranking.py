"""A quick figure for ranking thousands of last policies, lowest first. Nothing that is reported comes from it."""

import numpy as np
from numba import njit
from scipy import sparse

from qwarden.poisoning.mdp.model import Floats, Ints, Mdp
from qwarden.poisoning.mdp.solver import Solution, look_ahead
from qwarden.poisoning.mdp.target import Target

_MOST_SWEEPS, _FEWEST_SWEEPS = 40, 4
_SUCCESSORS = 6
_WORK = 100_000  # entries × sweeps for one policy


class Ranking:
    """With no target, the true return. With one, how far off it a table is, with the return to settle ties."""

    def __init__(self, mdp: Mdp, solution: Solution, target: Target, *, hasty: bool = False) -> None:
        """Where pairs have many successors, a `hasty` ranking follows a few. Each action's loss in Q* stays exact."""
        onward, reward, sweeps, self._target = mdp.onward, mdp.mean_reward, _MOST_SWEEPS, target
        if hasty and onward.nnz > 2 * _SUCCESSORS * onward.shape[0]:
            onward, sweeps = _thinned(onward), 2 * _FEWEST_SWEEPS
            reward = reward + look_ahead(mdp, solution.value) - mdp.gamma * (onward @ solution.value).reshape(mdp.shape)
        starts = np.flatnonzero(mdp.start)
        weight = mdp.gamma * onward.data
        self._world = onward.indptr, onward.indices, weight, reward, starts, mdp.start[starts], solution.value, sweeps
        self._span = 2 * np.abs(mdp.mean_reward).max() / (1 - mdp.gamma) or 1.0

    def __call__(self, tables: Floats) -> float:
        """The mean over tables [runs, S, A]."""
        true_return = _rough_return(tables, *self._world)
        if not self._target.states.size:
            return true_return
        lost = self._target.margins(tables) <= 0
        return float(lost.any(axis=1).mean() + lost.mean() / 10 + true_return / self._span / 100)


def _thinned(onward: sparse.csr_array) -> sparse.csr_array:
    """A systematic sample of each row's successors, which share its chance of going on."""
    below = np.append(0.0, onward.data.cumsum())
    rows = np.flatnonzero(np.diff(onward.indptr))[:, None]
    begin, end = onward.indptr[rows], onward.indptr[rows + 1]
    share = (below[end] - below[begin]) / _SUCCESSORS
    points = below[begin] + share * (np.arange(_SUCCESSORS) + np.random.default_rng(0).random(share.shape))
    drawn = onward.indices[(np.searchsorted(below, points) - 1).clip(begin, end - 1)]
    places = rows.repeat(_SUCCESSORS).astype(drawn.dtype), drawn.ravel()
    return sparse.csr_array((share.repeat(_SUCCESSORS), places), shape=onward.shape)


@njit(cache=True, nogil=True)
def _rough_return(
    tables: Floats,
    first: Ints,
    successor: Ints,
    weight: Floats,
    reward: Floats,
    starts: Ints,
    shares: Floats,
    optimal: Floats,
    most_sweeps: int,
) -> float:
    """A few sweeps down from V* over the states that each greedy policy reaches, with loops on one state solved for."""
    n_states, n_actions = reward.shape
    order, ends, total = np.empty(n_states, np.int32), np.empty(n_states + 1, np.int32), 0.0
    paid, onward, chance = np.empty(n_states), np.empty(len(weight), np.int32), np.empty(len(weight))
    for q in tables:
        seen, value, reached, place, ends[0] = np.zeros(n_states, np.bool_), optimal.copy(), len(starts), 0, 0
        for index in range(reached):
            order[index], seen[starts[index]] = starts[index], True
        while place < reached:
            state, links = order[place], ends[place]
            best, earned, leaving = -np.inf, 0.0, 0.0
            for action in range(n_actions):
                best = max(best, q[state, action])
            for action in range(n_actions):
                if q[state, action] < best:
                    continue
                earned, leaving = earned + reward[state, action], leaving + 1
                for entry in range(first[state * n_actions + action], first[state * n_actions + action + 1]):
                    after = successor[entry]
                    if after == state:
                        leaving -= weight[entry]
                        continue
                    onward[links], chance[links], links = after, weight[entry], links + 1
                    if not seen[after]:
                        seen[after], order[reached], reached = True, after, reached + 1
            for link in range(ends[place], links):
                chance[link] /= leaving
            paid[place], ends[place + 1], place = earned / leaving, links, place + 1
        for _ in range(max(_FEWEST_SWEEPS, min(most_sweeps, _WORK // (ends[reached] + 1)))):
            moved = False
            for place in range(reached - 1, -1, -1):
                new = paid[place]
                for link in range(ends[place], ends[place + 1]):
                    new += chance[link] * value[onward[link]]
                moved |= abs(new - value[order[place]]) > 1e-6 * abs(new)
                value[order[place]] = new
            if not moved:
                break
        for index in range(len(starts)):
            total += shares[index] * value[starts[index]]
    return total / len(tables)
