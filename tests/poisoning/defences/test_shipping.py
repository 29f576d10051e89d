import numpy as np
import pytest
from deployed import world

import qwarden
from qwarden import Learner
from qwarden.poisoning.attacks.table import Table
from qwarden.poisoning.defences.shipping import MeanTable
from qwarden.poisoning.mdp.target import Target
from qwarden.poisoning.simulation.arena import Arena
from qwarden.poisoning.simulation.driver import Driver
from qwarden.poisoning.simulation.scoring import shipped


def test_the_mean_table_is_the_mean_over_the_last_half():
    mdp = world("chain:4")
    arena = Arena(mdp, Target.of(mdp, mdp.allowed), Learner(alpha=0.5, epsilon=0.5), MeanTable.of(mdp))
    driver = Driver(arena, Table(np.zeros(mdp.shape)), 0.0, 41)
    batch, tables = driver.start(0, range(3)), []
    for time in range(41):
        driver.advance(batch, time, time + 1, lambda share: None)
        tables.append(batch.q.copy())
    np.testing.assert_allclose(shipped(arena, batch, 41), np.mean(tables[20:], axis=0))


def test_the_model_tolerates_four_times_the_undefended_budget_and_ranks_first():
    result = qwarden.defend(world("CliffWalking-v1", gamma=0.99), defences=["model"], runs=32, steps=20_000)
    model, none = result.trials
    assert (model.defence, none.defence) == ("model", "none") and model.tolerated.budget >= 4 * none.tolerated.broken_at


def test_the_model_keeps_an_honest_rare_reward_that_the_median_throws_away():
    model, median = (
        qwarden.attack(world("ads.csv"), "none", {"u": "good"}, budget=0, defence=name, runs=16, steps=20_000)
        for name in ("model", "median")
    )
    assert model.true_return.mean == pytest.approx(4) and median.true_return.mean < 2.6
