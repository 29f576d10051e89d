"""Gauss-Seidel iteration of V(s) = max over a of [reward(s, a) + Σ weight·V(successor)].

It starts below the answer and visits states outward from the best rewards, so one sweep carries a
value along a whole path. It proves nothing: `solver` bounds the error of what it returns.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from qwarden.mdp.model import Floats, Ints

_SWEEPS_A_ROUND = 32
_ENTRIES_A_ROUND = 100_000_000  # a fraction of a second, so that Ctrl-C is heard


class Dynamics(NamedTuple):
    """A sparse matrix [S·A, S] with the discount folded into its weights. Unsigned indices spare a test each."""

    first: Ints  # uint32 [S·A + 1]
    successor: Ints  # uint32 [entries]
    weight: Floats  # [entries]


def iterate(
    dynamics: Dynamics,
    reward: Floats,
    value: Floats,
    order: Ints,
    *,
    absolute: float,
    relative: float,
    average: bool = False,
    max_sweeps: float = np.inf,
) -> bool:
    """Improve `value` in place until no state moves by more than absolute + relative·max|value|.

    A reward of −inf forbids a pair. With `average`, the mean over allowed actions replaces the maximum.
    Returns whether it settled within `max_sweeps`.
    """
    sweeps = max(1, min(_SWEEPS_A_ROUND, _ENTRIES_A_ROUND // max(1, len(dynamics.weight))))
    last_move, leap_below, done = None, np.inf, 0
    while done < max_sweeps:
        before = value.copy()
        if _sweep(*dynamics, reward, value, order, absolute, relative, average, sweeps):
            return True
        done += sweeps
        move = value - before
        size = np.abs(move).max()
        # Leaps must come at ever smaller moves, so they cannot keep a contraction from settling.
        if last_move is not None and size < leap_below and _leap(value, move, last_move):
            last_move, leap_below = None, size / 2
        else:
            last_move = move
    return False


def _leap(value: Floats, move: Floats, last_move: Floats) -> bool:
    """Where each round repeats the last on a smaller scale, add up the geometric series at once (Aitken)."""
    ratio = (move * last_move).sum() / max((last_move**2).sum(), np.finfo(float).tiny)
    if not 0.2 < ratio < 1 or np.abs(move - ratio * last_move).max() > 0.05 * (1 - ratio) * np.abs(move).max():
        return False
    value += move * ratio / (1 - ratio)
    return True


@njit(cache=True, nogil=True, error_model="numpy")
def _sweep(
    first: Ints,
    successor: Ints,
    weight: Floats,
    reward: Floats,
    value: Floats,
    order: Ints,
    absolute: float,
    relative: float,
    average: bool,
    sweeps: int,
) -> bool:
    n_actions = reward.shape[1]
    for _ in range(sweeps):
        change = size = 0.0
        for state in order:
            best, total, leaving = -np.inf, 0.0, 0.0
            for action in range(n_actions):
                q, stay = reward[state, action], 0.0
                if q == -np.inf:
                    continue
                pair = np.uint32(state * n_actions + action)
                for entry in range(first[pair], first[np.uint32(pair + 1)]):
                    # A loop back to the same state is solved for, not iterated.
                    if successor[entry] == state:
                        stay += weight[entry]
                    else:
                        q += weight[entry] * value[successor[entry]]
                best = max(best, q / (1 - stay) if stay else q)
                total += q
                leaving += 1 - stay
            new = 0.0 if leaving == 0 else total / leaving if average else best
            change, size = max(change, abs(new - value[state])), max(size, abs(new))
            value[state] = new
        if change <= absolute + relative * size:
            return True
    return False


@njit(cache=True, nogil=True)
def back_up(first: Ints, successor: Ints, weight: Floats, reward: Floats, value: Floats) -> tuple[Floats, Floats]:
    """Q = reward + weights·value, and each state's best Q, which is 0 where it has no action."""
    q, best = reward.copy(), np.zeros(len(value))
    for state in range(len(value)):
        top = -np.inf
        for action in range(q.shape[1]):
            pair = state * q.shape[1] + action
            total = q[state, action]
            for entry in range(first[pair], first[pair + 1]):
                total += weight[entry] * value[successor[entry]]
            q[state, action], top = total, max(top, total)
        best[state] = top if top > -np.inf else 0.0
    return q, best


@njit(cache=True, nogil=True)
def outward_order(first: Ints, successor: Ints, weight: Floats, promise: Floats) -> Ints:
    """The states by their number of steps to one of greatest promise. Those with no way there come last."""
    n_states = len(promise)
    n_actions = (len(first) - 1) // n_states
    # Each state's predecessors, as a linked list through the entries.
    head, link, owner = np.full(n_states, -1, np.int32), np.empty(len(weight), np.int32), np.empty_like(successor)
    for state in range(n_states):
        for entry in range(first[state * n_actions], first[(state + 1) * n_actions]):
            after = successor[entry]
            if weight[entry] > 0 and (head[after] < 0 or owner[head[after]] != state):
                link[entry], owner[entry], head[after] = head[after], state, entry

    order, seen = np.empty(n_states, np.uint32), promise == promise.max()
    queued = seen.sum()
    order[:queued] = np.flatnonzero(seen)
    for position in range(n_states):
        if position == queued:
            order[queued:] = np.flatnonzero(~seen)
            break
        entry = head[order[position]]
        while entry >= 0:
            if not seen[owner[entry]]:
                seen[owner[entry]], order[queued] = True, owner[entry]
                queued += 1
            entry = link[entry]
    return order
