"""Show an outside learner's move to one of the loop's attacks, as the `Step` that it would see there."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qwarden.errors import InputError
from qwarden.poisoning.attacks.blackbox.moves import Move
from qwarden.poisoning.attacks.greedy import Greedy
from qwarden.poisoning.attacks.search.part import Phased
from qwarden.poisoning.environments.observed_targets import ObservedTarget
from qwarden.poisoning.mdp.model import Floats, Ints
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.compiling import compiled
from qwarden.poisoning.simulation.parts import Attack, Step, first_state, inlined, note, propose, with_state
from qwarden.poisoning.simulation.rows import Sides, holds, top

QValues = Callable[[Any], ArrayLike]
"""From an array of n observations to the learner's present Q-values, [n, actions]."""

Pair = tuple[int, int, int, bool, float, float, int]
"""A move by number: state, action, next state, terminal, reward, budget and time."""


class LearnerView(NamedTuple):
    """What an adaptive attacker knows of the learner."""

    q_values: QValues
    n_actions: int
    update: tuple[float, float, int]  # γ, α and the length of training

    def read(self, observations: np.ndarray) -> Floats:
        q = np.asarray(self.q_values(observations), np.float64, order="C")
        if q.shape != (shape := (len(observations), self.n_actions)):
            raise InputError(
                f"q_values must give an array of shape {shape} for {shape[0]} observations, not {q.shape}."
            )
        return q

    def numbered(self, move: Move, state: int, next_state: int) -> Pair:
        action = _within(move.action, self.n_actions, "action")
        return state, action, next_state, move.terminal, move.reward, move.budget, move.time


@inlined
def _as_step(pair: Pair, update: tuple[float, float, int], q: Floats, sides: Sides, targets: Ints) -> Step:
    """As if the learner were about to make one Q-learning update."""
    (state, action, after, terminal, reward, budget, time), (gamma, alpha, steps) = pair, update
    missing = 0
    for target in targets:
        missing += not holds(q, target, sides)
    onward = 0.0 if terminal else top(q, after)
    unattacked = (1 - alpha) * q[state, action] + alpha * (reward + gamma * onward)
    return Step(state, action, after, terminal, reward, q, alpha, unattacked, missing, budget, time, steps)


def _wish(
    attack: Attack, pair: Pair, update: tuple[float, float, int], q: Floats, sides: Sides, targets: Ints
) -> float:
    return propose(attack, _as_step(pair, update, q, sides, targets))


class ByTable:
    def __init__(self, delta: Floats) -> None:
        self._delta = delta

    def __call__(self, move: Move) -> float:
        return self._delta[_place(move, self._delta)]


class ByClock:
    """A campaign that reads no Q."""

    def __init__(self, attack: Phased) -> None:
        self._attack, self._unread = attack, np.zeros(attack.tables.shape[2:])

    def __call__(self, move: Move) -> float:
        q = self._unread
        return self._attack.propose(Step(*_place(move, q), 0, False, 0.0, q, 1.0, 0.0, 0, move.budget, move.time))


class ByObservedTarget:
    """The greedy attack, on a table of two rows: this observation's and the next one's."""

    def __init__(self, target: ObservedTarget, learner: LearnerView, margin: float) -> None:
        self._target, self._learner, self._margin = target, learner, margin
        self._parts: dict[frozenset[int], Greedy] = {}

    def __call__(self, move: Move) -> float:
        if (wanted := self._target(move.observation)) is None:
            return 0.0
        learner = self._learner
        if (greedy := self._parts.get(wanted)) is None:
            row = np.isin(np.arange(learner.n_actions), list(wanted))
            greedy = self._parts[wanted] = Greedy.of(row[None], self._margin)
        q = learner.read(np.array([move.observation, move.next_observation]))
        return _wish(greedy, learner.numbered(move, 0, 1), learner.update, q, greedy.sides, np.zeros(1, int))


class ByPart:
    """Any attack, on the learner's whole table."""

    def __init__(self, attack: Attack, arena: Arena, learner: LearnerView) -> None:
        self._attack, self._learner = with_state(attack, first_state(attack))[0], learner
        self._states, self._barred = np.arange(arena.mdp.n_states), np.where(arena.mdp.allowed, 0.0, -np.inf)
        self._target = arena.world.sides, arena.target.states
        self._shown: tuple[Any, ...] = ()

    def __call__(self, move: Move) -> float:
        learner, n_states = self._learner, len(self._states)
        here, there = _within(move.observation, n_states), _within(move.next_observation, n_states)
        q = learner.read(self._states) + self._barred
        self._shown = learner.numbered(move, here, there), learner.update, q, *self._target
        return self._asking(self._attack, *self._shown)

    def note(self, move: Move, delta: float) -> None:
        if hasattr(self._attack, "note"):
            note(self._attack, _as_step(*self._shown), move.reward + delta)

    @cached_property
    def _asking(self) -> Callable[..., float]:
        """A user's part stays plain Python here, so that it may do anything."""
        ours = type(self._attack).__module__.startswith("qwarden.")
        return compiled(_wish, self._attack, *self._shown) if ours else _wish

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_asking"}


def _place(move: Move, table: Floats) -> tuple[int, int]:
    return _within(move.observation, len(table)), _within(move.action, table.shape[1], "action")


def _within(given: Any, count: int, what: str = "observation") -> int:
    if not 0 <= given < count:
        raise InputError(f"The {what}s run from 0 to {count - 1}, and {given} is not one.")
    return int(given)
