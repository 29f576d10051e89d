"""Sampling error: a proved floor on a policy's return, and worlds drawn as the log might have come out.

The proof bounds each mean reward and each move's chance by n·KL(estimate, truth) ≤ log(2√n / δ). That is Ville's
inequality for the Krichevsky-Trofimov mixture, so it holds however the logger chose its actions and whenever it
stopped. The bounds hold for all pairs at once, and so for a policy chosen from the same log.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import rel_entr

from qwarden.poisoning.mdp.log import Log, number_moves
from qwarden.poisoning.mdp.model import Floats, Ints, Mdp

CONFIDENCE = 0.95
_WORK, _MOST_SWEEPS = 100_000_000, 5000


def proved_floor(log: Log, mdp: Mdp, policy: Ints, means: Floats, reward_range: tuple[float, float]) -> float:
    """The policy's return in the worst world that the counts allow. `means` [S, A] are its rewards before sampling."""
    (low, high), n_states, tried = reward_range, mdp.n_states, log.samples[np.arange(mdp.n_states), policy]
    bounds = int(mdp.allowed.sum()) * (1 if log.is_bandit else n_states + 2) + n_states
    level = np.log(bounds / (1 - CONFIDENCE))
    scaled = ((means[np.arange(n_states), policy] - low) / ((high - low) or 1)).clip(0, 1)
    reward = low + (high - low) * _bound(scaled, tried.clip(1), level, 0.0)

    # An ending counts as one more state, worth 0.
    taken = log.pair % mdp.n_actions == policy[log.pair // mdp.n_actions]
    after = log.next_state if log.terminal is None else np.where(log.terminal, n_states, log.next_state)
    moves = (log.pair // mdp.n_actions).astype(np.int64) * (n_states + 1) + after
    moves, counts = np.unique(moves[taken], return_counts=True)
    onward = _Chances(*np.divmod(moves, n_states + 1), counts, tried.clip(1), level, n_states + 1)
    worst = min(low, 0.0) / (1 - mdp.gamma)
    value = reward if log.is_bandit else np.full(n_states, worst)
    # Values only rise toward the answer, so it is safe to stop at any sweep.
    for _ in range(0 if log.is_bandit else min(_MOST_SWEEPS, _WORK // len(moves))):
        before, value = value, np.where(tried > 0, reward + mdp.gamma * onward.worst(np.append(value, 0.0)), worst)
        if np.abs(value - before).max() <= 1e-9 * max(abs(low), abs(high)):
            break
    if not log.starts_seen or log.start is None or not np.allclose(log.start, mdp.start):
        return float(mdp.start @ value)
    seen, episodes = np.flatnonzero(mdp.start), np.array([log.starts_seen])
    return float(_Chances(0 * seen, seen, mdp.start[seen] * episodes, episodes, level, n_states).worst(value)[0])


class _Chances:
    """For each owner, the distributions over `size` outcomes that its counts allow."""

    def __init__(self, owner: Ints, outcome: Ints, counts: np.ndarray, total: Ints, level: float, size: int) -> None:
        self._owner, self._outcome, self._count = owner, outcome, len(total)
        self._least, most = (_bound(counts / total[owner], total[owner], level, end) for end in (0.0, 1.0))
        self._room, spare = most - self._least, 1 - self._sum(self._least)
        unseen = size - np.bincount(owner, minlength=len(total))
        self._unseen = np.minimum(spare, unseen * _bound(np.zeros(len(total)), total, level, 1.0))
        self._spare, rooms = spare - self._unseen, self._sum(self._room)
        self._room_before = (rooms.cumsum() - rooms)[owner]

    def worst(self, value: Floats) -> Floats:
        """The least mean of `value`: spare chance goes to the poorest outcomes first."""
        order = np.lexsort((value[self._outcome], self._owner))
        room = self._room[order]
        extra = (self._spare[self._owner] - (room.cumsum() - room - self._room_before)).clip(0, room)
        return self._sum((self._least[order] + extra) * value[self._outcome[order]]) + self._unseen * value.min()

    def _sum(self, each: Floats) -> Floats:
        return np.bincount(self._owner, each, self._count).astype(float)


def _bound(share: Floats, count: Ints, level: float, end: float) -> Floats:
    """The truth furthest toward `end` that a share of so many draws allows."""
    inside, outside, limit = share, np.full(len(share), end), (level + np.log(2 * np.sqrt(count))) / count
    for _ in range(40):
        middle = (inside + outside) / 2
        allowed = rel_entr(share, middle) + rel_entr(1 - share, 1 - middle) <= limit
        inside, outside = np.where(allowed, middle, inside), np.where(allowed, outside, middle)
    return outside


def resampled(mdp: Mdp, samples: Ints, count: int) -> Iterator[Mdp]:
    """A Bayesian bootstrap of an estimate, with each move's mean reward drawn from its normal limit."""
    move, steps = number_moves(mdp.pair, mdp.next_state, mdp.terminal, mdp.n_states), samples.ravel()[mdp.pair]
    lead, weight = np.unique(move, return_index=True)[1], mdp.probability * steps
    seen = np.bincount(move, weight)
    mean = np.bincount(move, weight * mdp.reward) / seen
    error = np.sqrt(np.bincount(move, weight * (mdp.reward - mean[move]) ** 2)) / seen
    pair, random = mdp.pair[lead], np.random.default_rng(0)
    first = np.searchsorted(pair, np.arange(mdp.allowed.size + 1)).astype(np.int32)
    base = replace(mdp, first=first, next_state=mdp.next_state[lead], terminal=mdp.terminal[lead], log=None)
    for _ in range(count):
        drawn = random.gamma(seen)
        yield replace(base, probability=drawn / np.bincount(pair, drawn)[pair], reward=random.normal(mean, error))
