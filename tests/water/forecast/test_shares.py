import numpy as np

from qwarden.water.forecast.shares import Forecaster
from qwarden.water.model.graph import undirected


def last_shares(days, zones, count):
    forecaster = Forecaster(undirected(count, []), np.ones(count))
    times = np.datetime64("2000-01-01", "s") + (86_400 * days).astype(int)
    for start in range(0, len(days), 30):
        forecaster.learn(times[start : start + 30], zones[start : start + 30])
    return forecaster.shares()


def test_it_finds_steady_shares():
    truth = np.array([0.5, 0.3, 0.15, 0.05])
    zones = np.random.default_rng(0).choice(4, 6000, p=truth)
    np.testing.assert_allclose(last_shares(np.arange(6000.0), zones, 4), truth, atol=0.04)


def test_it_sees_a_season_coming():
    days = np.arange(0, 365.25 * 30, 3)  # ends as zone 0's half of the year is about to begin
    zones = ((days % 365.25 > 182) ^ (np.random.default_rng(0).random(len(days)) < 0.1)).astype(int)
    assert last_shares(days, zones, 2)[0] > 0.7 > 0.2 > np.mean(zones[-50:] == 0)


def test_it_recovers_when_every_break_moves_at_once():
    assert last_shares(np.zeros(3600), np.repeat([0, 7], [3000, 600]), 50)[7] > 0.8
