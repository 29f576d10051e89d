"""Tools for tests that assume nothing of a distribution's shape."""

import math

import numpy as np
from numba import njit

from qwarden.poisoning.mdp.model import Floats, Ints


def _by_group_and_value(group: Ints, values: Floats) -> Ints:
    """As `np.lexsort`, but quicker, for equal values may come in any order."""
    order = values.argsort()
    return order[group.astype(np.min_scalar_type(group.max()))[order].argsort(stable=True)]


def group_medians(group: Ints, values: Floats) -> Floats:
    """For each entry, the lower median of its group."""
    counts = np.bincount(group)
    middle = counts.cumsum() - counts + (counts - 1) // 2
    return values[_by_group_and_value(group, values)[middle[group]]]


def rank_scores(group: Ints, values: Floats) -> tuple[Floats, Floats]:
    """Each entry's rank in its group, scaled into ±1/2 with a mean of 0, and the variance of its group's ranks."""
    order, counts = _by_group_and_value(group, values), np.bincount(group)
    heads = np.flatnonzero(np.append(True, (np.diff(group[order]) != 0) | (np.diff(values[order]) != 0)))
    tied, owner = np.diff(heads, append=len(order)), group[order[heads]]
    score = np.empty(len(order))
    score[order] = np.repeat((heads + tied / 2 - (counts.cumsum() - counts)[owner]) / counts[owner] - 0.5, tied)
    return score, (np.bincount(group, score**2) / counts.clip(1))[group]


@njit(cache=True, nogil=True)
def surprise(total: float, variance: float, reach: float) -> float:
    """−log of Bennett's bound on the chance of so large a sum of centred terms, none larger than `reach`."""
    if variance <= 0 or reach <= 0:
        return 0.0
    ratio = abs(total) * reach / variance
    return variance / reach**2 * ((1 + ratio) * math.log1p(ratio) - ratio)
