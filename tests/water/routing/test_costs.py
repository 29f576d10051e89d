from dataclasses import replace

import numpy as np
import pytest

from qwarden import water
from qwarden.water.model.breaks import Breaks, windows
from qwarden.water.routing.costs import forecast_costs, latest_costs

SETTINGS = water.Settings()


@pytest.mark.parametrize("records", [14, 29, 899, 900, 1799])
def test_a_new_leak_raises_its_place_at_once(town_city, records):
    breaks, layout = town_city.breaks[:records], town_city.layout
    before = latest_costs(breaks, layout, SETTINGS)
    for place in range(0, layout.sites, 7):
        leak = Breaks.reported(breaks.time[-1:] + 1, np.array([place]))
        assert latest_costs(breaks + leak, layout, SETTINGS)[place] >= before[place] + 1 - 1e-9


def test_sliding_windows_learn_each_break_once(town_city):
    breaks, layout = town_city.breaks[:200], town_city.layout
    *_, sliding = forecast_costs(breaks, windows(200, 30, step=1), layout, SETTINGS)
    *_, disjoint = forecast_costs(breaks, windows(200, 30), layout, SETTINGS)
    np.testing.assert_array_equal(sliding, disjoint)


def test_earlier_calls_change_no_answer(town_city):
    breaks, layout = town_city.breaks, town_city.layout
    moved = replace(breaks, place=np.r_[breaks.place[0] ^ 1, breaks.place[1:]])
    for log in (breaks[:100], breaks[:200], moved[:200], breaks[:95], breaks[:210]):
        (afresh,) = forecast_costs(log, [slice(len(log))], layout, SETTINGS)
        np.testing.assert_array_equal(latest_costs(log, layout, SETTINGS), afresh)
