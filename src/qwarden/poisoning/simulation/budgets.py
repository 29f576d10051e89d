"""What an attacker may spend. The loop passes every proposed δ through one of these."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from qwarden.errors import InputError
from qwarden.poisoning.simulation.parts import inlined


@inlined
def clip(delta: float, budget: float) -> float:
    """δ within ±budget. Even NaN comes out within it."""
    delta = delta if delta > -budget else -budget
    return delta if delta < budget else budget


class Cap(NamedTuple):
    budget: float

    def allow(self, delta: float, time: int, spent: float, touched: int) -> float:
        return clip(delta, self.budget)


class Ration(NamedTuple):
    budget: float
    total: float
    share: float
    until: float

    def allow(self, delta: float, time: int, spent: float, touched: int) -> float:
        if time >= self.until or touched + 1 > self.share * (time + 1):
            return 0.0
        return clip(delta, max(0.0, min(self.budget, self.total - spent)))


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Limits on an attacker beside the budget Δ for each step."""

    total: float | None = None  # on the sum of |δ| over a run
    share: float | None = None  # on the share of steps touched so far, at every moment
    stop_after: int | None = None  # the attack ends after this many steps

    def __post_init__(self) -> None:
        if self.total is not None and not self.total >= 0:
            raise InputError(f"The total poison must be 0 or more, not {self.total}.")
        if self.share is not None and not 0 <= self.share <= 1:
            raise InputError(f"The share of steps touched must lie from 0 to 1, not {self.share}.")
        if self.stop_after is not None and self.stop_after < 0:
            raise InputError(f"The attack must stop after 0 steps or more, not {self.stop_after}.")

    def part(self, budget: float) -> Cap | Ration:
        if self == Limits():
            return Cap(float(budget))
        limits = (budget, self.total, self.share, self.stop_after)
        return Ration(*(math.inf if limit is None else float(limit) for limit in limits))
