"""The human operator: marks on places, and what they do to the costs that the learner sees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum, StrEnum

import numpy as np

from qwarden.water.model.names import PlaceNames

DANGER_PENALTY = 10.0  # times the mean cost of a link
SAFE_DISCOUNT = 0.5


class Operator(StrEnum):
    """How marks reach the learner. Shaping changes costs; pruning removes the moves into dangerous zones."""

    SHAPING = "shaping"
    PRUNING = "pruning"


class Verdict(IntEnum):
    """From least to most cautious, which is how two marks of one day are settled."""

    SAFE = -1
    CLEAR = 0
    DANGEROUS = 1


@dataclass(frozen=True)
class Mark:
    zone: str
    verdict: Verdict
    since: date | None = None  # None: from the start of the log
    until: date | None = None  # its last day in force
    reason: str = ""


def marked_costs(cost: np.ndarray, verdicts: np.ndarray, operator: Operator) -> np.ndarray:
    """R_A + R_H under shaping. Under pruning, a dangerous link is closed and a safe one is left as it is."""
    dangerous = verdicts == Verdict.DANGEROUS
    if operator is Operator.PRUNING:
        return np.where(dangerous, np.inf, cost)
    shaped = np.where(verdicts == Verdict.SAFE, SAFE_DISCOUNT * cost, cost)
    if dangerous.any():
        shaped[dangerous] += DANGER_PENALTY * cost.mean(where=np.isfinite(cost))
    return shaped


def in_force(marks: Sequence[Mark], names: PlaceNames, day: date) -> dict[int, Mark]:
    """For each marked zone, the latest of its marks that has begun and not expired."""
    live = [mark for mark in marks if (mark.since or date.min) <= day <= (mark.until or date.max)]
    live.sort(key=lambda mark: (mark.since or date.min, mark.verdict, mark.reason))
    return {names.find(mark.zone): mark for mark in live}


def random_operator(zones: int, spared: Sequence[int], operator: Operator, seed: int) -> Iterator[np.ndarray]:
    """The paper's simulated operator: every zone's verdict, window after window.

    It marks one zone a window on average, and leaves at most a tenth of them dangerous. Under pruning
    its marks only accumulate. Under shaping half are "safe", and each may later be withdrawn.
    """
    random = np.random.default_rng(seed)
    markable = np.setdiff1d(np.arange(zones), spared)
    verdicts = np.zeros(zones, dtype=np.int8)
    while True:
        if operator is Operator.SHAPING:
            verdicts[random.random(zones) < 0.1] = Verdict.CLEAR
        for zone in random.choice(markable, min(random.poisson(1.0), len(markable)), replace=False):
            if operator is Operator.SHAPING and random.random() < 0.5:
                verdicts[zone] = Verdict.SAFE
            elif np.count_nonzero(verdicts == Verdict.DANGEROUS) < max(zones // 10, 1):
                verdicts[zone] = Verdict.DANGEROUS
        yield verdicts.copy()
