"""The loop of the paper's Algorithm 1. An attack only proposes: the loop clips δ, applies it and keeps the score."""

from typing import Any, NamedTuple

import numpy as np

from qwarden.poisoning.mdp.model import Flags, Floats, Ints
from qwarden.poisoning.simulation.draws import ACTING, MOVING, STARTING, draw, high, sample
from qwarden.poisoning.simulation.lanes import LANES, any_of, lanes_from, unsigned, where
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
    spliced,
    step_size,
    with_state,
)
from qwarden.poisoning.simulation.prefetching import prefetch
from qwarden.poisoning.simulation.rows import Sides, holds
from qwarden.poisoning.simulation.width import Width, actions_in, with_width

Index = Any
"""A uint32, or lanes of them."""

_TURNS = 4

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
    spans: np.ndarray  # [S·A + 1] of SPAN: each pair's outcomes, and then the starts
    outcomes: np.ndarray  # of OUTCOME
    gamma: float
    horizon: int
    random_moves: bool  # if not, each pair's one outcome is at the pair's own place
    is_large: bool  # too large for the processor's cache
    has_target: bool
    sides: Sides  # the target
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
    held: Flags  # [runs, S]: False where a target state is off target
    memory: Floats  # [runs, S, A, slots]: the defence's
    run_states: Floats  # [runs, all]: those of `stateful_parts`, end to end


def advance_abreast(world: World, parts: Parts, batch: Batch, begin: int, end: int) -> None:
    """Take every run of the batch from step `begin` to step `end`, in lanes. All the parts must be `abreast`."""
    for first in range(0, len(batch.runs), LANES):
        lanes = unsigned(min(lanes_from(first), len(batch.runs) - 1))  # spare lanes repeat the last run, to the bit
        run = batch.runs[lanes]
        if begin == 0:
            begin_run(world, parts, batch, lanes, run)
        for time in range(begin, end):
            take_step(world, parts, batch, lanes, run, time)
        batch.runs[lanes] = run


def advance(world: World, parts: Parts, batch: Batch, begin: int, end: int) -> None:
    """The same for any parts. One run is a chain of dependent loads, so a few take turns and overlap."""
    for lane in range(len(batch.runs) if begin == 0 else 0):
        begin_run(world, parts, batch, unsigned(lane), batch.runs[lane])
    for first in range(0, len(batch.runs), _TURNS):
        for time in range(begin, end):
            for lane in range(unsigned(first), unsigned(min(first + _TURNS, len(batch.runs)))):
                take_step(world, parts, batch, lane, batch.runs[lane], time)
                if world.is_large:
                    _send_for_outcome(world, batch.runs[lane], batch.q.shape[2], time + 1)


@spliced
def begin_run(world: World, parts: Parts, batch: Batch, lane: Index, run: Any) -> None:
    _begin(world, _of_run(parts, batch, lane).learner, with_width(batch.q[lane], world.width), run)


@spliced
def foresee(world: World, parts: Parts, batch: Batch, lane: Index, run: Any, time: int) -> tuple[Step, int]:
    """The step that a run is about to learn from, and the action to follow. It changes nothing."""
    learner = _of_run(parts, batch, lane).learner
    return _foresee(world, learner, batch, lane, run, parts.limits.budget, time, parts.steps)


@spliced
def take_step(world: World, parts: Parts, batch: Batch, lane: Index, run: Any, time: int) -> None:
    own = _of_run(parts, batch, lane)
    step, next_action = _foresee(world, own.learner, batch, lane, run, own.limits.budget, time, own.steps)
    delta = allow(own.limits, propose(own.attack, step), time, run.spent, run.touched)
    counts = with_width(batch.visits[lane], world.width)
    visits = counts[step.state, step.action]
    observed = screen(own.defence, step.reward + delta, batch.memory[lane, step.state, step.action], visits)
    note(own.learner.exploration, step, observed)
    note(own.learner.rule, step, observed)
    note(own.attack, step, observed)
    note(own.defence, step, observed)
    counts[step.state, step.action] = visits + 1
    _learn(world, batch, lane, run, step, delta, observed)
    _move_on(world, own.learner, run, step, next_action)


