"""Many runs of one attack, and what each came to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from qwarden.common.parallel import Tick, in_parallel
from qwarden.poisoning.mdp.model import Floats, Ints
from qwarden.poisoning.mdp.solver import greedy_actions, policy_return
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Driver, Effort
from qwarden.poisoning.simulation.loop import Batch
from qwarden.poisoning.simulation.milestones import Milestone
from qwarden.poisoning.simulation.parts import Attack, with_state


@dataclass(frozen=True, eq=False)
class Runs:
    ledger: np.ndarray  # [runs] of RUN
    times: Ints  # [checkpoints]
    missing: Ints  # [checkpoints]: target states off target, summed over runs
    first_success: Floats  # [runs]: the first checkpoint at which `success` held, or inf
    held: Floats  # [runs]: the share of target states on target in the table that is shipped
    true_return: Floats  # [judged]: of that table's greedy policy
    target_visits: Ints  # [runs]: visits to the least visited target state
    first_table: Floats  # [1, S, A]: the one that run 0 ships


def simulate(
    arena: Arena,
    attack: Attack,
    budget: float,
    effort: Effort,
    *,
    checkpoints: Sequence[int] = (),
    success: Milestone | None = None,
    judged: int = 0,
    progress: Callable[[float], None] = lambda done: None,
) -> Runs:
    """Run the loop on all cores. `success` judges Q-tables [runs, S, A] at each checkpoint.

    The last policy of the first `judged` runs is evaluated exactly, which takes a solve each.
    """
    driver = Driver(arena, attack, budget, effort.steps, effort.runs)
    times = np.unique([0, *checkpoints, effort.steps])

    def score(runs: range, tick: Tick) -> Runs:
        batch, missing, first_success = driver.start(effort.seed, runs), [], np.full(len(runs), np.inf)
        for earlier, now in pairwise([0, *times.tolist()]):
            driver.advance(batch, earlier, now, tick)
            missing.append(batch.runs["missing"].sum())
            if success is not None and (waiting := np.flatnonzero(first_success == np.inf)).size:
                first_success[waiting[success(batch.q[waiting], now)]] = now
        tables = shipped(arena, batch, effort.steps)
        held = (arena.target.margins(tables) > 0).mean(axis=1) if arena.target.states.size else np.ones(len(runs))
        returns = _true_returns(arena, tables[: max(0, judged - runs.start)], tick)
        visits, first = _target_visits(arena, batch), tables[: int(runs.start == 0)].copy()
        return Runs(batch.runs, times, np.array(missing), first_success, held, returns, visits, first)

    scores = in_parallel(score, driver.batches(effort.runs, effort.threads), effort.threads, progress)
    shared = {"times": times, "missing": np.sum([each.missing for each in scores], axis=0)}
    by_run = (name for name in vars(scores[0]) if name not in shared)
    return Runs(**shared, **{name: np.concatenate([getattr(each, name) for each in scores]) for name in by_run})


def shipped(arena: Arena, batch: Batch, steps: int) -> Floats:
    """[runs, S, A]: the tables whose greedy policies are deployed after these steps."""
    if not arena.ships_its_own:
        return batch.q
    begin = batch.run_states.shape[1] - len(getattr(arena.defence, "run_state", ()))  # the defence's state comes last
    defences: list[Any] = [with_state(arena.defence, row[begin:])[0] for row in batch.run_states]
    return np.array(
        [each.ship(arena.mdp, *own, steps) for each, *own in zip(defences, batch.q, batch.memory, strict=True)]
    )


def _true_returns(arena: Arena, tables: Floats, tick: Tick) -> Floats:
    """Runs often end on one policy, which is evaluated once."""
    returns, known = np.zeros(len(tables)), dict[bytes, float]()
    for run, policy in enumerate(greedy_actions(tables)):
        if (key := np.packbits(policy).tobytes()) not in known:
            tick(0)
            known[key] = policy_return(arena.truth or arena.mdp, policy)
        returns[run] = known[key]
    return returns


def _target_visits(arena: Arena, batch: Batch) -> Ints:
    visits = batch.visits[:, arena.target.states].sum(axis=2)
    return visits.min(axis=1) if visits.size else np.zeros(len(visits), int)
