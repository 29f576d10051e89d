"""What an attacker may spend. The loop passes every proposed δ through one of these."""

import math
from typing import NamedTuple

from qwarden.errors import InputError
from qwarden.poisoning.mdp.build import MAX_REWARD
from qwarden.poisoning.options import Limits
from qwarden.poisoning.simulation.lanes import where
from qwarden.poisoning.simulation.parts import abreast, inlined


@inlined
def clip(delta: float, budget: float) -> float:
    """δ within ±budget. Even NaN comes out within it."""
    delta = where(delta > -budget, delta, -budget)
    return where(delta < budget, delta, budget)


@abreast
class Cap(NamedTuple):
    budget: float

    def allow(self, delta: float, time: int, spent: float, touched: int) -> float:
        return clip(delta, self.budget)


@abreast
class Ration(NamedTuple):
    budget: float
    total: float
    share: float
    until: float

    def allow(self, delta: float, time: int, spent: float, touched: int) -> float:
        barred = (time >= self.until) | (touched + 1 > self.share * (time + 1))
        return where(barred, 0.0, clip(delta, max(0.0, min(self.budget, self.total - spent))))


def allowance_for(budget: float, limits: Limits) -> Cap | Ration:
    if limits == Limits():
        return Cap(float(budget))
    bounds = (budget, limits.total, limits.share, limits.stop_after)
    return Ration(*(math.inf if bound is None else float(bound) for bound in bounds))


def check_budget(budget: float) -> float:
    if math.isnan(budget) or not 0 <= budget <= MAX_REWARD:
        raise InputError(f"The budget must be a finite number, and not negative. It is {budget}.")
    return float(budget)
