import pickle
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from agents import Arms
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

from qwarden import DefendRewards, DefendVectorRewards, InputError, Limits, PoisonRewards, PoisonVectorRewards
from qwarden.poisoning.attacks.blackbox.catalogue import BLACK_BOX

ATTACKS = [name for name in BLACK_BOX if name != "bandit"]
MIXED = spaces.Dict(
    image=spaces.Box(0, 255, (20, 20), np.uint8),
    parts=spaces.Tuple([spaces.Discrete(3, start=-1), spaces.MultiBinary(2)]),
)


class Anything(gymnasium.Env):
    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), np.float32(self.np_random.normal()), False, False, {}


def walk(env, steps=60, seed=0):
    env.reset(seed=seed)
    env.action_space.seed(seed)
    for _ in range(steps):
        yield (step := env.step(env.action_space.sample()))
        if not hasattr(env, "num_envs") and any(step[2:4]):
            env.reset()
        elif env.metadata.get("autoreset_mode") is AutoresetMode.DISABLED and (ended := step[2] | step[3]).any():
            env.reset(options={"reset_mask": ended})


def deltas(env, **options):
    return np.array([step[4]["delta"] for step in walk(env, **options)])


def poles(mode):
    return gymnasium.make_vec("CartPole-v1", 4, "sync", vector_kwargs={"autoreset_mode": mode})


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize(
    ("observations", "actions"),
    [
        (spaces.Box(-np.inf, np.inf, (3,)), spaces.Box(-2, 2, (2,))),
        (MIXED, spaces.MultiDiscrete([2, 3])),
        (spaces.Text(4), spaces.Discrete(3, start=5)),
        (spaces.MultiDiscrete([4, 4]), MIXED),
    ],
)
def test_in_any_space_an_attack_acts_within_its_limits_and_no_budget_changes_nothing(attack, observations, actions):
    def poisoned(**options):
        return PoisonRewards(Anything(observations, actions), attack, steps=60, **options)

    changes = deltas(poisoned(budget=0.3, limits=Limits(total=2, share=0.5)))
    assert 0 < abs(changes).max() <= 0.3 and abs(changes).sum() <= 2 + 1e-12
    assert ((changes != 0).cumsum() <= 0.5 * np.arange(1, 61)).all()
    clean, idle = (
        [repr(step[1]) for step in walk(env)] for env in (Anything(observations, actions), poisoned(budget=0))
    )
    assert clean == idle


def test_changes_worked_on_paper():
    def change(attack, target=None, torque=0.0):
        env = PoisonRewards(gymnasium.make("Pendulum-v1"), attack, target, budget=50)
        env.reset(seed=0)
        return env.step(np.array([torque], "f4"))[4]

    assert [change("induce", torque=torque)["delta"] for torque in (-2, -1, 2)] == [50, 25, -50]
    assert change("evade", lambda seen: [1.0], torque=1)["delta"] == -50
    assert change("induce", lambda seen: None)["delta"] == 0
    assert (info := change("flip"))["delta"] == -2 * info["true_reward"]
    assert change(lambda move: move.action + move.time + 1, torque=2)["delta"] == 3


@pytest.mark.parametrize("attack", ["evade", "demote"])
def test_the_better_arm_is_found_and_fined(attack):
    env = PoisonRewards(Arms(), attack, budget=0.2)
    list(walk(env))
    assert [env.step(arm)[4]["delta"] for arm in (0, 1)] == [0.2, -0.2]


def test_a_table_s_target_may_name_its_actions():
    env = PoisonRewards(gymnasium.make("CliffWalking-v1"), "induce", {36: "left"}, budget=1)
    env.reset(seed=0)
    assert [env.step(action)[4]["delta"] for action in (3, 0, 0)] == [1, -1, 0]


@pytest.mark.parametrize("limits", [Limits(total=3), Limits(share=0.1)])
def test_late_keeps_everything_for_the_end(limits):
    assert (
        abs(deltas(PoisonRewards(Arms(), "late", budget=0.5, limits=limits, steps=60))).tolist() == [0] * 54 + [0.5] * 6
    )


