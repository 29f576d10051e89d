"""Run each test on what the ones before it left, and repair the log. Their chances of a false alarm sum to under 5%."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from qwarden.common.results import NOT_IN_JSON
from qwarden.common.words import number
from qwarden.errors import InputError
from qwarden.poisoning.logs import misfits
from qwarden.poisoning.logs.shifts import shifts
from qwarden.poisoning.logs.trusted import Reference
from qwarden.poisoning.mdp.log import Log
from qwarden.poisoning.mdp.model import Flags, Ints

_ROWS_LISTED = 12


class Sign(StrEnum):
    MISFIT = "misfit"
    SHIFT = "shift"
    DIFFERS = "differs from trusted"


@dataclass(frozen=True)
class Finding:
    sign: Sign
    state: str | None  # None if it spans several pairs
    action: str | None
    rows: int
    first_step: int  # counted from 0
    first_row: int
    last_row: int
    mean_reward: float
    expected_reward: float  # of those pairs, after the repair

    def describe(self) -> str:
        paid = f"{number(self.mean_reward)} on average, against {number(self.expected_reward)}"
        if self.sign is Sign.SHIFT:
            return f"from step {self.first_step:,} (rows {self.first_row} to {self.last_row}) it pays {paid}"
        return f"{self.rows:,} {'row pays' if self.rows == 1 else 'rows pay'} {paid}"


@dataclass(frozen=True, eq=False)
class Screening:
    findings: tuple[Finding, ...]
    flagged: Flags = field(metadata=NOT_IN_JSON, repr=False)  # for each step
    suspect_pairs: Ints = field(metadata=NOT_IN_JSON, repr=False)
    repaired: Log = field(metadata=NOT_IN_JSON, repr=False)


def screen(log: Log, reference: Reference | None = None, reward_range: tuple[float, float] | None = None) -> Screening:
    flagged = np.zeros(len(log), bool)
    if reward_range:
        flagged |= (log.reward < reward_range[0]) | (log.reward > reward_range[1])
    if reference:
        flagged |= reference.impossible(log)
    if flagged.all():
        raise InputError(f"No reward of {log.name} fits what is known of them. Look at `reward_range` and `trusted`.")
    honest = np.append(reward_range or [], reference.reward if reference else [])
    flagged[~flagged] = misfits.spikes(log.only(~flagged), honest)
    rest = log.only(~flagged)
    flagged[~flagged] = (misfits.strays(rest) | misfits.strangers(rest)) & ~_vouched(rest, reference)
    found = [(Sign.MISFIT, steps) for steps in _by_pair(log, flagged)]

    kept = np.flatnonzero(~flagged)
    for steps in shifts(log.only(~flagged)):
        found.append((Sign.SHIFT, kept[steps]))
        flagged[kept[steps]] = True

    # A pair with no row left keeps its moves, at the trusted reward or else the least of the log.
    emptied = np.bincount(log.pair[~flagged], minlength=log.samples.size) == 0
    replaced, reward = emptied.copy(), np.full(log.samples.size, log.reward[~flagged].min())
    if reference:
        differing = reference.differing(log.only(~flagged))
        found += [(Sign.DIFFERS, steps) for steps in _by_pair(log, np.isin(log.pair, differing) & ~flagged)]
        replaced[differing], reward = True, np.where(reference.known, reference.mean, reward)
    if not found:
        return Screening((), flagged, np.array([], int), log)
    mended = replace(log, reward=np.where(replaced[log.pair], reward[log.pair], log.reward))
    repaired = mended.only(~flagged | emptied[log.pair])
    expected = repaired.pair_means(repaired.reward).ravel()
    findings = tuple(_finding(log, sign, steps, float(expected[log.pair[steps]].mean())) for sign, steps in found)
    return Screening(findings, flagged, np.unique(log.pair[np.concatenate([steps for _, steps in found])]), repaired)


def name_rows(rows: Ints | tuple[int, ...]) -> str:
    more = f" and {len(rows) - _ROWS_LISTED:,} more" if len(rows) > _ROWS_LISTED else ""
    return ", ".join(map(str, rows[:_ROWS_LISTED])) + more


def _vouched(log: Log, reference: Reference | None) -> Flags:
    return np.zeros(len(log), bool) if reference is None else reference.known[log.pair] & ~reference.unlisted(log)


def _by_pair(log: Log, chosen: Flags) -> list[Ints]:
    steps = np.flatnonzero(chosen)[np.argsort(log.pair[chosen], kind="stable")]
    return np.split(steps, np.flatnonzero(np.diff(log.pair[steps])) + 1) if steps.size else []


def _finding(log: Log, sign: Sign, steps: Ints, expected: float) -> Finding:
    state, action = (None, None) if np.ptp(log.pair[steps]) else log.pair_names(log.pair[steps[0]])
    first, last, mean = int(log.row[steps[0]]), int(log.row[steps[-1]]), float(log.reward[steps].mean())
    return Finding(sign, state, action, len(steps), int(steps[0]), first, last, mean, expected)
