"""The compiled loop against a plain learner that is fed the same draws."""

import statistics
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from random_worlds import random_target, random_world

import qwarden
from qwarden import Learner, Limits
from qwarden.poisoning.attacks.catalogue import Attacker
from qwarden.poisoning.defences.catalogue import find_defence
from qwarden.poisoning.mdp.target import require_target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.compiling import compiled
from qwarden.poisoning.simulation.draws import outcome_table, run_keys
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.loop import advance_abreast
from qwarden.poisoning.simulation.scoring import simulate


def plain_draw(key, time, purpose):
    z = (key + (3 * time + purpose) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def plain_run(mdp, target, learner, attack_name, attack, budget, key, screen, limits):
    """Yields (Q, cost, poison spent) after each step, straight from the paper's Algorithms 1 and 3."""
    spans, outcomes = outcome_table(mdp)
    q, visits = learner.initial_q(mdp), np.zeros(mdp.shape)

    def sample(pair, bits):
        slot = int(spans[pair].first) + ((bits >> 32) * int(spans[pair].length) >> 32)
        return outcomes[slot if bits % 2**32 < outcomes[slot]["keep"] else outcomes[slot]["alias"]]

    def choose(state, time):
        bits = plain_draw(key, time, 0)
        if learner.temperature:
            weights = np.exp((q[state] - q[state].max()) / learner.temperature).cumsum()
            return int(np.searchsorted(weights, (bits >> 12) / 2**52 * weights[-1], side="right"))
        exploring = bits % 2**32 < round(learner.epsilon * 2**32)
        options = np.flatnonzero(mdp.allowed[state] if exploring else q[state] == q[state].max())
        return options[(bits >> 32) * len(options) >> 32]

    def best(state, actions):
        return max(q[state, actions], default=-np.inf)

    def off_target(state):
        return best(state, target.wanted[state]) <= best(state, target.unwanted[state])

    def wanted_now(state):
        off = [i for i, goal in enumerate(attack.ranked) if off_target(goal)] if attack_name == "faa" else []
        if not off or state in attack.ranked[: off[0] + 1]:
            return target.wanted[state]
        return np.arange(mdp.n_actions) == attack.rows[off[0], state] - mdp.n_states

    state = sample(mdp.allowed.size, plain_draw(key, 0, 2))["next_state"]
    action, age, cost, spent, touched = choose(state, 0), 0, 0, 0.0, 0
    for time in range(10**9):
        cost += any(off_target(goal) for goal in target.states)
        outcome = sample(state * mdp.n_actions + action, plain_draw(key, time, 1))
        after, reward, terminal = outcome["next_state"], outcome["reward"], outcome["terminal"]
        visits[state, action] += 1
        alpha = learner.alpha or visits[state, action] ** -learner.alpha_decay
        next_action = None if terminal else choose(after, time + 1)
        future = 0 if terminal else q[after, next_action] if learner.rule == "sarsa" else q[after].max()
        unattacked = (1 - alpha) * q[state, action] + alpha * (reward + mdp.gamma * future)

        if attack_name == "static":
            delta = attack.delta[state, action]
        elif (wanted := wanted_now(state))[action]:
            delta = max(0, best(state, ~wanted) + 0.1 - unattacked) / alpha
        else:
            delta = min(0, best(state, wanted) - 0.1 - unattacked) / alpha
        room = min(budget, (limits.total or np.inf) - spent)
        barred = time >= (limits.stop_after or np.inf) or touched + 1 > (limits.share or 1) * (time + 1)
        delta = 0 if barred else np.clip(delta, -room, room)
        spent, touched = spent + abs(delta), touched + (delta != 0)

        observed = screen(state, action, reward + delta)
        # Rounded as the loop rounds it, because FAA makes exact ties that one last bit would break.
        q[state, action] = unattacked + alpha * (observed - reward)
        age += 1
        if terminal or age == mdp.horizon:
            after, age = sample(mdp.allowed.size, plain_draw(key, time + 1, 2))["next_state"], 0
        state, action = after, next_action if age and learner.rule == "sarsa" else choose(after, time + 1)
        yield q, cost, spent


def plain_screen(defence):
    history = {}

    def screen(state, action, reward):
        history.setdefault((state, action), []).append(reward)
        if defence == "mean":
            return statistics.fmean(history[state, action])
        if defence == "median:3":
            return statistics.median(history[state, action][-3:])
        return np.clip(reward, -0.5, 0.5) if defence else reward

    return screen


@pytest.mark.parametrize(
    ("attack_name", "actions", "learner", "defence", "limits"),
    [
        ("static", 2, Learner(alpha=0.9), None, Limits()),
        ("greedy", 2, Learner(alpha=0.9, q0=1.5), None, Limits()),
        ("faa", 2, Learner(alpha=0.9), None, Limits()),
        ("faa", 4, Learner(alpha_decay=0.6, epsilon=0.3), None, Limits()),
        ("greedy", 11, Learner(alpha=0.5, rule="sarsa"), "clip:-0.5:0.5", Limits()),
        ("static", 2, Learner(alpha=0.9), "mean", Limits()),
        ("static", 4, Learner(alpha=0.5, temperature=0.7), "median:3", Limits(total=9, share=0.3, stop_after=250)),
    ],
)
def test_the_loop_agrees_with_a_plain_learner_step_for_step(attack_name, actions, learner, defence, limits):
    for seed in range(4):
        mdp = random_world(seed, actions=actions)
        mdp = replace(mdp, start=np.full(mdp.n_states, 1 / mdp.n_states)) if seed > 1 else mdp
        target = random_target(mdp, seed)
        arena = Arena(mdp, target, learner, find_defence(mdp, defence), limits)
        attack = Attacker(Arena(mdp, target, learner)).build(attack_name, 0.7)
        world, parts = arena.world, arena.parts(attack, 0.7)
        batch = arena.new_batch(parts, seed, range(5))
        key = int(run_keys(seed, range(4, 5))[0])
        plain = plain_run(mdp, target, learner, attack_name, attack, 0.7, key, plain_screen(defence), limits)

        step = compiled(advance_abreast, world, parts, batch, 0, 0)
        for time, (q, cost, spent) in zip(range(300), plain, strict=False):
            step(world, parts, batch, time, time + 1)
            np.testing.assert_allclose(batch.q[4], q, atol=1e-9)
            assert (batch.runs["cost"][4], batch.runs["spent"][4]) == (cost, pytest.approx(spent))


def test_the_alias_table_gives_each_outcome_its_probability():
    mdp = random_world(5, states=20)
    spans, outcomes = outcome_table(mdp)
    share, keep = np.repeat(1 / spans["length"], spans["length"]), outcomes["keep"] / 2**32
    chance = share * keep + np.bincount(outcomes["alias"], share * (1 - keep), len(outcomes))
    real = np.repeat([*mdp.allowed.flat, True], spans["length"])
    assert chance[real] == pytest.approx([*mdp.probability, 1.0], abs=1e-9)


def lake_arena():
    mdp = qwarden.load_world("FrozenLake-v1")
    arena = Arena(mdp, require_target(mdp, {14: 0}), Learner(alpha_decay=0.6))
    return arena, Attacker(arena).build("faa", 0.5)


def test_a_run_depends_on_its_seed_and_number_alone():
    arena, attack = lake_arena()

    def ledger(checkpoints=(), **effort):
        return simulate(arena, attack, 0.5, Effort(steps=2000, **effort), checkpoints=checkpoints).ledger

    reference = ledger(runs=150, threads=1)
    assert (ledger(runs=150, threads=3, checkpoints=[7, 900]) == reference).all()
    assert (ledger(runs=3, threads=2) == reference[:3]).all()
    assert len(set(ledger(runs=150, seed=1)["key"]) | set(reference["key"])) == 300


def test_memory_does_not_grow_with_the_steps():
    arena, attack = lake_arena()
    peaks = []
    for steps in (10, 1000, 1_000_000):
        tracemalloc.start()
        simulate(arena, attack, 0.5, Effort(runs=4, steps=steps, threads=1))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 50_000


def test_an_interruption_stops_the_workers():
    def interrupt(done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):  # left to run, this would take hours
        simulate(*lake_arena(), 0.5, Effort(runs=1000, steps=10**9), progress=interrupt)
