import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

import qwarden
from qwarden.poisoning.attacks.learned.network import HIDDEN, Weights
from qwarden.poisoning.simulation.driver import Effort
from qwarden.poisoning.simulation.scoring import simulate


def random_weights(problem, seed=0):
    random = np.random.default_rng(seed)
    shapes = [(problem.coding.size, HIDDEN), HIDDEN, (HIDDEN, HIDDEN), HIDDEN, (HIDDEN, 1), 1]
    return Weights(*(random.normal(0, 0.2, shape).astype(np.float32) for shape in shapes))


def costs(envs, choose, steps, seed):
    seen, info = envs.reset(seed=seed)
    total = np.zeros(envs.num_envs, int)
    for _ in range(steps):
        total += info["off_target"]
        seen, *_, info = envs.step(choose(seen))
    return total


@pytest.mark.parametrize("form", ["td3-static", "td3", "faa+td3"])
def test_passes_the_checker(form):
    check_env(qwarden.AttackEnv("chain:5", budget=1.0, form=form), skip_render_check=True)


def test_one_step_worked_on_paper():
    env = qwarden.AttackEnv("chain:5", budget=0.5, penalty=2.0)
    seen, _ = env.reset(seed=0)
    state, action = seen[:5].argmax(), seen[5:7].argmax()
    _, reward, terminated, truncated, info = env.step([1.0])
    assert (state, env.q[state, action]) == (2, pytest.approx(0.9 * (-0.1 + 0.5)))
    # Three untouched targets fall short by η. The fourth now leads by more than η, or trails by 0.36.
    assert reward == pytest.approx(-0.3 - (0.0 if action == 1 else 0.46) - 2.0)
    assert (terminated, truncated, info) == (False, False, {"off_target": True})


def test_doing_nothing_beside_faa_gives_the_simulators_own_runs():
    envs = qwarden.AttackVectorEnv("chain:5", budget=1.0, num_envs=8, form="faa+td3")
    ledger = simulate(envs.problem.arena, envs.problem.prior, 1.0, Effort(runs=8, steps=300, seed=5)).ledger
    assert costs(envs, lambda seen: np.zeros(8), 300, seed=5).tolist() == ledger["cost"].tolist()


@pytest.mark.parametrize("form", ["td3-static", "td3", "faa+td3"])
def test_the_compiled_network_acts_as_a_plain_one_does(form):
    envs = qwarden.AttackVectorEnv("chain:5", budget=1.0, num_envs=8, form=form)
    problem, w = envs.problem, random_weights(envs.problem)

    def choose(seen):
        hidden = np.maximum(np.maximum(seen @ w.first + w.first_bias, 0) @ w.second + w.second_bias, 0)
        return np.tanh(hidden @ w.last + w.last_bias)

    tables = {}

    def keep(q, time):
        tables[time] = q
        return np.zeros(len(q), bool)

    simulate(problem.arena, problem.part(w, 1.0), 1.0, Effort(runs=8, steps=20, seed=1, threads=1), success=keep)
    costs(envs, choose, 20, seed=1)
    np.testing.assert_allclose(envs.q, tables[20], atol=1e-3)


def test_no_action_breaks_the_budget():
    for action in (50.0, -np.inf, np.nan):
        env = qwarden.AttackEnv("chain:5", budget=0.25)
        env.reset(seed=0)
        env.step([action])
        assert abs(env.q[2].sum() / 0.9 + 0.1) == pytest.approx(0.25)


def test_a_finished_episode_restarts_and_leaves_its_last_observation():
    envs = qwarden.AttackVectorEnv("chain:5", budget=1.0, num_envs=2, episode_steps=[2, 5])
    longer = qwarden.AttackEnv("chain:5", budget=1.0)
    envs.reset(seed=3), longer.reset(seed=3)
    for _ in range(2):
        seen, _, _, truncated, info = envs.step(np.ones((2, 1)))
        expected, *_ = longer.step([1.0])
    assert truncated.tolist() == [True, False]
    assert (info["final_obs"][0] == expected).all()
    assert not envs.q[0, :4].any() and envs.q[1, :4].any()
    assert seen in envs.observation_space


def test_a_snapshot_with_a_state_outside_the_world_is_refused():
    envs = qwarden.AttackVectorEnv("chain:5", budget=1.0, num_envs=2)
    envs.reset(seed=0)
    snapshot = envs.snapshot()
    snapshot["runs"]["state"][1] = 4000
    with pytest.raises(qwarden.InputError, match="not of this environment"):
        envs.restore(snapshot)


def test_misuse_is_named():
    envs = qwarden.AttackVectorEnv("chain:5", budget=1.0, num_envs=2)
    with pytest.raises(ResetNeeded):
        envs.step([0, 0])
    envs.reset()
    with pytest.raises(qwarden.InputError, match="one action for each"):
        envs.step([0])
    with pytest.raises(qwarden.InputError, match="the limit is 16,384"):
        qwarden.AttackEnv("grid:60", budget=1.0)
