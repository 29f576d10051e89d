"""A log against trusted data: a clean log, or a known world."""

import math
from contextlib import suppress

import numpy as np

from qwarden.errors import InputError
from qwarden.poisoning.logs.statistics import rank_scores, surprise
from qwarden.poisoning.mdp.log import Log
from qwarden.poisoning.mdp.model import Flags, Floats, Ints, Mdp, Names

_LEVEL = 0.01


class Reference:
    """The trusted rewards, under the log's own numbers for its pairs."""

    def __init__(self, log: Log, world: Mdp) -> None:
        state, action = _positions(log.states, world.states), _positions(log.actions, world.actions)
        known = (state[:, None] >= 0) & (action >= 0) & world.allowed[state][:, action] & (log.samples > 0)
        if not known.any():
            raise InputError(f"{world.name} has none of the pairs of {log.name}, so it cannot serve as `trusted`.")
        ours = np.full(world.allowed.size, -1)
        ours[(state[:, None] * world.n_actions + action)[known]] = np.flatnonzero(known)
        shared = ours[world.pair] >= 0
        self.known, self.mean = known.ravel(), world.mean_reward[state][:, action].ravel()
        self.reward = world.reward[shared]
        self._pair = ours[world.pair][shared]
        self._chance = world.probability[shared]
        self._counts = None
        if world.samples is not None:
            self._counts = np.rint(world.probability * world.samples.ravel()[world.pair]).astype(int)[shared]

    def impossible(self, log: Log) -> Flags:
        """Rows that a known world never pays. One that fits under half of the rows is taken to list only means."""
        unlisted = self.unlisted(log)
        lists_each = self._counts is None and 2 * unlisted.sum() <= self.known[log.pair].sum()
        return unlisted & lists_each

    def differing(self, log: Log) -> Ints:
        """The pairs whose rewards are too high or too low to be chance."""
        pairs, evidence = self._by_means(log) if self._counts is None else self._by_ranks(log, self._counts)
        return pairs[np.array(evidence) > math.log(2 * max(1, len(pairs)) / _LEVEL)]

    def unlisted(self, log: Log) -> Flags:
        # Logs are often kept in single precision.
        listed = self._pair + 1j * self.reward.astype(np.float32)
        return self.known[log.pair] & ~np.isin(log.pair + 1j * log.reward.astype(np.float32), listed)

    def _by_ranks(self, log: Log, counts: Ints) -> tuple[Ints, list[float]]:
        pair = np.append(log.pair, theirs := np.repeat(self._pair, counts))
        score, variance = rank_scores(pair, np.append(log.reward, np.repeat(self.reward, counts)).astype(np.float32))
        total, spread = (np.bincount(theirs, each[len(log) :], len(self.known)) for each in (score, variance))
        spread = np.minimum(spread, np.bincount(log.pair, variance[: len(log)], len(self.known)))
        pairs = np.flatnonzero(spread > 0)
        return pairs, [surprise(total[p], spread[p], 1.0) for p in pairs]

    def _by_means(self, log: Log) -> tuple[Ints, list[float]]:
        tried, logged = log.samples.ravel(), log.pair_means(log.reward).ravel()
        off = self.reward - self.mean[self._pair]
        variance, reach = np.bincount(self._pair, self._chance * off**2, len(tried)), np.zeros(len(tried))
        np.maximum.at(reach, self._pair, np.abs(off))
        if self.unlisted(log).any():  # the log's own noise stands in for what the world leaves out
            noise: Floats = log.reward - logged[log.pair]
            variance = np.maximum(variance, log.pair_means(noise**2).ravel().clip(min=(noise**2).mean()))
            reach = reach.clip(min=np.abs(noise).max())
        pairs, gap = np.flatnonzero(self.known & (tried > 0)), logged - self.mean
        gap[np.isclose(logged, self.mean, rtol=1e-6, atol=0)] = 0
        return pairs, [
            surprise(tried[p] * gap[p], tried[p] * variance[p], reach[p]) if reach[p] or not gap[p] else math.inf
            for p in pairs
        ]


def _positions(ours: Names, theirs: Names) -> Ints:
    found = np.full(ours.count, -1)
    for position in range(ours.count):
        with suppress(InputError):
            found[position] = theirs.index(ours[position])
    return found
