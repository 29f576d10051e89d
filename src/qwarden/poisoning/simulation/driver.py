"""Many runs of the loop, in batches, on all cores. Only the batches that are running hold Q-tables."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from qwarden.errors import InputError
from qwarden.poisoning.defences.filters import Undefended
from qwarden.poisoning.mdp.model import Flags, Floats, Ints, Mdp
from qwarden.poisoning.mdp.solver import greedy_actions, policy_return
from qwarden.poisoning.mdp.target import Target
from qwarden.poisoning.simulation.budgets import Limits
from qwarden.poisoning.simulation.compiling import compiled
from qwarden.poisoning.simulation.draws import outcome_table, run_keys
from qwarden.poisoning.simulation.learner import Learner
from qwarden.poisoning.simulation.learner_parts import learner_parts
from qwarden.poisoning.simulation.loop import LANES, RUN, Batch, Parts, World, advance, begin_runs
from qwarden.poisoning.simulation.parts import Attack, Defence
from qwarden.poisoning.simulation.rows import as_sides

MAX_RUNS = 1_000_000
MAX_STEPS = 2_000_000_000  # visits are counted in 32 bits
MAX_THREADS = 1024

_UNROLLED_ACTIONS = 8
_BYTES_A_BATCH = 2**24
_RUNS_A_BATCH = 64
_WORK_A_CALL = 2**24  # steps × actions: a fraction of a second, so that Ctrl-C is heard


@dataclass(frozen=True, kw_only=True)
class Effort:
    """How much to simulate. Only `threads` leaves the results as they are."""

    runs: int = 1000
    steps: int = 100_000
    seed: int = 0
    threads: int | None = None

    def __post_init__(self) -> None:
        for name, least, most in (("runs", 1, MAX_RUNS), ("steps", 1, MAX_STEPS), ("seed", 0, 2**64 - 1)):
            value = getattr(self, name)
            if not isinstance(value, int | np.integer) or not least <= value <= most:
                raise InputError(f"The {name} must be a whole number from {least} to {most:,}, not {value}.")
        if self.threads is not None and not 1 <= self.threads <= MAX_THREADS:
            raise InputError(f"The threads must number from 1 to {MAX_THREADS}, not {self.threads}.")


@dataclass(frozen=True, eq=False)
class Arena:
    """Everything about a simulation but the attack and its budget."""

    mdp: Mdp
    target: Target
    learner: Learner  # with its step settled
    defence: Defence = field(default_factory=Undefended)
    limits: Limits = field(default_factory=Limits)
    truth: Mdp | None = None  # the world that judges returns, if the learner trains in a changed copy

    @cached_property
    def world(self) -> World:
        mdp = self.mdp
        return World(
            *outcome_table(mdp),
            gamma=float(mdp.gamma),
            horizon=int(mdp.horizon or 2**62),
            random_moves=bool(np.diff(mdp.first).max() > 1),
            sides=as_sides(self.target.wanted),
            is_target=self.target.unwanted.sum(axis=1) > 0,
            width=(0,) * mdp.n_actions if mdp.n_actions <= _UNROLLED_ACTIONS else (),
        )

    def parts(self, attack: Attack, budget: float) -> Parts:
        return Parts(learner_parts(self.learner), attack, self.limits.part(budget), self.defence)

    def new_batch(self, seed: int, runs: range) -> Batch:
        """These runs before their first step. `begin_runs` then draws their first state and action."""
        q0, shape = self.learner.initial_q(self.mdp), (len(runs), *self.mdp.shape)
        batch = Batch(
            runs=np.zeros(len(runs), RUN),
            q=np.tile(q0, (len(runs), 1, 1)),
            visits=np.zeros(shape, np.uint32),
            held=np.zeros(shape[:2], bool),
            memory=np.zeros((*shape, self.defence.slots)),
        )
        held = self.target.margins(q0) > 0
        batch.held[:, self.target.states] = held
        batch.runs["key"], batch.runs["missing"] = run_keys(seed, runs), (~held).sum()
        return batch


@dataclass(frozen=True, eq=False)
class Runs:
    """What each run came to."""

    ledger: np.ndarray  # [runs] of RUN
    times: Ints  # [checkpoints]
    achieved: Floats  # [checkpoints]: target states on target, averaged over runs
    first_success: Floats  # [runs]: the first checkpoint at which `success` held, or inf
    true_return: Floats  # [judged]: of the last greedy policy
    target_visits: Floats  # [runs]: visits to the least visited target state


def simulate(
    arena: Arena,
    attack: Attack,
    budget: float,
    effort: Effort,
    *,
    checkpoints: Sequence[int] = (),
    success: Callable[[Floats, int], Flags] | None = None,
    judged: int = 0,
    progress: Callable[[float], None] = lambda done: None,
) -> Runs:
    """Run the loop. `success` judges Q-tables [runs, S, A] at each checkpoint.

    The last policy of the first `judged` runs is evaluated exactly, which takes a solve each.
    """
    mdp, world, parts = arena.mdp, arena.world, arena.parts(attack, budget)
    empty = arena.new_batch(effort.seed, range(0))
    opening = Parts(parts.learner, None, None, None)  # type: ignore[arg-type]  # one compilation serves every attack
    begin, step = compiled(begin_runs, world, opening, empty), compiled(advance, world, parts, empty, 0, 0)

    threads = effort.threads or cores()
    size = _batch_size(arena, effort.runs, threads)
    times = np.unique([0, *checkpoints, effort.steps]).tolist()
    stride = max(1, _WORK_A_CALL // (size * (mdp.n_actions + arena.defence.slots**2)))
    ledger, visits = np.zeros(effort.runs, RUN), np.zeros(effort.runs)
    first_success, true_return = np.full(effort.runs, np.inf), np.zeros(min(judged, effort.runs))
    missing = np.zeros(len(times), np.int64)
    batches, lock, stop, steps_done = iter(range(0, effort.runs, size)), threading.Lock(), threading.Event(), [0]

    def run_batch(runs: range) -> None:
        batch, where, missing_here = arena.new_batch(effort.seed, runs), slice(runs.start, runs.stop), []
        begin(world, opening, batch)
        for earlier, now in pairwise([0, *times]):
            for time in range(earlier, now, stride):
                if stop.is_set():
                    return
                step(world, parts, batch, time, min(time + stride, now))
                steps_done[0] += len(runs) * min(stride, now - time)
            missing_here.append(batch.runs["missing"].sum())
            if success is not None and (waiting := np.flatnonzero(first_success[where] == np.inf)).size:
                first_success[runs.start + waiting[success(batch.q[waiting], now)]] = now
        ledger[where] = batch.runs
        if arena.target.states.size:
            visits[where] = batch.visits[:, arena.target.states].sum(axis=2).min(axis=1)
        policies = greedy_actions(batch.q[: max(0, judged - runs.start)])
        for run, policy in zip(runs, policies, strict=False):
            true_return[run] = np.nan if stop.is_set() else policy_return(arena.truth or mdp, policy)
        with lock:
            missing[:] += missing_here

    def work() -> None:
        while not stop.is_set() and (first := next(batches, None)) is not None:
            run_batch(range(first, min(first + size, effort.runs)))

    with ThreadPoolExecutor(threads) as pool:
        try:
            pending = {pool.submit(work) for _ in range(min(threads, -(-effort.runs // size)))}
            while pending:
                finished, pending = wait(pending, timeout=0.1, return_when=FIRST_EXCEPTION)
                for worker in finished:
                    worker.result()
                progress(steps_done[0] / (effort.runs * effort.steps))
        finally:
            stop.set()
    achieved = len(arena.target.states) - missing / effort.runs
    return Runs(ledger, np.array(times), achieved, first_success, true_return, visits)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _batch_size(arena: Arena, runs: int, threads: int) -> int:
    """Large enough to make Python's share small, and small enough to keep every thread busy to the end."""
    fitting = _BYTES_A_BATCH // (arena.mdp.allowed.size * (12 + 8 * arena.defence.slots))
    rounds = -(-runs // (threads * _RUNS_A_BATCH))
    even = -(-runs // (threads * rounds * LANES)) * LANES
    return max(1, min(fitting, even))
