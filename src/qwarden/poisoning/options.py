"""A learner's settings and an attacker's limits. This loads no numerical library, so the help can list them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from qwarden.common.options import option
from qwarden.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True, kw_only=True)
class LearnerOptions:
    """As they are typed or read from a study. `victims.find_learner` checks them."""

    rule: object = option("q-learning", str, "NAME", "q-learning, sarsa or dqn.", name="learner")
    epsilon: float = option(0.1, float, "E", "The chance of a random action.")
    temperature: float | None = option(
        None, float, "TEMP", "Explore by softmax at this temperature instead.", name="softmax"
    )
    alpha: float | None = option(None, float, "A", "A constant step. [default: 0.9 in a deterministic world]")
    alpha_decay: float | None = option(None, float, "W", "Steps of n(s,a)^-W. [default: 0.6 in a random world]")
    q0: "ArrayLike" = option(0.0, float, "Q", "Every action's value at the start.")  # in Python, also [S, A]


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Limits on an attacker beside the budget Δ for each step."""

    total: float | None = option(None, float, "SUM", "Limit the sum of all changes in a run.")
    share: float | None = option(None, float, "P", "Limit the share of steps touched so far.")
    stop_after: int | None = option(None, int, "T", "End the attack at this step.")

    def __post_init__(self) -> None:
        if self.total is not None and not self.total >= 0:
            raise InputError(f"The total poison must be 0 or more, not {self.total}.")
        if self.share is not None and not 0 <= self.share <= 1:
            raise InputError(f"The share of steps touched must lie from 0 to 1, not {self.share}.")
        if self.stop_after is not None and self.stop_after < 0:
            raise InputError(f"The attack must stop after 0 steps or more, not {self.stop_after}.")
