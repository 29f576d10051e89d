import statistics

import numpy as np
import pytest

from qwarden.poisoning.defences.filters import Median


@pytest.mark.parametrize("window", [1, 3, 9, 101])
def test_the_median_is_that_of_the_latest_rewards_and_outlives_wild_ones(window):
    rewards = np.random.default_rng(window).choice([-2.5, 0, 0, 1, 1, 3, 7, np.inf, np.nan], 400)
    median, plain = Median(window), np.where(np.isnan(rewards), np.inf, rewards)
    memory = np.zeros(median.slots)
    for visits, reward in enumerate(rewards):
        assert median.screen(reward, memory, visits) == statistics.median(plain[: visits + 1][-window:])
