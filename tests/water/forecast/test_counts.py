import numpy as np
import pandas as pd
import pytest
from scipy import stats

from qwarden import water
from qwarden.water.forecast.counts import among_next, next_year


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
