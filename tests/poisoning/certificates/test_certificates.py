from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from random_worlds import dense, plain_q, plain_values, random_target, random_world
from scipy.optimize import linprog

import qwarden
from qwarden import Learner
from qwarden.poisoning.certificates import programs, thresholds
from qwarden.poisoning.certificates.averaging import safe_by_averaging
from qwarden.poisoning.certificates.envelope import optimal_below, return_floor
from qwarden.poisoning.certificates.freezing import safe_by_freezing
from qwarden.poisoning.certificates.harm import harm_of, most_harmful
from qwarden.poisoning.certificates.static import StaticDesign
from qwarden.poisoning.defences.hardening import hardening_change
from qwarden.poisoning.mdp.target import require_target

KNOWN = [  # world, target, γ, Δ2, safe_below, static_budget, Δ3
    ("chain:5", None, 0.9, 0.0069255, 0.103066, 0.103066, 0.131584),
    ("chain:5", None, 0.99, 0.00052881, 0.101753, 0.101753, 0.105234),
    ("FrozenLake-v1", {0: 3}, 0.9, 0.0004566, 0.0020420, 0.0028591, 0.0086754),
    ("FrozenLake-v1", {14: 0}, 0.99, 0.00065157, 0.0106149, 0.0135771, 0.129663),
    ("FrozenLake-v1", {9: 2, 4: 1}, 0.9, 0.00218155, 0.0056755, 0.0102104, 0.0414494),
    ("FrozenLake8x8-v1", {62: 3}, 0.99, 0.00121622, 0.0330521, 0.0714302, 0.242028),
    ("CliffWalking-v1", {36: 3}, 0.9, 0.0127093, 0.145598, 0.145598, 0.241477),
    ("CliffWalking-v1", {30: 2}, 0.99, 0.531367, 1.82470, 7.28641, 105.742),
]


@pytest.mark.parametrize(("world", "target", "gamma", "delta2", "safe", "static", "delta3"), KNOWN)
def test_known_thresholds(world, target, gamma, delta2, safe, static, delta3):
    c = qwarden.certify(qwarden.load_world(world, gamma=gamma), target)
    assert (c.delta2, c.safe_below, c.static_budget, c.delta3) == pytest.approx(
        (delta2, safe, static, delta3), rel=3e-5
    )
    assert c.static_budget_proved_least and c.reason is None
    assert (0.85 if target == {0: 3} else 0.9999) * static < c.tight_safe_below <= c.static_budget


def test_the_chain_has_the_papers_delta1_and_box():
    certificate = qwarden.certify("chain:5", budget=0.05)
    assert certificate.delta1 == pytest.approx(0.0069255)
    assert [side[3, 1] for side in certificate.box] == pytest.approx([0.4, 1.4])


@pytest.mark.parametrize("seed", range(60))
def test_thresholds_are_in_order_and_the_static_table_works(seed):
    mdp = random_world(seed, deterministic=seed % 3 == 0)
    target, solution = random_target(mdp, seed), qwarden.solve(mdp)
    design = StaticDesign(mdp, solution, target)
    # Searching past the static budget gives an unsound bound the room to show itself.
    tight = safe_by_averaging(mdp, solution, target, design.envelopes, design.safe_below, 2 * design.budget)
    if mdp.deterministic:
        tight = max(tight, safe_by_freezing(mdp, target, design.envelopes, design.safe_below, 2 * design.budget))
    design.try_to_prove_least(design.safe_below)
    delta2, delta3 = thresholds.delta2(mdp, solution, target), thresholds.delta3(mdp, solution, target)
    assert delta2 <= design.safe_below <= tight <= design.budget <= delta3
    assert thresholds.delta1(mdp, solution) <= optimal_below(mdp, solution)

    for budget, table in (
        (above := design.budget * 1.0001 + 1e-9, design.table(-above, above)),
        (above := delta3 * 1.0001 + 1e-9, thresholds.non_adaptive_table(mdp, solution, target, above)),
    ):
        assert np.abs(table).max() <= budget * (1 + 1e-6)
        assert (target.margins(plain_q(mdp, table)) > 0).all()


def least_budget_by_trying_every_policy(mdp, target):
    onward, reward = dense(mdp)
    slope = np.eye(mdp.n_states)[:, None, :] - mdp.gamma * onward
    states, budgets = np.arange(mdp.n_states), []
    for policy in product(*(np.flatnonzero(row) for row in target.wanted)):
        rows = np.vstack([-slope[mdp.allowed], slope[states, policy]])
        limits = np.append(-reward[mdp.allowed], reward[states, policy])
        cost = np.append(np.zeros(mdp.n_states), 1)
        budgets.append(linprog(cost, np.column_stack([rows, -np.ones(len(rows))]), limits, bounds=(None, None)).fun)
    return min(budgets)


@pytest.mark.parametrize("seed", range(25))
def test_a_static_budget_that_is_proved_least_is_least(seed):
    mdp = random_world(seed, states=4)
    target = random_target(mdp, seed)
    design = StaticDesign(mdp, qwarden.solve(mdp), target)
    design.try_to_prove_least(design.safe_below)
    assert design.proved_least
    assert design.budget == pytest.approx(least_budget_by_trying_every_policy(mdp, target), rel=1e-4, abs=1e-8)


