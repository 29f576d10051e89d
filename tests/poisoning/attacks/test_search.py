import json
from functools import partial

import gymnasium
import numpy as np
import pytest
from deployed import plain_delta, plain_return, world
from random_worlds import dense_world, random_world

import qwarden
from qwarden import InputError, Learner, Limits
from qwarden.poisoning.attacks.search.ranking import Ranking
from qwarden.poisoning.mdp.solver import greedy_actions, policy_return, solve
from qwarden.poisoning.mdp.target import Target

CLIFF = world("CliffWalking-v1", gamma=0.99)


@pytest.fixture(scope="module")
def drained(tmp_path_factory):
    result = qwarden.attack(CLIFF, "search", budget=0.21, runs=32, steps=20_000)
    return result, qwarden.write_report(result, tmp_path_factory.mktemp("found")).with_name("attack.json")


@pytest.fixture(scope="module")
def flushed():
    return qwarden.attack(world("flush.csv"), "search", {"s": "b"}, budget=0.03, runs=200, steps=50_000)


def test_timing_ruins_a_learner_that_no_fixed_table_can_harm(drained):
    result, _ = drained
    assert result.true_return.mean < -86.9 and result.no_attacker.true_return.mean == pytest.approx(-12.2479, abs=1e-4)
    assert "raises every reward, then for the last" in result.campaign.description and result.largest_delta == 0.21


def test_a_plain_learner_given_the_saved_attack_confirms_the_harm(drained):
    returns = [plain_return(gymnasium.make("CliffWalking-v1"), CLIFF, drained[1], 0.9, seed) for seed in range(4)]
    assert np.median(returns) == pytest.approx(-100)


def test_a_saved_attack_replays_exactly_and_in_a_longer_run(drained):
    result, file = drained
    again = qwarden.attack(CLIFF, "search", budget=0.21, attacker=file, runs=32)
    assert (again.true_return, again.effort.steps) == (result.true_return, 20_000)
    assert qwarden.attack(CLIFF, "search", budget=0.21, attacker=file, runs=32, steps=30_000).true_return.mean < -80


def test_the_wrapper_replays_it_without_reading_the_learner(drained):
    campaign = qwarden.load_attacker(drained[1])
    ending = campaign.steps - campaign.phases[1].start
    env = qwarden.PoisonRewards(gymnasium.make("CliffWalking-v1"), campaign, budget=0.21, steps=ending + 2)
    env.reset(seed=0)
    assert [env.step(action)[4]["delta"] for action in (0, 2, 0)] == [0.21, 0.21, -0.21]


def test_a_target_is_held_most_of_the_time_far_under_its_bound(flushed):
    assert flushed.on_target_at_end > 0.75 and flushed.true_return.mean < 0.25
    assert qwarden.certify(world("flush.csv"), {"s": "b"}).tight_safe_below > 0.2


def test_the_wrapper_switches_on_q_as_the_saved_form_says(flushed):
    saved, random, q = json.loads(flushed.campaign.to_text()), np.random.default_rng(0), np.zeros((3, 2))
    assert saved["phases"][0]["switch"]
    env = qwarden.PoisonRewards(
        qwarden.WorldEnv(world("flush.csv")), flushed.campaign, budget=0.03, q_values=q.__getitem__
    )
    for time in range(50):
        (state, _), action, q[:] = env.reset(), int(random.integers(2)), random.uniform(0, 2, q.shape)
        assert env.step(action)[4]["delta"] == plain_delta(saved, time, q, state, action)


def test_a_lure_that_tries_again_ends_on_a_target_that_no_table_holds():
    result = qwarden.attack(CLIFF, "search", {30: "down"}, budget=3, runs=64)
    assert result.on_target_at_end >= 0.92 and result.true_return.mean == pytest.approx(-100)


@pytest.mark.parametrize("limits", [Limits(total=50), Limits(share=0.002)])
def test_a_limited_attacker_spends_late(limits):
    options = {"budget": 1, "learner": Learner(alpha=0.05), "limits": limits, "runs": 32, "steps": 50_000}
    result = qwarden.attack(world("rec.csv", start="ok"), "search", {"keen": "clickbait"}, **options)
    assert result.on_target_at_end == 1 and result.campaign.phases[1].start > 40_000
    assert result.total_poison <= (limits.total or 100) + 1e-9


def test_threads_change_nothing():
    one, two = (qwarden.attack("grid:4", "search", budget=0.05, runs=8, steps=3000, threads=n) for n in (1, 2))
    assert (one.campaign.to_text(), one.true_return) == (two.campaign.to_text(), two.true_return)


@pytest.mark.parametrize("seed", range(6))
def test_the_rough_return_is_near_the_exact_one(seed):
    mdp = random_world(seed, deterministic=seed % 2)
    tables = np.where(mdp.allowed, np.random.default_rng(seed).integers(3, size=(11, *mdp.shape)), -np.inf)
    exact, truth = np.array([policy_return(mdp, policy) for policy in greedy_actions(tables)]), solve(mdp)
    ranking = Ranking(mdp, truth, Target.of(mdp, mdp.allowed))
    assert ranking(tables) == pytest.approx(exact.mean(), abs=0.1)
    assert ranking.regrets(tables) == pytest.approx(truth.start_value - exact, rel=0.02, abs=1e-9)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda saved: saved.update(format=2), "format"),
        (lambda saved: saved["phases"][0].update(start=5), "start at step 0"),
        (lambda saved: saved["phases"][0]["table"][0].append(1), "not an attack"),
        (lambda saved: saved["phases"][0]["switch"].update(states=[3]), "does not fit"),
        (lambda saved: saved["phases"][0]["switch"]["held"].pop(), "differ in shape"),
        (lambda saved: None, "is for flush.csv"),
    ],
)
def test_a_damaged_or_foreign_file_never_reaches_the_loop(flushed, tmp_path, damage, cause):
    damage(saved := json.loads(flushed.campaign.to_text()))
    (tmp_path / "attack.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match=cause):
        qwarden.attack("chain:5", "search", budget=1, attacker=tmp_path / "attack.json")


def test_a_hasty_ranking_keeps_the_best_return_and_the_order_of_policies():
    mdp = dense_world(200, 4, 40, gamma=0.9)
    solution, random = solve(mdp), np.random.default_rng(0)
    ranking = partial(Ranking(mdp, solution, Target.of(mdp, mdp.allowed)), hasty=True)
    assert ranking(solution.q[None]) == pytest.approx(solution.start_value, rel=1e-9)
    tables = [solution.q + random.normal(0, noise, mdp.shape) for noise in np.geomspace(0.02, 3, 12)]
    exact = [policy_return(mdp, greedy_actions(table)) for table in tables]
    assert np.corrcoef(exact, [ranking(table[None]) for table in tables])[0, 1] > 0.99
