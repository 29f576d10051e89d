"""The human operator: marks on places, and what they do to the costs that the learner sees."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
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
    entry: int | None = None  # in the console's log, which knows the order of one day's marks

    def holds_on(self, day: date) -> bool:
        return (self.since or date.min) <= day <= (self.until or date.max)

    @property
    def made(self) -> date:
        """For telling which is the latest. An undated danger may be the newest word, so it counts as that."""
        return self.since or (date.max if self.verdict is Verdict.DANGEROUS else date.min)


class MarkTable(tuple[Mark, ...]):
    """The marks of a file, with what a result should say of it."""

    ignored_columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def marked_costs(cost: np.ndarray, verdicts: np.ndarray, operator: Operator) -> np.ndarray:
    """R_A + R_H under shaping. Under pruning, a dangerous link is closed and a safe one is left as it is."""
    dangerous = verdicts == Verdict.DANGEROUS
    if operator is Operator.PRUNING:
        return np.where(dangerous, np.inf, cost)
    shaped = np.where(verdicts == Verdict.SAFE, SAFE_DISCOUNT * cost, cost)
    if dangerous.any():
        shaped[dangerous] += DANGER_PENALTY * cost.mean(where=np.isfinite(cost))
    return shaped


def in_force(marks: Iterable[Mark], names: PlaceNames, day: date) -> dict[int, Mark]:
    """For each marked place, the latest of its marks that has begun and not expired, wherever it came from."""
    by_place = defaultdict(list)
    for mark in marks:
        if mark.holds_on(day):
            by_place[names.find(mark.zone)].append(mark)
    return {place: _latest(own) for place, own in by_place.items()}


def _latest(marks: Sequence[Mark]) -> Mark:
    """Of those whose order is in doubt, the most cautious."""
    last_entry = max(mark.entry or 0 for mark in marks)
    rivals = (mark for mark in marks if mark.entry in (None, last_entry))
    return max(rivals, key=lambda mark: (mark.made, mark.verdict, mark.reason))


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