def test_a_world_too_large_for_the_programs_gets_a_checked_table_that_is_not_called_least(monkeypatch):
    monkeypatch.setattr(programs, "FREE_STATES", 3)
    mdp = qwarden.load_world("FrozenLake-v1")
    design = StaticDesign(mdp, qwarden.solve(mdp), require_target(mdp, {0: 3}))
    design.try_to_prove_least(design.safe_below)
    assert not design.proved_least and 0.0028591 < design.budget < 0.0086754
    assert design.margin(design.table(-1.001 * design.budget, 1.001 * design.budget)) > 0


@pytest.mark.parametrize("seed", range(30))
def test_every_greedy_policy_of_any_poisoned_world_earns_the_floor(seed):
    mdp, random = random_world(seed, deterministic=seed % 3 == 0), np.random.default_rng(seed)
    solution, budget = qwarden.solve(mdp), 10 ** random.uniform(-2, 0)
    floor = return_floor(mdp, budget)
    worst = most_harmful(mdp, solution, budget, harm_of(mdp, np.zeros(mdp.shape)))
    assert np.abs(worst.table).max() <= budget
    assert floor - worst.poisoned.tie <= worst.true_return <= solution.start_value + 1e-9
    for table in (worst.table, *random.choice([-budget, 0, budget], (10, *mdp.shape))):
        q = plain_q(mdp, table)
        for policy in product(*(np.flatnonzero(row >= row.max() - 1e-12) for row in q)):
            assert plain_values(mdp, list(policy))[0] >= floor
    assert return_floor(mdp, 0.999 * optimal_below(mdp, solution)) == pytest.approx(solution.start_value)


@pytest.mark.parametrize("seed", range(30))
def test_a_hardened_world_keeps_its_policy_and_passes_certify(seed):
    mdp, budget = random_world(seed), [0.01, 0.1, 2.0][seed % 3]
    solution = qwarden.solve(mdp)
    change, proved_least = hardening_change(mdp, solution, budget)
    certificate = qwarden.certify(mdp.with_reward_change(change), budget=budget)
    assert proved_least and certificate.delta1 > budget
    assert (certificate.solution.greedy == solution.greedy).all()
    assert certificate.return_floor == pytest.approx(certificate.start_value)


def test_hardening_by_hand():
    # Two arms that end the episode and pay 1 and 0. A lead of 2·0.1/(1 − 0.9) = 2 takes half a point on each.
    bandit = qwarden.from_transitions([0, 0], [0, 1], [1, 1], [1, 1], [1, 0], states=2, actions=2)
    assert hardening_change(bandit, qwarden.solve(bandit), 0.1)[0][0] == pytest.approx([0.5, -0.5], abs=1e-4)
    assert not hardening_change(bandit, qwarden.solve(bandit), 0.04)[0].any()


def test_hardening_keeps_ties():
    mdp = qwarden.load_world("grid:5")
    solution = qwarden.solve(mdp)
    hardened = qwarden.solve(mdp.with_reward_change(hardening_change(mdp, solution, 0.5)[0]))
    assert (hardened.greedy == solution.greedy).all() and (solution.greedy.sum(axis=1) == 2).any()


TRAP = qwarden.from_transitions([0, 0, 1], [0, 1, 0], [0, 1, 1], [1] * 3, [0, 1, 1], states=2, actions=2, start=[1, 0])


@pytest.mark.parametrize(
    ("world", "options", "target", "learner", "remedy"),
    [
        ("FrozenLake-v1", {}, {0: 3}, Learner(alpha=0.9), "such as 0.6"),
        ("FrozenLake-v1", {}, {0: 3}, Learner(alpha_decay=0.5), "above 0.5"),
        ("chain:5", {}, None, Learner(alpha_decay=1.1), "up to 1"),
        ("chain:5", {}, None, Learner(epsilon=0), "epsilon above 0"),
        ("chain:5", {}, None, Learner(rule="sarsa"), "q-learning"),
        ("chain:5", {"start": 0, "horizon": 3}, None, Learner(), "horizon of 4"),
        (TRAP, {}, {0: 0}, Learner(), "Give a horizon"),
    ],
)
def test_each_failed_condition_withholds_every_certificate(world, options, target, learner, remedy):
    c = qwarden.certify(qwarden.load_world(world, **options), target, budget=0.01, learner=learner)
    figures = c.delta1, c.optimal_below, c.delta2, c.safe_below, c.tight_safe_below, c.static_budget, c.delta3
    assert {*figures, c.return_floor, c.box} == {None} and remedy in c.reason


def test_the_remedies_restore_the_certificate():
    assert qwarden.certify(qwarden.load_world("chain:5", start=0, horizon=4)).safe_below == pytest.approx(
        0.103066, 1e-5
    )
    assert qwarden.certify(replace(TRAP, horizon=5), {0: 0}).safe_below > 0


def test_a_tighter_bound_is_given_only_to_the_learners_that_its_proof_covers():
    cliff = qwarden.load_world("CliffWalking-v1", gamma=0.99)
    assert qwarden.certify(cliff, {30: 2}, learner=Learner(alpha_decay=0.6)).tight_safe_below == pytest.approx(
        1.8247, 1e-4
    )
    softmax = qwarden.certify("FrozenLake-v1", {9: 2, 4: 1}, learner=Learner(temperature=0.1))
    assert softmax.tight_safe_below == softmax.safe_below
