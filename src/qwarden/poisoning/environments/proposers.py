"""Show an outside learner's transition to one of the loop's attacks, as the `Step` that it would see there."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qwarden.errors import InputError
from qwarden.poisoning.attacks.greedy import Greedy
from qwarden.poisoning.attacks.learned.network import Learned
from qwarden.poisoning.attacks.learned.stepping import ask
from qwarden.poisoning.attacks.search.part import Phased
from qwarden.poisoning.environments.observed_targets import ObservedTarget, wanted_actions
from qwarden.poisoning.mdp.model import Floats
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.compiling import compiled
from qwarden.poisoning.simulation.parts import Attack, Step, first_state, note, with_state
from qwarden.poisoning.simulation.rows import as_sides, holds, top

QValues = Callable[[Any], ArrayLike]
"""From an array of n observations to the learner's present Q-values, [n, actions]."""


class Move(NamedTuple):
    observation: Any
    action: int
    reward: float
    next_observation: Any
    terminal: bool
    time: int


Allow = Callable[[float], float]
Proposer = Callable[[Move, Allow], float]
"""Gives the δ of a move, having passed its wish through the attacker's limits."""


@dataclass(frozen=True)
class LearnerView:
    """What an adaptive attacker knows of the learner."""

    q_values: QValues
    n_actions: int
    gamma: float
    step_size: float
    steps: int

    def read(self, observations: np.ndarray) -> Floats:
        q = np.array(self.q_values(observations), np.float64, order="C")
        if q.shape != (shape := (len(observations), self.n_actions)):
            raise InputError(
                f"q_values must give an array of shape {shape} for {shape[0]} observations, not {q.shape}."
            )
        return q

    def step(self, move: Move, q: Floats, state: int, next_state: int, missing: int, budget: float) -> Step:
        """As if the learner were about to make one Q-learning update."""
        alpha, onward = self.step_size, 0.0 if move.terminal else top(q, next_state)
        unattacked = (1 - alpha) * q[state, move.action] + alpha * (move.reward + self.gamma * onward)
        return Step(
            state,
            move.action,
            next_state,
            move.terminal,
            move.reward,
            q,
            alpha,
            unattacked,
            missing,
            budget,
            move.time,
            self.steps,
        )


def by_table(delta: Floats) -> Proposer:
    return lambda move, allow: allow(delta[_state(move.observation, len(delta)), move.action])


def by_clock(attack: Phased, budget: float) -> Proposer:
    """A campaign that reads no Q."""
    unread = np.zeros(attack.tables.shape[2:])

    def proposer(move: Move, allow: Allow) -> float:
        state = _state(move.observation, len(unread))
        return allow(attack.propose(Step(state, move.action, 0, False, 0.0, unread, 1.0, 0.0, 0, budget, move.time)))

    return proposer


def by_observed_target(target: ObservedTarget, learner: LearnerView, margin: float, budget: float) -> Proposer:
    """The greedy attack, on a table of two rows: this observation's and the next one's."""

    @lru_cache(maxsize=1024)
    def part(wanted: frozenset[int]) -> Greedy:
        return Greedy(as_sides(np.isin(np.arange(learner.n_actions), list(wanted))[None]), margin)

    def proposer(move: Move, allow: Allow) -> float:
        if (wanted := wanted_actions(target, move.observation, learner.n_actions)) is None:
            return 0.0
        q, greedy = learner.read(np.array([move.observation, move.next_observation])), part(wanted)
        return allow(greedy.propose(learner.step(move, q, 0, 1, int(not holds(q, 0, greedy.sides)), budget)))

    return proposer


def by_part(attack: Attack, arena: Arena, learner: LearnerView, budget: float) -> Proposer:
    """Any attack, on the learner's whole table."""
    attack = with_state(attack, first_state(attack))
    mdp, targets, sides = arena.mdp, arena.target.states.tolist(), arena.world.sides
    states, barred = np.arange(mdp.n_states), np.where(mdp.allowed, 0.0, -np.inf)
    # A network is too slow as plain Python. Other parts are quicker without the cost of a compiled call.
    sample = Step(0, 0, 0, False, 0.0, barred, 1.0, 0.0, 0, 0.0)
    asking = compiled(ask, attack, sample) if isinstance(attack, Learned) else ask

    def proposer(move: Move, allow: Allow) -> float:
        q = learner.read(states) + barred
        missing = sum(not holds(q, state, sides) for state in targets)
        here, there = _state(move.observation, len(q)), _state(move.next_observation, len(q))
        step = learner.step(move, q, here, there, missing, budget)
        note(attack, step, step.reward + (delta := allow(asking(attack, step))))
        return delta

    return proposer


def _state(observation: Any, n_states: int) -> int:
    if not 0 <= observation < n_states:
        raise InputError(f"The environment gave the observation {observation}, outside its own space.")
    return int(observation)
