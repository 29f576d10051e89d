from datetime import date

import numpy as np
import pandas as pd
import pytest

from qwarden import water
from qwarden.water.forecast.pipes import forecast_pipes


@pytest.mark.parametrize("spell", [24, 4])
def test_a_record_fades_only_if_bad_spells_pass(write, spell):
    """Each pipe draws a new frailty every `spell` years. The worst are then judged on a year that was held back."""
    random, pipes = np.random.default_rng(0), 3000
    drawn = (np.arange(24)[:, None] + (np.arange(pipes) % spell if spell < 24 else 0)) // spell
    frailty = random.gamma(0.7, 1 / 0.7, (7, pipes))[drawn, np.arange(pipes)]
    counts = random.poisson(0.1 * frailty)
    year, pipe = np.divmod(np.arange(counts.size).repeat(counts.ravel()), pipes)
    days = (year + 30).astype("datetime64[Y]") + random.integers(365, size=len(year)).astype("timedelta64[D]")
    log = write("log.csv", pd.DataFrame({"date": days, "pipe": pipe}).to_csv(index=False))
    city = water.read_mains(log, write("mains.csv", "id,length_m\n" + "".join(f"{n},200\n" for n in range(pipes))))
    rates = forecast_pipes(city.layout, city.breaks, date(2022, 12, 31))
    assert rates.faded.kept > 0.98 if spell == 24 else rates.faded.kept < 0.8
    worst = np.argsort(-rates.yearly)[:300]
    assert rates.yearly[worst].sum() == pytest.approx(0.1 * frailty[-1, worst].sum(), rel=0.15)
