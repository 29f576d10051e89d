from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from qwarden import water
from qwarden.errors import InputError
from qwarden.water.forecast.counts import among_next, next_year
from qwarden.water.forecast.shares import Forecaster
from qwarden.water.model.graph import undirected

QUICK = water.Settings(epochs=1)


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


def test_changing_later_records_changes_no_earlier_forecast(town, town_city, tmp_path):
    table = pd.read_csv(town.log, parse_dates=["date"])
    table.loc[900:, ["lon", "lat"]] = table.loc[900:, ["lon", "lat"]].to_numpy()[::-1]
    table.loc[900:, "date"] += pd.Timedelta(days=100)
    table.head(1500).to_csv(tmp_path / "log.csv", index=False)
    before = water.backtest(town_city, settings=QUICK).expected
    after = water.backtest(water.read_city(tmp_path / "log.csv", town.zones), settings=QUICK).expected
    np.testing.assert_array_equal(after[:31], before[:31])
    assert not np.allclose(after[31], before[31])


def test_baselines_and_routes_worked_on_paper(city_of):
    city = city_of("date,zone\n" + "".join(f"2020-01-0{day + 1},{zone}\n" for day, zone in enumerate("BBBCE")))
    result = water.backtest(city, sources=["A"], destination="C", settings=replace(QUICK, window=2))
    assert (result.windows, result.scored_windows) == (2, 1)
    assert result.models["counts"].bits == pytest.approx((np.log2(6 * 2.5 / 5) + np.log2(6 * 0.5 / 5)) / 2)
    assert result.models["counts"].capture == 0.5
    assert {name: (route.leaks_met, route.zones) for name, route in result.routes.items()} == {
        "default": (1, 5),
        "fewest_hops": (2, 3),
        "counts": (1, 5),
    }
    with pytest.raises(InputError, match="two windows of 30"):
        water.backtest(city)


def test_stray_dates_do_not_dilute_the_year(city_of):
    days = ["1900-01-01", *pd.date_range("2021-01-01", "2022-12-31").date, "2032-01-01"]
    city = city_of("date,zone\n" + "".join(f"{day},A\n" for day in days))
    assert water.plan(city, sources=["A"], destination="B").next_year.expected == pytest.approx(365, abs=1)


def test_window_intervals_match_scipy():
    shares = np.array([0.6, 0.3, 0.099, 0.001])
    counts = among_next(shares, 30, seen=96)
    expected = stats.betabinom.ppf([[0.05], [0.95]], 30, 100 * shares, 100 * (1 - shares))
    np.testing.assert_array_equal([counts.low, counts.high], expected)


def test_yearly_intervals_cover_about_nine_in_ten():
    random, inside = np.random.default_rng(0), []
    for _ in range(100):
        years = random.poisson(np.outer(random.gamma(20, 1 / 20, 9), random.gamma(2, 20, 30)))
        counts, _ = next_year(years[:-1])
        inside.append((counts.low <= years[-1]) & (years[-1] <= counts.high))
    assert 0.86 < np.mean(inside) < 0.95
