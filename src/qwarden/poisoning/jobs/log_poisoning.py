"""`poison_log`: the least change to a log's rewards that changes what is learned from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from qwarden.common.results import NOT_IN_JSON
from qwarden.errors import InputError
from qwarden.poisoning.certificates.static import StaticDesign
from qwarden.poisoning.jobs.inspecting import prepared, size_obstacle
from qwarden.poisoning.loaders.load import LogSource, load_steps
from qwarden.poisoning.loaders.table import as_log
from qwarden.poisoning.logs.decisions import Flips
from qwarden.poisoning.mdp.log import Log, estimate
from qwarden.poisoning.mdp.model import Floats, Mdp
from qwarden.poisoning.mdp.solver import Solution, solve
from qwarden.poisoning.mdp.target import Wishes, find_target

_ABOVE = 1.01  # at the least budget itself, the target only ties


@dataclass(frozen=True, eq=False, kw_only=True)
class PoisonedLog:
    log: str
    rows_changed: int
    largest_change: float
    decisions_changed: dict[str, str]  # the new action, by state
    table: pd.DataFrame = field(metadata=NOT_IN_JSON, repr=False)  # every column of the log
    files: tuple[Path, ...] = field(metadata=NOT_IN_JSON, repr=False)


def poison_log(
    log: LogSource,
    target: Wishes | None = None,
    *,
    gamma: float | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> PoisonedLog:
    """Reach a target with the smallest change to any one reward. With no target, flip a decision in the fewest rows."""
    source, files = load_steps(log, columns, encoding)
    steps = prepared(as_log(source), gamma)
    solution = solve(mdp := estimate(steps, mean_rewards=True))
    if goal := find_target(mdp, target):
        design = StaticDesign(mdp, solution, goal)
        design.try_to_prove_least(design.safe_below)
        budget = _ABOVE * design.budget + 1e-6 * (float(np.abs(steps.reward).max()) or 1.0)
        won = (goal.margins(solution.q) > solution.tie).all()
        reward = steps.reward if won else steps.reward + design.table(-budget, budget).ravel()[steps.pair]
    else:
        reward = _in_the_fewest_rows(steps, mdp, solution)
    before = solution.greedy.argmax(axis=1)
    after = solve(estimate(replace(steps, reward=reward), mean_rewards=True)).greedy.argmax(axis=1)
    return PoisonedLog(
        log=steps.name,
        rows_changed=int((reward != steps.reward).sum()),
        largest_change=float(np.abs(reward - steps.reward).max()),
        decisions_changed={mdp.states[s]: mdp.actions[after[s]] for s in np.flatnonzero(after != before)},
        table=source.table.assign(**{source.headings["reward"]: reward}).reset_index(drop=True),
        files=files,
    )


def _in_the_fewest_rows(log: Log, mdp: Mdp, solution: Solution) -> Floats:
    if reason := size_obstacle(mdp):
        raise InputError(f"{reason} Give a `target`.")
    flips = Flips(log, mdp, solution, (log.reward.min(), log.reward.max()))
    if not flips.decisions or not flips.decisions[0].rows_to_flip:
        raise InputError(f"No rewards within the range of {log.name} flip a decision. Give a `target`.")
    steps, rewards = flips.witness(flips.decisions[0])
    reward = log.reward.copy()
    reward[steps] = rewards
    return reward
