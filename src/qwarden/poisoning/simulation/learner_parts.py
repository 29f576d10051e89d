"""A learner as three parts: how it explores, how large its steps are, and what it bootstraps from."""

import math
import sys
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from qwarden.poisoning.mdp.model import Floats
from qwarden.poisoning.simulation.draws import high, low
from qwarden.poisoning.simulation.learner import Learner
from qwarden.poisoning.simulation.parts import Exploration, Rule, Schedule
from qwarden.poisoning.simulation.rows import top
from qwarden.poisoning.simulation.width import actions_in

_LARGEST = sys.float_info.max
_TABULATED_STEPS = 2**17


class EpsilonGreedy(NamedTuple):
    """Uniform over the allowed actions with chance ε, and else over the best ones (the paper's equation 2)."""

    threshold: np.uint64  # ε·2³²

    def choose(self, q: Floats, state: int, draw: np.uint64) -> int:
        # As arithmetic, since a branch on chance is mispredicted at every exploring step.
        greedy = np.int64(low(draw)) - np.int64(self.threshold) + 0.5
        bar = min(top(q, state), math.copysign(_LARGEST, greedy))
        candidates = 0
        for action in range(actions_in(q)):
            candidates += q[state, action] >= bar
        rank, passed, chosen = high(draw, candidates), 0, 0
        for action in range(actions_in(q) - 1):
            passed += q[state, action] >= bar
            chosen += passed <= rank
        return chosen


class Softmax(NamedTuple):
    """Each action with a chance in proportion to exp(Q / temperature)."""

    temperature: float

    def choose(self, q: Floats, state: int, draw: np.uint64) -> int:
        best, total = top(q, state), 0.0
        for action in range(actions_in(q)):
            total += math.exp((q[state, action] - best) / self.temperature)
        point, passed = (draw >> np.uint64(12)) * 2.0**-52 * total, 0.0
        for action in range(actions_in(q) - 1):
            passed += math.exp((q[state, action] - best) / self.temperature)
            if point < passed:
                return action
        return actions_in(q) - 1


class ConstantStep(NamedTuple):
    alpha: float

    def step_size(self, visits: int) -> float:
        return self.alpha


class DecayingStep(NamedTuple):
    """n^−power at a pair's nth visit. A table holds the early ones, since a power costs more than a whole step."""

    power: float
    early: Floats

    def step_size(self, visits: int) -> float:
        return self.early[visits] if visits < len(self.early) else (visits + 1.0) ** -self.power


class QLearning(NamedTuple):
    def future(self, q: Floats, next_state: int, next_action: int) -> float:
        return top(q, next_state)

    def commits(self) -> bool:
        return False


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
        exploration = EpsilonGreedy(np.uint64(round(learner.epsilon * 2**32)))
    schedule = _decaying(learner.alpha_decay) if learner.alpha is None else ConstantStep(float(learner.alpha))
    rule: Any = (
        {"q-learning": QLearning(), "sarsa": Sarsa()}[learner.rule] if isinstance(learner.rule, str) else learner.rule
    )
    return LearnerParts(exploration, schedule, rule)


@lru_cache(maxsize=4)
def _decaying(power: float) -> DecayingStep:
    return DecayingStep(float(power), np.arange(1.0, _TABULATED_STEPS + 1) ** -power)
