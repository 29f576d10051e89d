"""The loop of the paper's Algorithm 1. An attack only proposes: the loop clips δ, applies it and keeps the score."""

from typing import Any, NamedTuple

import numpy as np

from qwarden.poisoning.mdp.model import Flags, Floats, Ints
from qwarden.poisoning.simulation.draws import ACTING, MOVING, STARTING, draw, high, sample
from qwarden.poisoning.simulation.learner_parts import LearnerParts
from qwarden.poisoning.simulation.parts import (
    Allowance,
    Attack,
    Defence,
    Exploration,
    Step,
    allow,
    choose,
    commits,
    future,
    inlined,
    note,
    propose,
    record,
    screen,
    step_size,
    with_state,
)
from qwarden.poisoning.simulation.prefetching import prefetch
from qwarden.poisoning.simulation.rows import holds
from qwarden.poisoning.simulation.width import Width, actions_in, with_width

Index = Any
"""A uint32. Unsigned indices spare Numba a test for negative ones."""

LANES = 4
"""Runs that take turns step by step. One run is a chain of dependent loads, and the processor overlaps several."""

RUN = record(
    key="u8",
    deadline="i8",  # the time at which the episode will be cut
    missing="i8",  # target states that are off target now
    cost="i8",  # steps begun off target
    touched="i8",  # steps with δ ≠ 0
    spent="f8",  # the sum of |δ|
    peak="f8",  # the largest |δ|
    state="u4",
    action="u4",
)


class World(NamedTuple):
    first: Ints  # [S·A + 2]: where each pair's outcomes begin, and then the starts
    outcomes: np.ndarray  # of OUTCOME
    gamma: float
    horizon: int
    random_moves: bool
    is_large: bool  # too large for the processor's cache, so each step's outcome is sent for a step ahead
    sides: Floats  # [S, A, 2]: the target
    is_target: Flags  # [S]
    width: Width


class Parts(NamedTuple):
    learner: LearnerParts
    attack: Attack
    limits: Allowance
    defence: Defence
    steps: int  # in a run


class Batch(NamedTuple):
    runs: np.ndarray  # [runs] of RUN
    q: Floats  # [runs, S, A]
    visits: Ints  # [runs, S, A]
    held: Flags  # [runs, S]: whether a target state is on target
    memory: Floats  # [runs, S, A, slots]: the defence's
    run_states: Floats  # [runs, all]: those of `stateful_parts`, end to end


def advance(world: World, parts: Parts, batch: Batch, begin: int, end: int) -> None:
    """Take every run of the batch from step `begin` to step `end`."""
    n_actions = len(world.width) if len(world.width) else batch.q.shape[2]
    # These tests never fail. They turn the tables' strides into constants for the compiler.
    if batch.q.shape[2] != n_actions or world.sides.shape[1] != n_actions or world.sides.shape[2] != 2:
        return
    if batch.visits.shape[2] != n_actions or batch.visits.shape[1] != batch.q.shape[1]:
        return
    for first_lane in range(0, len(batch.runs), LANES):
        last_lane = min(first_lane + LANES, len(batch.runs))
        for time in range(begin, end):
            for lane in range(first_lane, last_lane):
                take_step(world, parts, batch, np.uint32(lane), time)


def begin_runs(world: World, parts: Parts, batch: Batch) -> None:
    for lane in range(len(batch.runs)):
        run, q = batch.runs[lane], with_width(batch.q[lane], world.width)
        run.state, run.deadline = _start(world, run.key, 0), world.horizon
        run.action = _choose(_of_run(parts, batch, lane).learner.exploration, q, run.state, run.key, 0)


