"""A log of steps, and the world that it gives by counting."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from qwarden.poisoning.mdp.build import from_transitions
from qwarden.poisoning.mdp.model import Flags, Floats, Ints, Mdp, Names


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Log:
    """One entry for each step, in order of time."""

    name: str
    states: Names
    actions: Names
    row: Ints  # as a spreadsheet numbers it
    pair: Ints  # s·A + a
    next_state: Ints
    reward: Floats
    terminal: Flags | None  # None if the log does not say
    start: Floats | None = None  # [S]
    starts_seen: int = 0  # the episodes that `start` was counted from
    is_bandit: bool = False  # every step is an episode of its own
    gamma: float = 0.9
    horizon: int | None = None
    keep_flagged: bool = False  # the user vouches for every row
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()

    def __len__(self) -> int:
        return len(self.row)

    @cached_property
    def samples(self) -> Ints:
        """[S, A]"""
        return np.bincount(self.pair, minlength=self.states.count * self.actions.count).reshape(self.states.count, -1)

    @cached_property
    def move(self) -> Ints:
        """A number from 0 up that steps share if they have one pair, one next state and one ending."""
        return number_moves(self.pair, self.next_state, self.terminal, self.states.count)

    def pair_means(self, per_step: Floats) -> Floats:
        """[S, A], with 0 for a pair that was never tried."""
        return np.bincount(self.pair, per_step, self.samples.size).reshape(self.samples.shape) / self.samples.clip(1)

    def pair_names(self, pair: int | np.integer) -> tuple[str, str]:
        state, action = divmod(int(pair), self.actions.count)
        return self.states[state], self.actions[action]

    def only(self, kept: Flags) -> "Log":
        if kept.all():
            return self
        return replace(
            self,
            row=self.row[kept],
            pair=self.pair[kept],
            next_state=self.next_state[kept],
            reward=self.reward[kept],
            terminal=None if self.terminal is None else self.terminal[kept],
        )


def number_moves(pair: Ints, next_state: Ints, terminal: Flags | None, n_states: int) -> Ints:
    """Each entry's rank among the distinct (pair, next state, ending)."""
    key = (pair.astype(np.int64) * n_states + next_state) * 2
    if terminal is not None:
        key += terminal
    if key.max() > 4 * len(key):
        return np.unique(key, return_inverse=True)[1].astype(np.int32)
    return (np.cumsum(np.bincount(key) > 0, dtype=np.int32) - 1)[key]


def estimate(log: Log, *, mean_rewards: bool = False) -> Mdp:
    """The world whose chances are the log's shares. `mean_rewards` keeps one reward for each move, which is smaller."""
    reward, move = log.reward, log.move
    if mean_rewards:
        counts, kept = np.bincount(move), np.empty(move.max() + 1, np.int64)
        kept[move] = np.arange(len(log))
        paid = np.bincount(move, reward) / counts
    else:
        order = np.lexsort((reward, move))
        heads = np.flatnonzero(np.append(True, (np.diff(move[order]) != 0) | (np.diff(reward[order]) != 0)))
        counts, kept = np.diff(heads, append=len(log)), order[heads]
        paid = reward[kept]
    pair, next_state = log.pair[kept], log.next_state[kept]
    probability = counts / log.samples.ravel()[pair]
    # Nothing is known of a state that the log never leaves, so the estimate ends the episode there.
    terminal = None if log.terminal is None else log.terminal[kept] | (log.samples.sum(axis=1) == 0)[next_state]
    order = np.lexsort((probability, paid, next_state, pair))
    mdp = from_transitions(
        state=pair[order] // log.actions.count,
        action=pair[order] % log.actions.count,
        next_state=next_state[order],
        probability=probability[order],
        reward=paid[order],
        terminal=None if terminal is None else terminal[order],
        states=log.states.given or log.states.count,
        actions=log.actions.given or log.actions.count,
        start=log.start,
        gamma=log.gamma,
        horizon=log.horizon,
        name=log.name,
    )
    return replace(mdp, samples=log.samples, log=log, notes=log.notes, files=log.files)
