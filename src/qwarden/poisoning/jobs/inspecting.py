"""`inspect`: what in a log was tampered with, what that decided, and a policy to ship anyway."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from qwarden.common.notebook import Shown
from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.errors import InputError
from qwarden.poisoning.certificates.conditions import precision_obstacle
from qwarden.poisoning.loaders.load import LogSource, World, load_log, load_world, names_a_file
from qwarden.poisoning.logs.decisions import MAX_STATES, Decision, Flips
from qwarden.poisoning.logs.floors import Tampering
from qwarden.poisoning.logs.sampling import CONFIDENCE, proved_floor
from qwarden.poisoning.logs.screening import Finding, screen
from qwarden.poisoning.logs.trusted import Reference
from qwarden.poisoning.mdp.log import Log, estimate
from qwarden.poisoning.mdp.model import Flags, Ints, Mdp
from qwarden.poisoning.mdp.solver import policy_return, solve
from qwarden.poisoning.simulation.budgets import check_budget
from qwarden.poisoning.victims.setting import Coverage, coverage_of

_WITNESSES = 20


@dataclass(frozen=True)
class Witness:
    decision: Decision
    rows: tuple[int, ...]
    rewards: tuple[float, ...]  # that those rows must be given


@dataclass(frozen=True, eq=False, kw_only=True)
class Inspection(Shown):
    """Decisions and floors are about the repaired log. Rows are numbered as a spreadsheet numbers them."""

    log: str
    gamma: float
    trusted: str | None
    budget: float | None
    rows: int | None
    reward_range: tuple[float, float]
    notes: tuple[str, ...]
    coverage: Coverage
    findings: tuple[Finding, ...]
    flagged_rows: tuple[int, ...]
    flagged_pairs: tuple[dict[str, str], ...]
    policy: dict[str, str]  # the one to ship
    repaired_policy: dict[str, str]  # solved without the flagged rows
    policy_as_logged: dict[str, str]
    decisions: tuple[Decision, ...]  # of `repaired_policy`, the most fragile first
    witnesses: tuple[Witness, ...]  # for the first of them
    rows_to_flip: int | None
    budget_to_flip: float | None
    reason: str | None  # why no decisions are given
    estimated_return: float
    tampering_floor: float  # the estimate, less the worst that `budget` and `rows` allow
    floor_proved_best: bool
    sampling_error: float
    return_floor: float  # less both
    confidence: float = CONFIDENCE
    sampling_basis: str = "proof"
    steps: Log = field(metadata=NOT_IN_JSON, repr=False)
    flagged: Flags = field(metadata=NOT_IN_JSON, repr=False)
    files: tuple[Path, ...] = field(metadata=NOT_IN_JSON, repr=False)


def inspect(
    log: LogSource,
    *,
    trusted: "World | None" = None,
    budget: float | None = None,
    rows: int | None = None,
    reward_range: tuple[float, float] | None = None,
    gamma: float | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    progress: Progress = silent,
) -> Inspection:
    """`budget` and `rows` limit the tampering that may have gone unseen. `trusted` is a clean log or a known world."""
    budget = None if budget is None else check_budget(budget)
    if rows is not None and rows < 0:
        raise InputError(f"`rows` must be 0 or more, not {rows}.")
    if reward_range and not -math.inf < reward_range[0] <= reward_range[1] < math.inf:
        raise InputError("`reward_range` must be the least honest reward and then the greatest.")
    progress("Reading the log", 0.0)
    steps = prepared(load_log(log, columns, encoding), gamma)
    known = None if trusted is None else _load_trusted(trusted, columns, encoding)
    progress("Screening the rewards", 0.3)
    screening = screen(steps, Reference(steps, known) if known else None, reward_range)
    kept = screening.repaired
    low, high = map(float, reward_range or (kept.reward.min(), kept.reward.max()))

    progress("Pricing each decision", 0.6)
    solution = solve(mdp := estimate(kept, mean_rewards=True))
    repaired = solution.greedy.argmax(axis=1)
    as_logged = repaired if kept is steps else solve(estimate(steps, mean_rewards=True)).greedy.argmax(axis=1)
    reason = size_obstacle(mdp) or precision_obstacle(mdp, solution)
    flips = None if reason else Flips(kept, mdp, solution, (low, high))
    decisions = flips.decisions if flips else ()

    progress("Proving a floor", 0.8)
    # Under a budget alone, the true rewards may lie below every one that was logged.
    least = low if reward_range or budget is None else low - budget
    room = (kept.reward - least).clip(0, budget) if budget or rows else np.zeros(len(kept))
    tampering = Tampering(kept, mdp, room, rows)
    policy, tampering_floor, proved_best = tampering.best_policy()
    most = high if reward_range or budget is None else high + budget
    floor = min(tampering_floor, proved_floor(kept, mdp, policy, tampering.lowest_means, (least, most)))
    return Inspection(
        log=steps.name,
        gamma=steps.gamma,
        trusted=known.name if known else None,
        budget=budget,
        rows=rows,
        reward_range=(low, high),
        notes=steps.notes + (known.notes if known else ()),
        coverage=coverage_of(mdp, kept.samples),
        findings=screening.findings,
        flagged_rows=tuple(steps.row[screening.flagged].tolist()),
        flagged_pairs=tuple(
            dict(zip(("state", "action"), steps.pair_names(pair), strict=True)) for pair in screening.suspect_pairs
        ),
        policy=_named(mdp, policy),
        repaired_policy=_named(mdp, repaired),
        policy_as_logged=_named(mdp, as_logged),
        decisions=decisions,
        witnesses=tuple(_witness(kept, flips, d) for d in decisions[:_WITNESSES] if flips and d.rows_to_flip),
        rows_to_flip=decisions[0].rows_to_flip if decisions else None,
        budget_to_flip=min((decision.budget_to_flip for decision in decisions), default=None),
        reason=reason,
        estimated_return=policy_return(mdp, policy[:, None] == np.arange(mdp.n_actions)),
        tampering_floor=float(tampering_floor),
        floor_proved_best=proved_best,
        sampling_error=float(tampering_floor - floor),
        return_floor=float(floor),
        steps=steps,
        flagged=screening.flagged,
        files=steps.files + (known.files if known else ()),
    )


def prepared(log: Log, gamma: float | None) -> Log:
    """No ending is inferred from the rewards, as they are what is in doubt."""
    terminal = np.zeros(len(log), bool) if log.terminal is None else log.terminal
    return replace(log, terminal=terminal, gamma=log.gamma if gamma is None else gamma)


def size_obstacle(mdp: Mdp) -> str | None:
    if mdp.n_states <= MAX_STATES or not mdp.onward.nnz:
        return None
    return f"Decisions are priced for up to {MAX_STATES:,} states, and this log has {mdp.n_states:,}."


def _load_trusted(source: World, columns: Mapping[str, str] | None, encoding: str | None) -> Mdp:
    if columns and (hasattr(source, "columns") or (isinstance(source, str | Path) and names_a_file(source))):
        return estimate(load_log(source, columns, encoding))
    return load_world(source, encoding=encoding)


def _named(mdp: Mdp, policy: Ints) -> dict[str, str]:
    return {mdp.states[state]: mdp.actions[policy[state]] for state in np.flatnonzero(mdp.has_actions)}


def _witness(log: Log, flips: Flips, decision: Decision) -> Witness:
    steps, rewards = flips.witness(decision)
    return Witness(decision, tuple(log.row[steps].tolist()), tuple(rewards.tolist()))
