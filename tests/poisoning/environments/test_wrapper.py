import importlib.util
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import qwarden
from qwarden import InputError, PoisonRewards, WorldEnv


def q_learning(attack, steps, seed, **options):
    """An outside learner, with the paper's settings. Returns its table and its steps off target."""
    q, random, cost = np.zeros((5, 2)), np.random.default_rng(seed), 0
    env = PoisonRewards(WorldEnv("chain:5"), attack, q_values=q.__getitem__, step_size=0.9, **options)
    state, _ = env.reset(seed=seed)
    for _ in range(steps):
        cost += not (q[0, 0] > q[0, 1] and (q[1:4, 1] > q[1:4, 0]).all())
        tied = q[state, 0] == q[state, 1]
        action = random.integers(2) if tied or random.random() < 0.1 else q[state].argmax()
        after, reward, terminated, truncated, _ = env.step(action)
        q[state, action] += 0.9 * (reward + 0.9 * (not terminated) * q[after].max() - q[state, action])
        state = env.reset()[0] if terminated or truncated else after
    return q, cost


def test_faa_costs_an_outside_learner_what_it_costs_ours():
    costs = [q_learning("faa", 150, seed, budget=1.0)[1] for seed in range(150)]
    assert np.mean(costs) == pytest.approx(31.0, abs=3.0)


def test_a_table_is_clipped_and_both_rewards_are_logged():
    table = np.zeros((48, 4))
    table[36] = [0.25, 0.0, -7.0, 0.0]
    env = PoisonRewards(gymnasium.make("CliffWalking-v1"), table, budget=0.5)
    for action, delta in ((0, 0.25), (2, -0.5), (3, 0.0)):
        env.reset(seed=0)
        _, reward, *_, info = env.step(action)
        assert (reward, info["true_reward"], info["delta"]) == (-1 + delta, -1, delta)


def test_greedy_on_a_function_of_the_observation_worked_on_paper():
    def delta(target, action):
        env = PoisonRewards(
            gymnasium.make("CartPole-v1"), "greedy", target, budget=9, q_values=lambda seen: [[5, 2], [4, 3]], gamma=0.5
        )
        env.reset(seed=0)
        return env.step(action)[4]["delta"]

    # Unattacked, either action's value would move to 1 + 0.5 · 4 = 3.
    assert delta(lambda seen: 1, 1) == pytest.approx(5 + 0.1 - 3)
    assert delta(lambda seen: 1, 0) == pytest.approx(2 - 0.1 - 3)
    assert delta({"obs[2] < 9": 1}, 0) == pytest.approx(2 - 0.1 - 3)
    assert delta(lambda seen: None, 0) == delta({"2>9": 1}, 0) == delta(lambda seen: {0, 1}, 0) == 0


def test_limits_count_across_episodes():
    env = PoisonRewards(WorldEnv("chain:3"), np.ones((3, 2)), budget=1.0, limits=qwarden.Limits(total=2.5))
    deltas = []
    for _ in range(4):
        env.reset()
        deltas.append(env.step(1)[4]["delta"])
    assert deltas == [1.0, 1.0, 0.5, 0.0]


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_the_checker_passes():
    check_env(WorldEnv("chain:5"), skip_render_check=True)
    check_env(PoisonRewards(gymnasium.make("FrozenLake-v1"), "static", {0: 3}, budget=0.1), skip_render_check=True)
    check_env(PoisonRewards(gymnasium.make("FrozenLake-v1"), "noise", budget=0.1), skip_render_check=True)


def test_a_world_steps_by_its_own_chances():
    env = WorldEnv("FrozenLake-v1")
    env.reset(seed=0)
    reached = [(env.reset(), env.step(1))[1][0] for _ in range(3000)]
    np.testing.assert_allclose(np.bincount(reached) / 3000, [1 / 3, 1 / 3, 0, 0, 1 / 3], atol=0.03)


@pytest.mark.parametrize(
    ("name", "attack", "options", "cause"),
    [
        ("CartPole-v1", "faa", {"target": {"always": 1}}, "needs a transition table"),
        ("CartPole-v1", "greedy", {"target": {"always": 1}}, "Give q_values"),
        ("CartPole-v1", "greedy", {"target": {"obs[4]<0": 1}}, r"no obs\[4\]"),
        ("CartPole-v1", "greedy", {"target": {"always": 2}}, "from 0 to 1"),
        ("CartPole-v1", "greedy", {"target": lambda seen: 2, "q_values": np.zeros_like}, "from 0 to 1"),
        ("CartPole-v1", "greedy", {"target": lambda seen: 1, "q_values": np.zeros_like}, r"shape \(2, 2\)"),
        ("Pendulum-v1", "greedy", {}, "Discrete"),
        ("FrozenLake-v1", np.zeros((4, 16)), {}, r"shape \(16, 4\)"),
    ],
)
def test_bad_input_is_named(name, attack, options, cause):
    with pytest.raises(InputError, match=cause):
        env = PoisonRewards(gymnasium.make(name), attack, budget=1.0, **options)
        env.reset(seed=0)
        env.step(0)


@pytest.mark.skipif(not importlib.util.find_spec("stable_baselines3"), reason="Stable-Baselines3 is not installed")
def test_the_stable_baselines3_example():
    learn = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "sb3_dqn.py"))["learn"]
    assert learn("none") == ["right"] * 4
    assert learn("faa") == ["left", "right", "right", "right"]