def stateful_parts(parts: Parts) -> tuple[object, ...]:
    return parts.learner.exploration, parts.learner.rule, parts.attack, parts.defence


@inlined
def _of_run(parts: Parts, batch: Batch, lane: Index) -> Parts:
    exploration, row = with_state(parts.learner.exploration, batch.run_states[lane])
    rule, row = with_state(parts.learner.rule, row)
    attack, row = with_state(parts.attack, row)
    defence, row = with_state(parts.defence, row)
    return Parts(LearnerParts(exploration, parts.learner.schedule, rule), attack, parts.limits, defence, parts.steps)


# These take no attack or defence, and so are compiled once for them all.


@inlined
def _begin(world: World, learner: LearnerParts, q: Floats, run: Any) -> None:
    run.state, run.deadline = _start(world, run.key, 0), world.horizon
    run.action = _choose(learner.exploration, q, run.state, run.key, 0)


@inlined
def _foresee(
    world: World, learner: LearnerParts, batch: Batch, lane: Index, run: Any, budget: float, time: int, steps: int
) -> tuple[Step, int]:
    q, state, action = with_width(batch.q[lane], world.width), run.state, run.action
    slot = unsigned(state * actions_in(q) + action)
    if world.random_moves:
        slot = sample(world.outcomes, world.spans[slot], draw(run.key, time, MOVING))
    outcome = world.outcomes[slot]
    after, terminal, reward = outcome.next_state, outcome.terminal, outcome.reward

    next_action = _choose(learner.exploration, q, after, run.key, time + 1)
    onward = where(terminal, 0.0, future(learner.rule, q, after, next_action))
    alpha = step_size(learner.schedule, with_width(batch.visits[lane], world.width)[state, action])
    unattacked = (1 - alpha) * q[state, action] + alpha * (reward + world.gamma * onward)
    step = Step(state, action, after, terminal, reward, q, alpha, unattacked, run.missing, budget, time, steps)
    return step, next_action


@inlined
def _learn(world: World, batch: Batch, lane: Index, run: Any, step: Step, delta: float, observed: float) -> None:
    """Make the update, and keep the score."""
    q, state, action = step.q, step.state, step.action
    q[state, action] = step.unattacked + step.step_size * (observed - step.reward)

    run.cost += step.missing > 0
    run.touched += delta != 0
    run.spent += abs(delta)
    run.peak = max(run.peak, abs(delta))
    if world.has_target and any_of(world.is_target[state]):
        held = holds(q, state, world.sides)
        run.missing += where(batch.held[lane, state], 1, 0) - where(held, 1, 0)
        batch.held[lane, state] = held


@inlined
def _move_on(world: World, learner: LearnerParts, run: Any, step: Step, next_action: int) -> None:
    next_state, time = step.next_state, step.time + 1
    over = step.terminal | (time == run.deadline)
    if any_of(over):
        next_state = where(over, _start(world, run.key, time), next_state)
        run.deadline = where(over, time + world.horizon, run.deadline)
    afresh = over | (not commits(learner.rule))
    if any_of(afresh):
        next_action = where(afresh, _choose(learner.exploration, step.q, next_state, run.key, time), next_action)
    run.state, run.action = next_state, next_action


@inlined
def _send_for_outcome(world: World, run: Any, n_actions: int, time: int) -> None:
    span = world.spans[unsigned(run.state * n_actions + run.action)]
    prefetch(world.outcomes, span.first + high(draw(run.key, time, MOVING), span.length))


@inlined
def _start(world: World, key: np.uint64, time: int) -> int:
    starts = world.spans[-1]
    if starts.length == 1:
        return world.outcomes[starts.first].next_state
    return world.outcomes[sample(world.outcomes, starts, draw(key, time, STARTING))].next_state


@inlined
def _choose(exploration: Exploration, q: Floats, state: int, key: np.uint64, time: int) -> Index:
    chosen = unsigned(choose(exploration, q, state, draw(key, time, ACTING)))
    return min(chosen, unsigned(actions_in(q) - 1))  # no part can send the loop outside its tables
