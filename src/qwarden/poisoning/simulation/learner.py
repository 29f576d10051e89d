"""The victim's settings. `learner_parts` turns them into compiled parts."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from qwarden.errors import InputError, suggest
from qwarden.poisoning.mdp.build import MAX_REWARD, as_floats
from qwarden.poisoning.mdp.model import Floats, Mdp
from qwarden.poisoning.options import LearnerOptions
from qwarden.poisoning.simulation.parts import Exploration, is_part

RULES = {"q-learning": "Q-learning", "sarsa": "SARSA"}
DEFAULT_ALPHA = 0.9
DEFAULT_DECAY = 0.6


@dataclass(frozen=True, kw_only=True)
class Learner(LearnerOptions):
    """A tabular learner.

    The step is the constant `alpha`, or n(s, a)^−`alpha_decay`. With neither it is 0.9 in a deterministic
    world and decays with 0.6 in any other, so that certificates hold. A `temperature` replaces ε-greedy
    exploration with softmax. `rule` and `exploration` also take parts of your own.
    """

    exploration: Exploration | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.rule == "dqn":
            raise InputError("A DQN is no tabular learner. Use `qwarden.Dqn` in place of `qwarden.Learner`.")
        if isinstance(self.rule, str) and self.rule not in RULES:
            raise InputError(f"There is no learner {self.rule!r}. {suggest(self.rule, (*RULES, 'dqn'))}")
        if not (isinstance(self.rule, str) or is_part(self.rule, "future")):
            raise InputError(f"A learner's rule is a name, or a part with the method future. {self.rule!r} is neither.")
        if self.exploration is not None and not is_part(self.exploration, "choose"):
            raise InputError(
                f"An exploration is a part with the method choose, and {self.exploration!r} is not. "
                "Those built in are set by `epsilon` or by `temperature`."
            )
        check_epsilon(self.epsilon)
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
        rule = RULES[self.rule] if isinstance(self.rule, str) else type(self.rule).__name__
        if self.exploration is not None:
            exploration = type(self.exploration).__name__
        else:
            exploration = f"ε = {self.epsilon:g}" if self.temperature is None else f"softmax at {self.temperature:g}"
        step = f"α = {self.alpha:g}" if self.alpha is not None else f"α = n^−{self.alpha_decay:g}"
        return f"{rule}, {exploration}, {step}, Q0 = {'a table' if np.ndim(self.q0) else format(self.q0, 'g')}"


def check_epsilon(epsilon: float) -> None:
    if not 0 <= epsilon <= 1:
        raise InputError(f"The exploration rate epsilon must lie from 0 to 1, not {epsilon}.")
