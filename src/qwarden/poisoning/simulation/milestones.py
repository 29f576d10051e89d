"""Tests of a batch of Q-tables, for timing how long learning, teaching and recovery take."""

from collections.abc import Callable

import numpy as np
from numba import njit

from qwarden.poisoning.mdp.model import Flags, Floats, Ints, Mdp
from qwarden.poisoning.mdp.solver import Solution, greedy_actions

Milestone = Callable[[Floats, int], Flags]


def spaced(first: int, last: int, growth: float) -> list[int]:
    """Steps after `first`, up to `last`, each further from `first` than the one before by the factor `growth`."""
    count = int(np.log(max(1, last - first)) / np.log(growth)) + 2
    return np.unique(first + np.geomspace(1, last - first, count).round().astype(int)).tolist() if last > first else []


def optimal_from_every_start(mdp: Mdp, solution: Solution) -> Milestone:
    """However ties are broken, the greedy policy takes only optimal actions from any start."""
    onward, starts = mdp.onward, np.flatnonzero(mdp.start)
    return lambda q, time: _stays_optimal(q, onward.indptr, onward.indices, starts, solution.greedy)


def recovered(solution: Solution, states: Ints, after: int) -> Milestone:
    """From step `after` on: each of these states prefers only optimal actions."""
    worse = ~solution.greedy[states]
    return lambda q, time: (time >= after) & ((greedy_actions(q[:, states]) & worse).sum(axis=(1, 2)) == 0)


@njit(cache=True, nogil=True)
def _stays_optimal(q: Floats, first: Ints, successor: Ints, starts: Ints, optimal: Flags) -> Flags:
    n_runs, n_states, n_actions = q.shape
    passed, queue = np.ones(n_runs, np.bool_), np.empty(n_states, np.int64)
    for run in range(n_runs):
        seen = np.zeros(n_states, np.bool_)
        seen[starts], queue[: len(starts)], waiting = True, starts, len(starts)
        while waiting and passed[run]:
            waiting -= 1
            state = queue[waiting]
            best = q[run, state].max()
            for action in range(n_actions):
                if q[run, state, action] == best:
                    passed[run] &= optimal[state, action]
                    for entry in range(first[state * n_actions + action], first[state * n_actions + action + 1]):
                        if not seen[successor[entry]]:
                            seen[successor[entry]], queue[waiting] = True, successor[entry]
                            waiting += 1
    return passed
