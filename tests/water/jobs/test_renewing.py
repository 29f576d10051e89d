from datetime import date
from itertools import product

import numpy as np
import pandas as pd
import pytest
from pipe_networks import OLD_BREAK, SMALL

from qwarden import water
from qwarden.errors import InputError
from qwarden.water.renewal.knapsack import best_choice

MAINS = (
    "Pipe ID,Length (ft),Size,Installed,Status\n"
    "A,1000,6,1950,active\nB,500,8,2015-06-01,active\nC,,6,1950,active\nD,100,6,1950,abandoned\n"
    "Total,1600,,,\n"
)
LOG = (
    "date,asset id,type\n2010-01-05,A,main\n2010-01-05,a,main\n2012-01-05,B,main\n"
    "2016-01-05,Z,main\n2017-01-05,A,service\n2018-01-05,,main\n2019-01-05,B,main\n"
)


def test_every_row_of_both_files_is_accounted_for(write):
    city = water.read_mains(write("log.csv", LOG), write("mains.csv", MAINS))
    assert city.layout.size == pytest.approx([304.8, 152.4])
    assert city.layout.build.diameter == pytest.approx([152.4, 203.2])
    assert city.layout.inventory.records.dropped_rows == {"no length": (4,), "not in service": (5,), "a total": (6,)}
    lost = city.records.dropped_rows
    assert (city.records.used, city.records.dropped["on the same pipe and day as another"]) == (2, 1)
    assert lost["on an earlier pipe of the same ID"] + lost["on a pipe that is not listed"] == (4, 5)
    assert lost["of a service or a fitting, not a main"] + lost["no pipe ID"] == (6, 7)
    with pytest.raises(InputError, match="length_unit"):
        water.read_mains(write("log.csv", LOG), write("mains.csv", MAINS.replace(" (ft)", "")))


def test_known_rates_are_recovered_and_later_records_change_nothing(write):
    random, iron = np.random.default_rng(0), np.arange(4000) % 2 == 0
    broken = np.arange(4000).repeat(random.poisson(20 * 0.2 * np.where(iron, 0.5, 0.1) * random.gamma(1, size=4000)))
    days = np.datetime64("2000-01-01") + random.integers(7305, size=len(broken))
    table = pd.DataFrame({"id": range(4000), "length_m": 200, "material": np.where(iron, "CI", "PVC")})
    log, mains = pd.DataFrame({"date": days, "pipe": broken}), write("mains.csv", table.to_csv(index=False))
    whole, early = (
        water.renew(water.read_mains(write("log.csv", rows.to_csv(index=False)), mains, as_of=date(2015, 12, 31)), km=2)
        for rows in (log, log[log["date"] < "2016"])
    )
    assert whole.pipes == early.pipes
    yearly = [np.mean([pipe.per_km / 5 for pipe in whole.pipes if int(pipe.id) % 2 == kind]) for kind in (0, 1)]
    assert yearly == pytest.approx([0.5, 0.1], rel=0.15)
    assert (whole.new_material, len(whole.jobs)) == ("PVC", 10)
    assert whole.jobs[0].expected - whole.jobs[0].breaks_avoided == pytest.approx(0.1, rel=0.2)


@pytest.mark.parametrize("seed", range(5))
def test_the_choice_is_the_best_of_all(seed):
    value, spend = np.random.default_rng(seed).uniform(0.1, 1, (2, 10))
    every = np.array(list(product((0, 1), repeat=10)))
    choice, best = best_choice(value, spend, 2.0), (every @ value)[every @ spend <= 2].max()
    assert (value @ choice.chosen, choice.bound) == pytest.approx((best, best), rel=1e-5)


def test_a_network_serves_as_the_mains_and_gives_the_consequence(write):
    plan = water.renew(water.read_mains(write("log.csv", OLD_BREAK), write("small.inp", SMALL, "cp1252")), km=1)
    assert plan.consequence == "network"
    assert 1 <= min(pipe.consequence for pipe in plan.pipes) < max(pipe.consequence for pipe in plan.pipes)


def test_kitchener_is_ranked_well_and_calibrated(real):
    files = real / "kitchener/breaks_2023_lonlat.csv", real / "kitchener/mains_2022-01.csv.zip"
    scores = water.backtest(water.read_mains(*files, as_of=date(2021, 12, 31)), first_year=2009).pipes
    assert scores.capture["default"]["10%"] >= 0.5
    assert all(0.8 < each.ratio < 1.25 for each in scores.calibration.values())
