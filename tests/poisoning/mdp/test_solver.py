from dataclasses import replace

import numpy as np
import pytest
from random_worlds import dense_world, plain_q, plain_values, random_world

import qwarden
from qwarden.poisoning.mdp.distance import Navigator
from qwarden.poisoning.mdp.policy_iteration import mixed_values
from qwarden.poisoning.mdp.solver import policy_values


@pytest.mark.parametrize(
    ("world", "value"),
    [
        ("FrozenLake-v1", 0.5420259320),
        ("FrozenLake8x8-v1", 0.4146403618),
        ("CliffWalking-v1", -12.2478977001),
        ("Taxi-v4", 6.3274643149),
    ],
)
def test_start_values_of_gymnasium_worlds(world, value):
    assert qwarden.solve(qwarden.load_world(world, gamma=0.99)).start_value == pytest.approx(value, abs=1e-9)


def test_the_chain_by_hand():
    assert qwarden.solve(qwarden.load_world("chain:5")).value == pytest.approx([0.3851, 0.539, 0.71, 0.9, 0])


@pytest.mark.parametrize("tolerance", [0.0, 1e-6, 0.5])
@pytest.mark.parametrize("gamma", [0.0, 0.9, 0.9999])
def test_the_error_bound_holds(gamma, tolerance):
    for seed in range(20):
        mdp = replace(random_world(seed), gamma=gamma)
        solution = qwarden.solve(mdp, tolerance=tolerance)
        assert np.abs(solution.q[mdp.allowed] - plain_q(mdp)[mdp.allowed]).max() <= solution.error
        assert solution.error <= 1.01 * tolerance + 1e-9 * (1 + np.abs(solution.value).max())


def test_a_world_of_many_blocks_settles_everywhere():
    mdp = qwarden.load_world("grid:60", gamma=0.99)
    row, column = np.divmod(np.arange(3600), 60)
    steps = 59 - row + column
    expected = np.where(steps > 0, -0.1 * (1 - 0.99**steps) / 0.01 + 0.99 ** (steps - 1.0), 0)
    assert qwarden.solve(mdp).value == pytest.approx(expected, abs=1e-9)


def test_all_zero_rewards_tie_every_action():
    mdp = random_world(3)
    solution = qwarden.solve(replace(mdp, reward=0 * mdp.reward))
    assert solution.error == 0 and (solution.greedy == mdp.allowed).all()


def test_policy_values_match_linear_algebra():
    for seed in range(20):
        mdp = random_world(seed)
        actions = np.random.default_rng(seed).integers(2, size=mdp.n_states)
        policy = actions[:, None] == np.arange(mdp.n_actions)
        assert policy_values(mdp, policy) == pytest.approx(plain_values(mdp, actions), abs=1e-9)


def test_a_tied_policy_is_an_even_mixture():
    mdp = qwarden.from_arrays([[[1.0]], [[1.0]]], [[1.0, 3.0]], gamma=0.5)
    assert policy_values(mdp, mdp.allowed) == pytest.approx([4.0])


def test_distances_with_no_exploration_count_steps_and_restarts():
    mdp = qwarden.load_world("chain:5")
    assert qwarden.epsilon_distance(mdp, 0, 0.0) == pytest.approx([0, 1, 2, 3, np.inf])
    assert qwarden.epsilon_diameter(mdp, 0.0) == pytest.approx(3)
    # From 3, left and right (by the goal) both lead to 2. The lower action wins the tie.
    assert Navigator(mdp, 0.0).route_to(2).action[:4].tolist() == [1, 1, 0, 0]


def test_distance_under_exploration_by_hand():
    # From 0 the walker moves right with chance 0.9, and otherwise stays.
    assert qwarden.epsilon_distance(qwarden.load_world("chain:3"), 1, 0.2)[0] == pytest.approx(1 / 0.9)


def test_a_trap_is_left_only_by_the_time_limit():
    # State 0 leads to 1 or into the trap 2. State 1 leads back.
    columns = [0, 0, 1, 2], [0, 1, 0, 0], [1, 2, 0, 2], [1] * 4, [1] * 4, [False] * 4
    mdp = qwarden.from_transitions(*columns, states=3, actions=2, start=[1, 0, 0])
    assert qwarden.epsilon_distance(mdp, 1, 0.0).tolist() == [1, 0, np.inf]
    assert qwarden.epsilon_distance(mdp, 1, 0.2).tolist() == [np.inf, 0, np.inf]
    assert qwarden.epsilon_distance(replace(mdp, horizon=10), 1, 0.2)[0] == pytest.approx(2 / 0.9)


@pytest.mark.parametrize(("reach", "eliminates"), [(None, False), (3, True)])
def test_a_walk_that_mixes_is_solved_by_products_and_a_slow_one_by_elimination(reach, eliminates, monkeypatch):
    mdp, calls, eliminate = dense_world(450, 2, 30, reach=reach), [], np.linalg.solve
    monkeypatch.setattr(np.linalg, "solve", lambda *system: calls.append(1) or eliminate(*system))
    values = mixed_values(mdp, mdp.mean_reward, mdp.allowed)
    moves = mdp.onward.toarray().reshape(450, 2, 450).mean(axis=1)
    assert values == pytest.approx(eliminate(np.eye(450) - mdp.gamma * moves, mdp.mean_reward.mean(axis=1)), rel=1e-12)
    assert bool(calls) == eliminates