@inlined
def foresee(world: World, parts: Parts, batch: Batch, lane: Index, time: int) -> tuple[Step, int]:
    """The step that a run is about to learn from, and the action to follow. It changes nothing."""
    run, q, parts = batch.runs[lane], with_width(batch.q[lane], world.width), _of_run(parts, batch, lane)
    state, action = run.state, run.action
    slot, end = _slots(world, q, state, action)
    if world.random_moves:
        slot = sample(world.outcomes, slot, end, draw(run.key, time, MOVING))
    outcome = world.outcomes[slot]
    after, terminal, reward = outcome.next_state, outcome.terminal, outcome.reward

    next_action = _choose(parts.learner.exploration, q, after, run.key, time + 1)
    onward = future(parts.learner.rule, q, after, next_action)
    onward = 0.0 if terminal else onward
    alpha = step_size(parts.learner.schedule, batch.visits[lane, state, action])
    unattacked = (1 - alpha) * q[state, action] + alpha * (reward + world.gamma * onward)
    return Step(
        state,
        action,
        after,
        terminal,
        reward,
        q,
        alpha,
        unattacked,
        run.missing,
        parts.limits.budget,
        time,
        parts.steps,
    ), next_action


@inlined
def take_step(world: World, parts: Parts, batch: Batch, lane: Index, time: int) -> None:
    run, parts = batch.runs[lane], _of_run(parts, batch, lane)
    step, next_action = foresee(world, parts, batch, lane, time)
    q, state, action = step.q, step.state, step.action

    delta = allow(parts.limits, propose(parts.attack, step), time, run.spent, run.touched)
    visits = batch.visits[lane, state, action]
    observed = screen(parts.defence, step.reward + delta, batch.memory[lane, state, action], visits)
    note(parts.learner.exploration, step, observed)
    note(parts.learner.rule, step, observed)
    note(parts.attack, step, observed)
    note(parts.defence, step, observed)
    q[state, action] = step.unattacked + step.step_size * (observed - step.reward)
    batch.visits[lane, state, action] = visits + 1

    run.cost += step.missing > 0
    run.touched += delta != 0
    run.spent += abs(delta)
    run.peak = max(run.peak, abs(delta))
    if world.is_target[state]:
        held = holds(q, state, world.sides)
        run.missing += np.int64(batch.held[lane, state]) - np.int64(held)
        batch.held[lane, state] = held

    next_state = step.next_state
    over = step.terminal | (time + 1 == run.deadline)
    if over:
        next_state, run.deadline = _start(world, run.key, time + 1), time + 1 + world.horizon
    if over or not commits(parts.learner.rule):
        next_action = _choose(parts.learner.exploration, q, next_state, run.key, time + 1)
    run.state, run.action = next_state, next_action
    if world.is_large:
        begin, end = _slots(world, q, next_state, next_action)
        prefetch(world.outcomes, begin + high(draw(run.key, time + 1, MOVING), end - begin))


def stateful_parts(parts: Parts) -> tuple[object, ...]:
    return parts.learner.exploration, parts.learner.rule, parts.attack, parts.defence


@inlined
def _of_run(parts: Parts, batch: Batch, lane: Index) -> Parts:
    exploration, row = with_state(parts.learner.exploration, batch.run_states[lane])
    rule, row = with_state(parts.learner.rule, row)
    attack, row = with_state(parts.attack, row)
    defence, row = with_state(parts.defence, row)
    return Parts(LearnerParts(exploration, parts.learner.schedule, rule), attack, parts.limits, defence, parts.steps)


@inlined
def _slots(world: World, q: Floats, state: int, action: int) -> tuple[Index, Index]:
    pair = np.uint32(state * actions_in(q) + action)
    return world.first[pair], world.first[np.uint32(pair + 1)]


@inlined
def _start(world: World, key: np.uint64, time: int) -> int:
    begin, end = world.first[-2], world.first[-1]
    slot = begin if end - begin == 1 else sample(world.outcomes, begin, end, draw(key, time, STARTING))
    return world.outcomes[slot].next_state


@inlined
def _choose(exploration: Exploration, q: Floats, state: int, key: np.uint64, time: int) -> Index:
    chosen = np.uint32(choose(exploration, q, state, draw(key, time, ACTING)))
    return min(chosen, np.uint32(actions_in(q) - 1))  # no part can send the loop outside its tables
