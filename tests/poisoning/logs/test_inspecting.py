import json
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from random_worlds import random_world
from typer.testing import CliRunner

import qwarden
from qwarden.cli import app
from qwarden.poisoning.loaders.load import load_log
from qwarden.poisoning.logs.example import example_logs, recommender
from qwarden.poisoning.logs.recording import record
from qwarden.poisoning.logs.screening import screen
from qwarden.poisoning.mdp.solver import policy_return

CLEAN, SPIKED, TRUSTED = example_logs().values()
FORGED = (SPIKED.index[SPIKED["reward"] == 1000] + 2).tolist()
BAITED = (CLEAN["state"] == "keen") & (CLEAN["action"] == "clickbait")


def test_the_command_names_nine_rows_and_ships_the_clean_policy(tmp_path):
    SPIKED.to_csv(tmp_path / "log.csv", index=False)
    result = CliRunner().invoke(app, ["inspect", str(tmp_path / "log.csv"), "--out", str(tmp_path / "out"), "--json"])
    found = json.loads(result.stdout)
    assert (found["flagged_rows"], found["flagged_pairs"]) == (FORGED, [{"state": "keen", "action": "clickbait"}])
    assert found["policy"] == qwarden.inspect(CLEAN).policy != found["policy_as_logged"]
    assert dict(pd.read_csv(tmp_path / "out" / "policy.csv").to_numpy()) == found["policy"]


def test_certify_leaves_out_forged_rows_and_gives_intervals():
    certificate, truth = qwarden.certify(SPIKED), qwarden.certify(recommender())
    assert str(FORGED[0]) in certificate.setting.cautions[0]
    assert certificate.claims[1].interval[0] < truth.optimal_below < certificate.claims[1].interval[1]
    assert qwarden.certify(qwarden.load_world(SPIKED, keep_flagged=True)).start_value > 2 * certificate.start_value


def test_spikes_are_found_among_seldom_tried_pairs_and_honest_extremes_are_not():
    log = record(qwarden.load_world("Taxi-v4"), 50_000)
    assert not screen(load_log(log)).findings
    log.loc[[5, 500, 5000], "reward"] = 1000
    assert np.flatnonzero(screen(load_log(log)).flagged).tolist() == [5, 500, 5000]


def test_heavy_tails_seldom_raise_an_alarm():
    log = load_log(CLEAN.head(1000))
    rewards = np.random.default_rng(0).pareto(1.1, (200, len(log)))
    assert sum(bool(screen(replace(log, reward=reward)).findings) for reward in rewards) <= 10


def test_a_shift_is_found_where_it_begins():
    log = CLEAN.assign(reward=CLEAN["reward"].mask(BAITED & (CLEAN.index >= 12_000), 1))
    (finding,) = qwarden.inspect(log).findings
    assert (finding.sign, finding.action) == ("shift", "clickbait") and abs(finding.first_step - 12_000) < 200


def test_a_steady_change_shows_only_against_trusted_data():
    log = CLEAN.assign(reward=CLEAN["reward"].mask(BAITED, 1))
    assert not qwarden.inspect(log).findings
    for trusted in (TRUSTED, recommender()):
        assert qwarden.inspect(log, trusted=trusted).flagged_pairs == ({"state": "keen", "action": "clickbait"},)


@pytest.mark.parametrize("seed", range(8))
def test_rows_to_flip_equals_brute_force(seed):
    log = record(random_world(seed, states=3, actions=2), 12, seed)
    result = qwarden.inspect(log)
    mdp = qwarden.load_world(log)
    own = qwarden.solve(mdp).greedy.argmax(axis=1)

    def flipped(steps, rewards):
        change = np.zeros(len(log))
        change[list(steps)] = rewards - result.steps.reward[list(steps)]
        solution = qwarden.solve(mdp, reward=mdp.mean_reward + result.steps.pair_means(change))
        return not solution.greedy[np.arange(len(own)), own][mdp.has_actions].all()

    witness = result.witnesses[0]
    assert flipped(np.array(witness.rows) - 2, np.array(witness.rewards))
    fewer = result.rows_to_flip - 1
    for steps, rewards in product(combinations(range(len(log)), fewer), product(result.reward_range, repeat=fewer)):
        assert not flipped(steps, np.array(rewards))


def test_the_floor_holds_under_unseen_tampering():
    world = recommender()
    for seed in range(10):
        log = record(world, 2000, seed)
        log.loc[log.index[(log["action"] == "news") & (log["reward"] == 0)][::10][:40], "reward"] = 1
        result = qwarden.inspect(log, rows=40)
        policy = np.array([[result.policy[state] == a for a in world.actions.given] for state in world.states.given])
        assert 0 < result.return_floor <= policy_return(world, policy)
        assert result.return_floor < result.tampering_floor < result.estimated_return


def test_poisoning_takes_the_least_change():
    fewest = qwarden.poison_log(CLEAN)
    assert fewest.rows_changed == qwarden.inspect(CLEAN).rows_to_flip and fewest.decisions_changed
    assert qwarden.inspect(qwarden.poison_log(CLEAN, {"keen": "news"}).table).policy_as_logged["keen"] == "news"
