"""A learner as three parts: how it explores, how large its steps are, and what it bootstraps from."""

import math
import sys
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from qwarden.poisoning.mdp.model import Floats
from qwarden.poisoning.simulation.draws import high
from qwarden.poisoning.simulation.lanes import any_of, unsigned, where
from qwarden.poisoning.simulation.learner import Learner
from qwarden.poisoning.simulation.parts import Exploration, Rule, Schedule, abreast
from qwarden.poisoning.simulation.rows import top
from qwarden.poisoning.simulation.width import actions_in

_LARGEST = sys.float_info.max
_TABULATED_STEPS = 2**17


@abreast
class EpsilonGreedy(NamedTuple):
    """Uniform over the allowed actions with chance ε, and else over the best ones (the paper's equation 2)."""

    threshold: int  # ε·2³²

    def choose(self, q: Floats, state: int, draw: np.uint64) -> int:
        values, bar, candidates = q[state], where(unsigned(draw) < self.threshold, -_LARGEST, top(q, state)), 0
        for action in range(actions_in(q)):
            candidates += values[action] >= bar
        rank, chosen = np.int64(0) + high(draw, candidates), actions_in(q) - 1  # signed, to go below 0
        for action in range(actions_in(q) - 1):
            rank -= values[action] >= bar
            chosen -= rank < 0
        return chosen


@abreast
class Softmax(NamedTuple):
    """Each action with a chance in proportion to exp(Q / temperature)."""

    temperature: float

    def choose(self, q: Floats, state: int, draw: np.uint64) -> int:
        values, best, total = q[state], top(q, state), 0.0
        for action in range(actions_in(q)):
            total += math.exp((values[action] - best) / self.temperature)
        point, passed = (draw >> np.uint64(12)) * 2.0**-52 * total, 0.0
        chosen: Any = 0
        for action in range(actions_in(q) - 1):
            passed += math.exp((values[action] - best) / self.temperature)
            chosen += point >= passed
        return chosen


@abreast
class ConstantStep(NamedTuple):
    alpha: float

    def step_size(self, visits: int) -> float:
        return self.alpha


@abreast
class DecayingStep(NamedTuple):
    """n^−power at a pair's nth visit. A table holds the early ones, since a power costs more than a whole step."""

    power: float
    early: Floats

    def step_size(self, visits: int) -> float:
        last = unsigned(len(self.early) - 1)
        alpha, late = self.early[min(visits, last)], visits > last
        return where(late, (visits + 1.0) ** -self.power, alpha) if any_of(late) else alpha


@abreast
class QLearning(NamedTuple):
    def future(self, q: Floats, next_state: int, next_action: int) -> float:
        return top(q, next_state)

    def commits(self) -> bool:
        return False


@abreast
class Sarsa(NamedTuple):
    def future(self, q: Floats, next_state: int, next_action: int) -> float:
        return q[next_state, next_action]

    def commits(self) -> bool:
        return True


class LearnerParts(NamedTuple):
    exploration: Exploration
    schedule: Schedule
    rule: Rule


def learner_parts(learner: Learner) -> LearnerParts:
    """The parts of a learner whose step has been settled."""
    exploration: Exploration
    if learner.exploration is not None:
        exploration = learner.exploration
    elif learner.temperature is not None:
        exploration = Softmax(float(learner.temperature))
    else:
        exploration = EpsilonGreedy(round(learner.epsilon * 2**32))
    schedule = _decaying(learner.alpha_decay) if learner.alpha is None else ConstantStep(float(learner.alpha))
    rule: Any = (
        {"q-learning": QLearning(), "sarsa": Sarsa()}[learner.rule] if isinstance(learner.rule, str) else learner.rule
    )
    return LearnerParts(exploration, schedule, rule)


@lru_cache(maxsize=4)
def _decaying(power: float) -> DecayingStep:
    return DecayingStep(float(power), np.arange(1.0, _TABULATED_STEPS + 1) ** -power)
