"""The human operator: marks on places, and what they do to the costs that the learner sees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum, StrEnum
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from qwarden.common.tables import column_key, find_headings, parse_dates, read_table, shown_day_first
from qwarden.errors import InputError, suggest
from qwarden.water.model.names import Names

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


def in_force(marks: Sequence[Mark], names: Names, day: date) -> dict[int, Mark]:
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


_HEADINGS = {
    "zone": ("zone", "zonename", "name", "neighbourhood", "neighborhood", "district", "ward", "place", "node", "asset"),
    "mark": ("mark", "status", "verdict", "state", "kind", "type", "label"),
    "date": ("date", "since", "from", "start", "startdate", "markdate", "when"),
    "until": ("until", "expires", "expiry", "to", "end", "enddate"),
    "reason": ("reason", "note", "notes", "comment"),
}
_VERDICTS = {
    "dangerous": Verdict.DANGEROUS, "danger": Verdict.DANGEROUS, "unsafe": Verdict.DANGEROUS,
    "safe": Verdict.SAFE, "clear": Verdict.CLEAR, "cleared": Verdict.CLEAR,
}  # fmt: skip


def read_marks(file: str | PathLike[str], names: Names, *, day_first: bool | None = None) -> tuple[Mark, ...]:
    """A table of `zone` and `mark`, and if wanted `date`, `until` and `reason`. No row is ever skipped."""
    path = Path(file)
    table = read_table(path, is_header=lambda row: {"zone", "mark"} <= set(_headings(row)), needs="'zone' and 'mark'")
    found = {role: table[name] for role, name in _headings(list(table.columns)).items()}
    cells = {role: found.get(role, pd.Series("", index=table.index, dtype=object)) for role in _HEADINGS}
    if day_first is None:
        day_first = shown_day_first(pd.concat([cells["date"], cells["until"]]))
    since, until = (_days(cells[role], path, day_first) for role in ("date", "until"))

    def mark(row: int) -> Mark:
        where, word = f" (row {row} of {path.name})", cells["mark"][row]
        if column_key(word) not in _VERDICTS:
            raise InputError(f"{word!r} is not a mark{where}. {suggest(word, ['dangerous', 'safe', 'clear'])}")
        if (since[row] or date.min) > (until[row] or date.max):
            raise InputError(f"A mark ends before it begins{where}.")
        zone = names[names.find(cells["zone"][row], where)]
        return Mark(zone, _VERDICTS[column_key(word)], since[row], until[row], cells["reason"][row])

    return tuple(mark(row) for row in table.index)


def _headings(row: Sequence[str]) -> dict[str, str]:
    return find_headings(row, _HEADINGS)


def _days(column: pd.Series, path: Path, day_first: bool | None) -> dict[int, date | None]:
    times = parse_dates(column, day_first=day_first)
    if (unread := times.isna() & (column != "")).any():
        raise InputError(f"{column[unread].iloc[0]!r} is not a date (row {unread.idxmax()} of {path.name}).")
    return {row: None if pd.isna(time) else time.date() for row, time in times.items()}
