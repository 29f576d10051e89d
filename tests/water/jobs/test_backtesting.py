from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from qwarden import water
from qwarden.errors import InputError

QUICK = water.Settings(epochs=1)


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
        "default": (1, 5),  # B has just had two breaks, which count in full
        "fewest_hops": (2, 3),
        "counts": (1, 5),
        "past_burden": (1, 5),
    }
    with pytest.raises(InputError, match="two windows of 30"):
        water.backtest(city)


def test_the_forecast_beats_counting_on_the_generated_town(town_city):
    bits = {name: score.bits for name, score in water.backtest(town_city, settings=QUICK).models.items()}
    assert bits.pop("default") > max(bits.values())
