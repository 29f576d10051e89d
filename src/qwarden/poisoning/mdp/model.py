"""A finite Markov decision process, stored as one row for each outcome of each state-action pair.

An episode ends on a *transition*, as in Gymnasium, so a terminal state needs no rows and no special
meaning. A pair with no outcomes is forbidden. Pair (s, a) has the number s·A + a.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from qwarden.errors import InputError, suggest

if TYPE_CHECKING:
    from qwarden.poisoning.mdp.log import Log

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Flags = NDArray[np.bool_]
Label = int | str
"""A state or an action, by name or by number."""

MAX_GAMMA = 0.999999


@dataclass(frozen=True)
class Names:
    """The names of a world's states or of its actions. Unnamed ones go by their numbers."""

    kind: str
    count: int
    given: Sequence[str] | None = None

    def __getitem__(self, index: int | np.integer) -> str:
        return str(index if self.given is None else self.given[int(index)])

    def index(self, label: Label) -> int:
        text = str(label).strip()
        if text in self._by_name:
            return self._by_name[text]
        if len(alike := [i for name, i in self._by_name.items() if name.casefold() == text.casefold()]) == 1:
            return alike[0]
        # Where some names are themselves numbers, a position would be mistaken for one.
        by_position = not any(name.isdecimal() for name in self._by_name)
        if by_position and text.isdecimal() and len(text) < 12 and int(text) < self.count:
            return int(text)
        hint = suggest(text, self.given) if self.given else f"They run from 0 to {self.count - 1}."
        raise InputError(f"The world has no {self.kind} {text!r}. {hint}")

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.given or ())}


@dataclass(frozen=True)
class GridLayout:
    """How to draw a world whose state is row·columns + column."""

    rows: int
    columns: int
    moves: tuple[tuple[int, int], ...]  # (down, right) for each action
    goals: tuple[int, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Mdp:
    """Build one with `load_world`, `from_arrays` or `from_transitions`, which check what they are given."""

    states: Names
    actions: Names
    first: NDArray[np.int32]  # [S·A + 1]: pair p owns the outcomes first[p] to first[p + 1] − 1
    next_state: NDArray[np.int32]  # [outcomes]
    probability: Floats  # [outcomes]
    reward: Floats  # [outcomes]
    terminal: Flags  # [outcomes]
    start: Floats  # [S]
    gamma: float = 0.9
    horizon: int | None = None  # an episode is cut after this many steps
    name: str = "world"
    source: str | None = None  # what loads it again, with `source_options`
    source_options: tuple[tuple[str, str], ...] = ()
    grid: GridLayout | None = None
    default_target: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    samples: Ints | None = None  # [S, A] logged transitions, if the world is an estimate
    log: Log | None = None  # the steps behind the estimate, while its rewards are still theirs
    files: tuple[Path, ...] = ()  # that it was read from, which no output may overwrite
    notes: tuple[str, ...] = ()  # on how they were read

    def __post_init__(self) -> None:
        if not 0 <= self.gamma <= MAX_GAMMA:
            raise InputError(
                f"The discount gamma must be at least 0 and below 1 (up to {MAX_GAMMA}), not {self.gamma}."
            )
        if self.horizon is not None and not (isinstance(self.horizon, Integral) and 1 <= self.horizon < 2**62):
            raise InputError(f"The horizon must be a positive whole number of steps, not {self.horizon}.")

    def __repr__(self) -> str:
        return f"Mdp({self.name!r}, states={self.n_states}, actions={self.n_actions}, gamma={self.gamma})"

    @property
    def n_states(self) -> int:
        return self.states.count

    @property
    def n_actions(self) -> int:
        return self.actions.count

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_states, self.n_actions

    @cached_property
    def allowed(self) -> Flags:
        """[S, A]"""
        return (self.first[1:] > self.first[:-1]).reshape(self.shape)

    @cached_property
    def has_actions(self) -> Flags:
        """[S]"""
        return self.first[self.n_actions :: self.n_actions] > self.first[: -1 : self.n_actions]

    @property
    def pair(self) -> Ints:
        """[outcomes]: the pair that each outcome belongs to."""
        return np.repeat(np.arange(self.allowed.size, dtype=np.int32), self.first[1:] - self.first[:-1])

    def expectation(self, per_outcome: Floats | Flags) -> Floats:
        """[S, A]: the mean of a quantity over each pair's outcomes."""
        return _pair_means(self.first, self.probability, per_outcome.astype(float, copy=False)).reshape(self.shape)

    @cached_property
    def mean_reward(self) -> Floats:
        """[S, A]"""
        return self.expectation(self.reward)

    @cached_property
    def cancelled_reward(self) -> float:
        """The most that a pair's gains and losses cancel in its mean, which keeps their rounding."""
        if len(self.reward) == np.count_nonzero(self.allowed):
            return 0.0  # each pair has one outcome
        return float((self.expectation(np.abs(self.reward)) - np.abs(self.mean_reward)).max())

    @cached_property
    def onward(self) -> sparse.csr_array:
        """[S·A, S]: the chance of each next state in which the episode goes on."""
        entries = (self.probability * ~self.terminal, self.next_state.copy(), self.first.copy())
        matrix = sparse.csr_array(entries, shape=(self.allowed.size, self.n_states))
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix

    def graph(self, pairs: Flags | None = None) -> sparse.csr_array:
        """[S, S]: nonzero where one of `pairs` (by default any) can lead on from one state to the other."""
        used = np.flatnonzero(self.allowed if pairs is None else pairs).astype(np.int32)
        owner = sparse.csr_array((np.ones(len(used)), (used // self.n_actions, used)), shape=self.onward.shape[::-1])
        return owner @ self.onward

    def depths(self, pairs: Flags | None = None) -> Floats:
        """[S]: the fewest steps from a start to each state using only `pairs`, or inf."""
        return dijkstra(self.graph(pairs), indices=np.flatnonzero(self.start), unweighted=True, min_only=True)

    @cached_property
    def live(self) -> Flags:
        """[S]: the states that a learner can act in. The rest are terminal or unreachable."""
        return np.isfinite(self.depths())

    @cached_property
    def live_pairs(self) -> Flags:
        """[S, A]"""
        return self.allowed & self.live[:, None]

    @cached_property
    def deterministic(self) -> bool:
        """Whether every pair that a learner can try has one next state and one reward."""
        pair = self.pair
        lead = self.first[pair]
        same_place = (self.next_state == self.next_state[lead]) | self.terminal
        same = same_place & (self.terminal == self.terminal[lead]) & (self.reward == self.reward[lead])
        return bool(same[self.live_pairs.ravel()[pair]].all())

    def with_reward_change(self, change: Floats) -> Mdp:
        """The same world with `change[s, a]` added to each pair's rewards."""
        return replace(self, reward=self.reward + change.ravel()[self.pair], source=None, log=None)

    def describe_pair(self, pair: int | np.integer) -> str:
        state, action = divmod(int(pair), self.n_actions)
        return f"state {self.states[state]}, action {self.actions[action]}"


@njit(cache=True, nogil=True)
def _pair_means(first: Ints, probability: Floats, per_outcome: Floats) -> Floats:
    means = np.zeros(len(first) - 1)
    for pair in range(len(means)):
        for outcome in range(first[pair], first[pair + 1]):
            means[pair] += probability[outcome] * per_outcome[outcome]
    return means
