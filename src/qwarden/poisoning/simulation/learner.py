"""The victim's settings. `simulation.learners` turns them into compiled parts."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qwarden.errors import InputError, suggest
from qwarden.poisoning.mdp.build import MAX_REWARD, as_floats
from qwarden.poisoning.mdp.model import Floats, Mdp

RULES = ("q-learning", "sarsa")
DEFAULT_ALPHA = 0.9
DEFAULT_DECAY = 0.6


@dataclass(frozen=True, kw_only=True)
class Learner:
    """A tabular learner.

    The step is the constant `alpha`, or n(s, a)^−`alpha_decay`. With neither it is 0.9 in a deterministic
    world and decays with 0.6 in any other, so that certificates hold. A `temperature` replaces ε-greedy
    exploration with softmax. `rule` and `exploration` also take parts of your own.
    """

    rule: Any = "q-learning"
    epsilon: float = 0.1
    temperature: float | None = None
    alpha: float | None = None
    alpha_decay: float | None = None
    q0: ArrayLike = 0.0  # a number or [S, A]
    exploration: Any = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.rule == "dqn":
            raise InputError(
                "This job is for tabular learners, and no certificate covers a DQN. "
                "To attack one, use `qwarden attack --learner dqn`, or `qwarden.attack_dqn`."
            )
        if isinstance(self.rule, str) and self.rule not in RULES:
            raise InputError(f"There is no learner {self.rule!r}. {suggest(self.rule, (*RULES, 'dqn'))}")
        _check_epsilon(self.epsilon)
        if self.temperature is not None and not 0 < self.temperature < math.inf:
            raise InputError(f"The softmax temperature must be above 0, not {self.temperature}.")
        if self.alpha is not None and self.alpha_decay is not None:
            raise InputError("Give a constant step (alpha) or a decaying one (alpha decay), not both.")
        if self.alpha is not None and not 0 < self.alpha <= 1:
            raise InputError(f"The step alpha must be above 0 and at most 1, not {self.alpha}.")
        if self.alpha_decay is not None and not 0 <= self.alpha_decay <= 10:
            raise InputError(f"The alpha decay must lie from 0 to 10, not {self.alpha_decay}.")
        if not (np.abs(as_floats(self.q0, "starting values q0")) <= MAX_REWARD).all():
            raise InputError("The starting values q0 must be finite numbers.")

    def settled_for(self, mdp: Mdp) -> "Learner":
        """The same learner, with the default step for this world filled in."""
        if np.ndim(self.q0) and np.shape(self.q0) != mdp.shape:
            raise InputError(f"q0 has shape {np.shape(self.q0)}. Give one number, or a table of shape {mdp.shape}.")
        if self.alpha is not None or self.alpha_decay is not None:
            return self
        return replace(self, alpha=DEFAULT_ALPHA) if mdp.deterministic else replace(self, alpha_decay=DEFAULT_DECAY)

    def initial_q(self, mdp: Mdp) -> Floats:
        """[S, A], with −inf for a forbidden action."""
        return np.where(mdp.allowed, np.asarray(self.q0, dtype=float), -np.inf)

    @property
    def is_epsilon_greedy(self) -> bool:
        return self.temperature is None and self.exploration is None

    def describe(self) -> str:
        if isinstance(self.rule, Dqn):
            return self.rule.describe()
        rule = (
            {"q-learning": "Q-learning", "sarsa": "SARSA"}[self.rule]
            if self.rule in RULES
            else type(self.rule).__name__
        )
        if self.exploration is not None:
            exploration = type(self.exploration).__name__
        else:
            exploration = f"ε = {self.epsilon:g}" if self.temperature is None else f"softmax at {self.temperature:g}"
        step = f"α = {self.alpha:g}" if self.alpha is not None else f"α = n^−{self.alpha_decay:g}"
        return f"{rule}, {exploration}, {step}, Q0 = {'a table' if np.ndim(self.q0) else format(self.q0, 'g')}"


@dataclass(frozen=True, kw_only=True)
class Dqn:
    """A deep victim, for `attack_dqn`. No certificate covers it."""

    epsilon: float = 0.1
    exploring: float = 0.2  # the share of a run over which ε falls from 1
    hidden: tuple[int, ...] = (64, 64)
    batch: int = 64
    rate: float = 5e-3  # Adam's at first; it falls to a twentieth over the run
    tau: float = 0.02  # how far the trailing network moves at each update
    steps_per_update: int = 2

    def __post_init__(self) -> None:
        _check_epsilon(self.epsilon)
        if not all(isinstance(n, int) and 1 <= n <= 4096 for n in (*self.hidden, self.batch, self.steps_per_update)):
            raise InputError("A DQN's layers, batch and steps per update must be whole numbers from 1 to 4,096.")
        if not (0 <= self.exploring <= 1 and 0 < self.rate <= 1 and 0 < self.tau <= 1):
            raise InputError("A DQN needs 0 ≤ exploring ≤ 1, 0 < rate ≤ 1 and 0 < tau ≤ 1.")

    def describe(self) -> str:
        return f"Double DQN, {' × '.join(map(str, self.hidden))} units, ε falling to {self.epsilon:g}"


def _check_epsilon(epsilon: float) -> None:
    if not 0 <= epsilon <= 1:
        raise InputError(f"The exploration rate epsilon must lie from 0 to 1, not {epsilon}.")
