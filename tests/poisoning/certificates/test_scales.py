"""Rewards of very different sizes give a true certificate or none, and no solver is taken at its word."""

from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from random_worlds import random_target, random_world

import qwarden
from qwarden.poisoning.certificates import programs
from qwarden.poisoning.certificates.conditions import precision_obstacle
from qwarden.poisoning.certificates.envelope import optimal_below, return_floor
from qwarden.poisoning.certificates.static import StaticDesign
from qwarden.poisoning.defences.hardening import hardening_change
from qwarden.poisoning.mdp.target import require_target

FOREST = [[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3, np.eye(3)]
exactly = np.vectorize(Fraction, otypes=[object])


def exact_q(mdp, change=0.0, policy=None):
    """By policy iteration in fractions. With a `policy`, its own Q."""
    onward, reward = np.zeros((mdp.allowed.size, mdp.n_states), object), np.zeros(mdp.allowed.size, object)
    chance, total = exactly(mdp.probability), np.zeros(mdp.allowed.size, object)
    np.add.at(total, mdp.pair, chance)
    chance /= total[mdp.pair]
    np.add.at(onward, (mdp.pair, mdp.next_state), np.where(mdp.terminal, 0, chance) * Fraction(mdp.gamma))
    np.add.at(reward, mdp.pair, chance * exactly(mdp.reward))
    onward, reward = onward.reshape(*mdp.shape, -1), reward.reshape(mdp.shape) + exactly(change)
    states, actions = np.arange(mdp.n_states), mdp.allowed.argmax(axis=1) if policy is None else policy
    while True:
        system = np.column_stack([exactly(np.eye(len(states))) - onward[states, actions], reward[states, actions]])
        for state in states:
            system[state] /= system[state, state]
            system[states != state] -= np.outer(system[states != state, state], system[state])
        q = np.where(mdp.allowed, reward + onward @ system[:, -1], -np.inf)
        if policy is not None or (q.argmax(axis=1) == actions).all():
            return q
        actions = q.argmax(axis=1)


def mixed_world(seed):
    mdp, random = random_world(seed, states=4), np.random.default_rng([seed, 2])
    huge, reward = 10.0 ** random.choice([6, 9, 12, 15, 18, 30]), mdp.reward.copy()
    chosen = np.flatnonzero(mdp.pair == random.choice(mdp.pair))
    match seed % 5:
        case 0:
            reward[chosen] = -huge
        case 1:
            reward[chosen] = huge
        case 2:
            reward += huge
        case 3:
            reward[mdp.pair // mdp.n_actions == 3] = -huge
        case 4:
            reward[chosen[[0, -1]]] = [huge, -huge] / mdp.probability[chosen[[0, -1]]]
    return replace(mdp, reward=reward)


@pytest.mark.parametrize("penalty", [-np.inf, -1e9, -1e15, -1e99])
def test_a_huge_penalty_certifies_as_a_forbidden_action_does(penalty):
    rewards = [[0, 0, penalty], [0, 1, penalty], [4, 2, penalty]]
    mdp = qwarden.from_arrays(FOREST, rewards, layout="ASS", start=0)
    solution = qwarden.solve(mdp)
    assert optimal_below(mdp, solution) == pytest.approx(0.131, abs=1e-3)
    assert StaticDesign(mdp, solution, require_target(mdp, {1: 1})).budget == pytest.approx(1.344, abs=1e-3)


def test_every_certificate_across_mixed_scales_is_true_in_exact_arithmetic():
    given = 0
    for seed in range(50):
        mdp = mixed_world(seed)
        solution, truth = qwarden.solve(mdp), exact_q(mdp)
        assert (abs(truth.max(axis=1) - exactly(solution.value)) <= solution.error).all()
        if precision_obstacle(mdp, solution):
            continue
        given += 1
        best = truth == truth.max(axis=1, keepdims=True)
        against = np.where(best, -1.0, 1.0)
        learned = exact_q(mdp, 0.999 * min(optimal_below(mdp, solution), 1e99) * against).argmax(axis=1)
        assert best[np.arange(mdp.n_states), learned].all()
        misled = exact_q(mdp, 0.5 * against).argmax(axis=1)
        assert exact_q(mdp, policy=misled)[0, misled[0]] >= return_floor(mdp, 0.5)

        target = random_target(mdp, seed)
        design = StaticDesign(mdp, solution, target)
        above = 1.001 * design.budget + 100 * solution.tie
        assert design.safe_below <= design.budget
        assert (target.margins(exact_q(mdp, design.table(-above, above))) > 0).all()
    assert 20 <= given < 50


def test_a_choice_lost_in_rounding_gets_no_certificate():
    columns = [0, 0, 1, 1], [0, 1, 0, 1], [1, 1, 0, 0], [1] * 4, [0, 1, 1e15, 0]
    mdp = qwarden.from_transitions(*columns, states=2, actions=2)
    certificate = qwarden.certify(mdp)
    assert not certificate.claims and "state 0 cannot be told" in certificate.reason
    with pytest.raises(qwarden.InputError, match="cannot be told"):
        qwarden.harden(mdp, budget=1)


def test_a_solver_that_calls_a_poor_answer_optimal_proves_nothing(monkeypatch):
    monkeypatch.setattr(programs, "milp", lambda costs, **_: SimpleNamespace(x=np.zeros(len(costs)), success=True))
    mdp = qwarden.load_world("FrozenLake-v1")
    solution = qwarden.solve(mdp)
    design = StaticDesign(mdp, solution, require_target(mdp, {0: 3}))
    design.try_to_prove_least(design.safe_below)
    assert design.budget > 0.003 and not design.proved_least
    assert not hardening_change(mdp, solution, 0.1)[1]
