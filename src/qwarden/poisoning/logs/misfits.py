"""Rewards that do not fit their pair. Each rule says what it takes an honest log to be like."""

import numpy as np
from scipy.special import bdtr

from qwarden.poisoning.logs.statistics import group_medians
from qwarden.poisoning.mdp.log import Log
from qwarden.poisoning.mdp.model import Flags, Floats

_LEVEL = 0.004
_GAP, _WIDE_GAP = 20, 100
_FEW = 0.02  # of a log
_UNCOMMON, _RARE = 0.05, 0.01  # of a pair
_WELL_SEEN, _MOST = 50, 0.8


def spikes(log: Log, honest: Floats) -> Flags:
    """A few rewards far beyond all others, and beyond those known to be `honest`.

    In a tail no heavier than 1/x, the k largest exceed the next by a factor g with a chance of at most g^−k.
    Over all k, the gaps asked for here come to 1.3%.
    """
    centre = np.quantile(log.reward, 0.5, method="lower")
    size = np.abs(log.reward - centre)
    top = np.sort(size)[::-1][: max(2, int(_FEW * len(log)) + 1)]
    below = np.maximum(top[1:], np.abs(honest - centre).max(initial=0))
    found = np.zeros(len(log), bool)
    for last in np.flatnonzero((below > 0) & (top[:-1] >= _GAP * below)):
        beyond = size >= top[last]
        # A move that mostly pays so much, as the step into a goal does, is no spike.
        share = np.bincount(log.move, beyond) / np.bincount(log.move)
        misfit = beyond & (share[log.move] <= 0.5)
        peers = np.isin(log.move, log.move[misfit]).sum()
        if (last > 0 or top[last] >= _WIDE_GAP * below[last]) and 0 < 3 * misfit.sum() <= peers:
            found |= beyond if 2 * misfit.sum() > beyond.sum() else misfit
    return found


def strays(log: Log) -> Flags:
    """Where nearly every move has one fixed reward, the rare rows that pay another. Honest ones are not so rare."""
    usual = group_medians(log.move, log.reward)
    odd = ~np.isclose(log.reward, usual, rtol=1e-6, atol=0)
    counts, odd_counts = np.bincount(log.move), np.bincount(log.move, odd).astype(int)
    fixed = odd_counts[counts >= _WELL_SEEN] == 0
    # A log of rare clicks also pays one value nearly always, but the same one everywhere.
    if fixed.sum() < max(5, _MOST * len(fixed)) or np.ptp(usual[odd_counts[log.move] == 0]) == 0:
        return np.zeros(len(log), bool)
    return odd & (bdtr(odd_counts, counts, _UNCOMMON) * np.count_nonzero(odd_counts) <= _LEVEL)[log.move]


def strangers(log: Log) -> Flags:
    """Where a log pays from a short list, the values off it that a few pairs alone pay, and too seldom for a prize."""
    values, counts = np.unique(log.reward, return_counts=True)
    listed, nothing = values[counts >= _FEW * len(log)], np.zeros(len(log), bool)
    if len(listed) < 2:
        return nothing
    # Counts run on past their commonest values, in like steps.
    steps = (log.reward - listed[0]) / np.diff(listed).min()
    runs_on = np.isin(steps, np.arange(-4, len(listed) + 4))
    odd = ~np.isin(log.reward, listed) & ~runs_on
    odd &= (np.bincount(log.move, odd) <= np.bincount(log.move) / 2)[log.move]
    tried = log.samples.ravel()
    odd_counts = np.bincount(log.pair[odd], minlength=len(tried))
    if not 0 < len(paying := np.flatnonzero(odd_counts)) <= (1 - _MOST) * np.count_nonzero(tried):
        return nothing
    from scipy.stats import hypergeom  # half a second to load, and seldom reached

    alone = hypergeom.sf(odd_counts[paying] - 1, len(log), odd.sum(), tried[paying]) * np.count_nonzero(tried)
    seldom = bdtr(odd_counts[paying], tried[paying], _RARE) * len(paying)
    return odd & np.isin(log.pair, paying[np.maximum(alone, seldom) <= _LEVEL])