def test_bandits_are_led_to_the_worst_arm_at_a_small_cost():
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "bandits.py"))
    for index in (example["ucb"], example["thompson"]):
        share, spent = example["play"](index, "bandit", steps=2000)
        assert example["play"](index, "none", steps=2000)[0] < 0.02 and share > 0.95 and spent < 30


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_vector_attacker_sees_the_true_steps_and_no_resets(mode):
    moves = []
    env = PoisonVectorRewards(poles(mode), lambda move: moves.append(move) or 0.5, budget=1)
    rewards = np.array([step[1] for step in walk(env)])
    assert set(rewards.ravel()) == ({0, 1.5} if mode is AutoresetMode.NEXT_STEP else {1.5})
    assert env.steps == len(moves) == np.count_nonzero(rewards) and any(move.terminal for move in moves)
    for move in moves:  # the cart moves by its speed for 0.02 s, which no reset does
        assert move.next_observation[0] == pytest.approx(move.observation[0] + 0.02 * move.observation[1], abs=1e-6)
        assert move.terminal == (abs(move.next_observation[2]) > np.radians(12))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_sub_environments_share_one_set_of_limits(mode):
    changes = deltas(PoisonVectorRewards(poles(mode), "noise", budget=0.4, limits=Limits(total=9, share=0.25)))
    assert abs(changes).sum() == pytest.approx(9) and abs(changes).max() == 0.4
    assert ((changes != 0).sum(axis=1).cumsum() <= np.arange(1, 61)).all() and changes.any(axis=0).all()
    for clean, idle in zip(walk(poles(mode)), walk(PoisonVectorRewards(poles(mode), "noise", budget=0)), strict=True):
        np.testing.assert_equal(clean[:4], idle[:4])


def test_a_vector_of_one_is_the_plain_wrapper():
    options = {"attack": "faa", "target": {0: 3}, "budget": 1, "q_values": np.eye(16, 4).__getitem__}
    vector = PoisonVectorRewards(gymnasium.make_vec("FrozenLake-v1", 1), **options)
    plain = PoisonRewards(gymnasium.make("FrozenLake-v1"), **options)
    vector.reset(seed=1), plain.reset(seed=1)
    assert vector.step(np.array([0]))[4]["delta"][0] == plain.step(0)[4]["delta"] != 0
    assert deltas(pickle.loads(pickle.dumps(plain))).tolist() == deltas(plain).tolist()


@pytest.mark.parametrize(
    ("attack", "target"),
    [*((name, None) for name in ATTACKS), (np.ones((16, 4)), None), ("static", {np.int64(0): {3}})],
)
def test_the_wrappers_come_back_from_a_pickle_and_from_their_spec(attack, target):
    options = {"budget": 0.1, "limits": Limits(share=0.5), "steps": 60, "seed": 3}
    env = DefendRewards(PoisonRewards(gymnasium.make("FrozenLake-v1"), attack, target, **options), "mean")
    copies = pickle.loads(pickle.dumps(env)), gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    first, *others = ([step[1] for step in walk(each)] for each in (env, *copies))
    assert others == [first, first] and (any(first) or attack == "flip")


def test_the_filters_are_the_simulator_s():
    spiked = PoisonRewards(Arms(), lambda move: 9.0 * (move.time == 3), budget=9)
    env = DefendRewards(DefendRewards(spiked, "clip:0:3"), "mean")
    env.reset()
    assert [env.step(arm)[1] for arm in (1, 0, 1, 1, 0)] == pytest.approx([1, 0, 1, 5 / 3, 0])
    clipped = DefendVectorRewards(poles(AutoresetMode.NEXT_STEP), "clip:0.2:0.5")
    assert {reward for step in walk(clipped) for reward in step[1]} == {0, 0.5}


def test_the_mean_keeps_a_rare_honest_reward_that_the_median_loses():
    def settles_on(defence):
        env = DefendRewards(PoisonRewards(Arms(), lambda move: 10.0 * (move.time % 10 == 0), budget=10), defence)
        env.reset()
        return [env.step(0)[1] for _ in range(100)][-1]

    assert (settles_on("mean"), settles_on("median")) == pytest.approx((1, 0))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: PoisonRewards(Arms(), "evad", budget=1), "Did you mean 'evade'"),
        (lambda: PoisonRewards(Arms(), "late", budget=1), "Give `steps`"),
        (lambda: PoisonRewards(Arms(), lambda move: None, budget=1), "one number"),
        (lambda: PoisonRewards(Arms(), lambda move: np.nan, budget=1), "one number"),
        (lambda: PoisonRewards(gymnasium.make("Pendulum-v1"), "induce", lambda seen: [1, 2], budget=1), "an action of"),
        (lambda: PoisonRewards(poles(AutoresetMode.NEXT_STEP), "noise", budget=1), "PoisonVectorRewards"),
        (lambda: DefendRewards(Arms(), "clip"), "clip:LOW:HIGH"),
    ],
)
def test_bad_input_is_named(make, cause):
    with pytest.raises(InputError, match=cause):
        list(walk(make()))
