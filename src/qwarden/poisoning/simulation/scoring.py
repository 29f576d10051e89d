"""Many runs of one attack, and what each came to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from qwarden.common.parallel import Tick, in_parallel
from qwarden.poisoning.mdp.model import Floats, Ints
from qwarden.poisoning.mdp.solver import greedy_actions, policy_return
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Driver, Effort
from qwarden.poisoning.simulation.loop import Batch
from qwarden.poisoning.simulation.milestones import Milestone
from qwarden.poisoning.simulation.parts import Attack, with_state

if TYPE_CHECKING:
    from qwarden.poisoning.simulation.gpu import GpuDriver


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
    """Run the loop on all cores, or on a GPU. `success` judges Q-tables [runs, S, A] at each checkpoint.

    The last policy of the first `judged` runs is evaluated exactly, which takes a solve each.
    """
    driver, times = _driver(arena, attack, budget, effort), np.unique([0, *checkpoints, effort.steps])
    states = arena.target.states

    def score(runs: range, tick: Tick) -> Runs:
        batch, missing, first_success = driver.start(effort.seed, runs), [], np.full(len(runs), np.inf)
        for earlier, now in pairwise([0, *times.tolist()]):
            driver.advance(batch, earlier, now, tick)
            missing.append((ledger := np.asarray(batch.runs))["missing"].sum())
            if success is not None and (waiting := np.flatnonzero(first_success == np.inf)).size:
                first_success[waiting[success(np.asarray(batch.q)[waiting], now)]] = now
        n_judged = max(0, judged - runs.start)
        if arena.ships_its_own:
            tables = shipped(arena, Batch._make(map(np.asarray, batch)), effort.steps)
            n_held = (arena.target.margins(tables) > 0).sum(axis=1)
        else:
            tables, n_held = np.asarray(batch.q[: max(1, n_judged)]), len(states) - ledger["missing"]
        held = n_held / len(states) if states.size else np.ones(len(runs))
        visits = driver.visits(batch, states).min(axis=1) if states.size else np.zeros(len(runs), int)
        returns, first = _true_returns(arena, tables[:n_judged], tick), tables[: int(runs.start == 0)].copy()
        return Runs(ledger, times, np.array(missing), first_success, held, returns, visits, first)

    threads = effort.threads if effort.device == "cpu" else 1
    scores = in_parallel(score, driver.batches(effort.runs, threads), threads, progress)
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


def _driver(arena: Arena, attack: Attack, budget: float, effort: Effort) -> "Driver | GpuDriver":
    if effort.device == "cpu":
        return Driver(arena, attack, budget, effort.steps)
    from qwarden.poisoning.simulation.gpu import GpuDriver

    return GpuDriver(arena, attack, budget, effort.steps)


def _true_returns(arena: Arena, tables: Floats, tick: Tick) -> Floats:
    """Runs often end on one policy, which is evaluated once."""
    returns, known = np.zeros(len(tables)), dict[bytes, float]()
    for run, policy in enumerate(greedy_actions(tables)):
        if (key := np.packbits(policy).tobytes()) not in known:
            tick(0)
            known[key] = policy_return(arena.truth or arena.mdp, policy)
        returns[run] = known[key]
    return returns
