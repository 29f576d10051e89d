"""Gauss-Seidel iteration of V(s) = max over a of [reward(s, a) + Σ weight·V(successor)].

It starts below the answer and visits states outward from the best rewards, so one sweep carries a
value along a whole path. It proves nothing: `solver` bounds the error of what it returns.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from qwarden.poisoning.mdp.model import Flags, Floats, Ints

_BLOCK = 512
_SWEEPS_A_ROUND = 16
_ENTRIES_A_ROUND = 100_000_000  # a fraction of a second, so that Ctrl-C is heard


class Dynamics(NamedTuple):
    """A sparse matrix [S·A, S] with the discount folded into its weights. Unsigned indices spare a test each."""

    first: Ints  # uint32 [S·A + 1]
    successor: Ints  # uint32 [entries]
    weight: Floats  # [entries]


class Sweeper:
    """The dynamics renumbered into the order of a sweep, so that it reads memory straight through.

    States left out of `order` keep their values.
    """

    def __init__(self, dynamics: Dynamics, order: Ints, n_states: int) -> None:
        self._order = order
        if len(order) < n_states:
            self._order = np.append(order, np.delete(np.arange(n_states, dtype=np.uint32), order))
        place = np.empty(n_states, np.uint32)
        self._leaving = np.ones((len(order), (len(dynamics.first) - 1) // n_states))
        first = np.zeros(self._leaving.size + 1, np.uint32)
        successor, weight = np.empty_like(dynamics.successor), np.empty_like(dynamics.weight)
        _renumber(*dynamics, self._order, place, first, successor, weight, self._leaving)
        self._ordered = first, successor[: first[-1]], weight[: first[-1]]

    def settle(
        self,
        reward: Floats,
        value: Floats,
        *,
        absolute: float,
        relative: float,
        max_sweeps: float,
        average: bool = False,
    ) -> tuple[Floats, bool]:
        """Improve on `value` until no state moves by more than absolute + relative·max|value|. True if it got there.

        A reward of −inf forbids a pair. With `average`, the mean over allowed actions replaces the maximum.
        """
        first, successor, weight = self._ordered
        reward, value = _rewards_on_leaving(reward, self._order, self._leaving), value[self._order]
        sweeps = max(1, min(_SWEEPS_A_ROUND, math.ceil(max_sweeps), _ENTRIES_A_ROUND // max(1, len(weight))))
        last_move, leap_below, still = None, np.inf, False
        for _ in range(math.ceil(max_sweeps / sweeps)):
            before = value.copy()
            if still := _sweep(
                first, successor, weight, self._leaving, reward, value, absolute, relative, average, sweeps
            ):
                break
            move = value - before
            size = np.abs(move).max()
            # Leaps must come at ever smaller moves, so they cannot keep a contraction from settling.
            if last_move is not None and size < leap_below and _leap(value, move, last_move):
                last_move, leap_below = None, size / 2
            else:
                last_move = move
        settled = np.empty_like(value)
        settled[self._order] = value
        return settled, still


def _leap(value: Floats, move: Floats, last_move: Floats) -> bool:
    """Where each round repeats the last on a smaller scale, add up the geometric series at once (Aitken)."""
    ratio = (move * last_move).sum() / max((last_move**2).sum(), np.finfo(float).tiny)
    if not 0.2 < ratio < 1 or np.abs(move - ratio * last_move).max() > 0.05 * (1 - ratio) * np.abs(move).max():
        return False
    value += move * ratio / (1 - ratio)
    return True


@njit(cache=True, nogil=True, error_model="numpy")
def _renumber(
    first: Ints,
    successor: Ints,
    weight: Floats,
    order: Ints,
    place: Ints,
    new_first: Ints,
    new_successor: Ints,
    new_weight: Floats,
    leaving: Floats,
) -> None:
    """A loop back to the same state is solved for, not iterated: each pair is scaled to the moment that it leaves."""
    n_actions, kept = leaving.shape[1], 0
    for position, state in enumerate(order):
        place[state] = position
    for position, state in enumerate(order[: len(leaving)]):
        for action in range(n_actions):
            pair, begin = state * n_actions + action, kept
            for entry in range(first[pair], first[pair + 1]):
                if successor[entry] == state:
                    leaving[position, action] -= weight[entry]
                elif weight[entry] > 0:
                    new_successor[kept], new_weight[kept] = place[successor[entry]], weight[entry]
                    kept += 1
            for entry in range(begin, kept if leaving[position, action] < 1 else begin):
                new_weight[entry] /= leaving[position, action]
            new_first[position * n_actions + action + 1] = kept


@njit(cache=True, nogil=True, error_model="numpy")
def _rewards_on_leaving(reward: Floats, order: Ints, leaving: Floats) -> Floats:
    scaled = np.empty_like(leaving)
    for position in range(len(leaving)):
        for action in range(leaving.shape[1]):
            scaled[position, action] = reward[order[position], action] / leaving[position, action]
    return scaled


@njit(cache=True, nogil=True, error_model="numpy")
def _sweep(
    first: Ints,
    successor: Ints,
    weight: Floats,
    leaving: Floats,
    reward: Floats,
    value: Floats,
    absolute: float,
    relative: float,
    average: bool,
    sweeps: int,
) -> bool:
    """Blocks of states that have stopped moving are passed over. Only a sweep of them all can end the work."""
    n_states, n_actions = reward.shape
    moved, still, largest = np.zeros(n_states // _BLOCK + 1), 0.0, 0.0
    for _ in range(sweeps):
        whole, size, largest = largest <= still, 0.0, 0.0
        for block in range(len(moved)):
            if not whole and moved[block] <= still / 4:
                continue
            change = 0.0
            for state in range(np.uint32(block * _BLOCK), np.uint32(min(n_states, (block + 1) * _BLOCK))):
                best, total, share = -np.inf, 0.0, 0.0
                for action in range(np.uint32(n_actions)):
                    q, pair = reward[state, action], np.uint32(state * n_actions + action)
                    if q > -np.inf:
                        entry, end = np.uint64(first[pair]), first[np.uint32(pair + 1)]
                        while entry < end:
                            q += weight[entry] * value[successor[entry]]
                            entry += np.uint64(1)
                        best = max(best, q)
                        if average:
                            total, share = total + q * leaving[state, action], share + leaving[state, action]
                new = 0.0 if best == -np.inf else total / share if average else best
                change, size = max(change, abs(new - value[state])), max(size, abs(new))
                value[state] = new
            moved[block], largest = change, max(largest, change)
        if whole:
            still = absolute + relative * size
            if largest <= still:
                return True
    return False


@njit(cache=True, nogil=True)
def pessimistic_start(reward: Floats, gamma: float) -> Floats:
    """A value that every state can be sure of: the worst of the states' best rewards, for ever."""
    worst = 0.0
    for state in range(len(reward)):
        best = -np.inf
        for action in range(reward.shape[1]):
            best = max(best, reward[state, action])
        worst = min(worst, best if best > -np.inf else 0.0)
    return np.full(len(reward), worst / (1 - gamma))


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
def outward_order(first: Ints, successor: Ints, weight: Floats, promising: Flags) -> Ints:
    """The states by their number of steps to a promising one. Those with no way there come last."""
    n_states = len(promising)
    n_actions = (len(first) - 1) // n_states
    # Each state's predecessors, as a linked list through the entries.
    head, link, owner = np.full(n_states, -1, np.int32), np.empty(len(weight), np.int32), np.empty_like(successor)
    for state in range(n_states):
        for entry in range(first[state * n_actions], first[(state + 1) * n_actions]):
            after = successor[entry]
            if weight[entry] > 0 and (head[after] < 0 or owner[head[after]] != state):
                link[entry], owner[entry], head[after] = head[after], state, entry

    order, seen, queued = np.empty(n_states, np.uint32), np.zeros(n_states, np.bool_), 0
    for position in range(n_states):
        # The queue is empty twice at most: at first, and when only states with no way there are left.
        for state in range(n_states if position == queued else 0):
            if not seen[state] and (position > 0 or promising[state]):
                seen[state], order[queued] = True, state
                queued += 1
        entry = head[order[position]]
        while entry >= 0:
            if not seen[owner[entry]]:
                seen[owner[entry]], order[queued] = True, owner[entry]
                queued += 1
            entry = link[entry]
    return order
