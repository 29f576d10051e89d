"""Stretches of time in which a pair, or the whole log, pays otherwise.

In an honest log, any order of one move's rewards is as likely as another. So rewards become ranks within their
move, and windows of many lengths are scanned for a large sum. The bar is set by scanning shuffled copies, or on
a long log by a union of Bennett's bounds, which also hold for draws without replacement.
"""

import math

import numpy as np
from numba import njit

from qwarden.poisoning.logs.statistics import rank_scores, surprise
from qwarden.poisoning.mdp.log import Log
from qwarden.poisoning.mdp.model import Floats, Ints

_SHUFFLES, _MAY_EXCEED = 199, 3
_LEVEL = _MAY_EXCEED / (_SHUFFLES + 1)
_MOST_SHUFFLED = 200_000
_SHORT_OPENING = 0.1


def shifts(log: Log) -> list[Ints]:
    """The steps of each shifted stretch. A pair's own come first, so that they do not pass for the whole log's."""
    by_pair, whole = _scan(log)
    if by_pair:
        kept = np.ones(len(log), bool)
        kept[np.concatenate(by_pair)] = False
        whole = [np.flatnonzero(kept)[steps] for steps in _scan(log.only(kept))[1]]
    return by_pair + whole


def _scan(log: Log) -> tuple[list[Ints], list[Ints]]:
    score, variance = rank_scores(log.move, log.reward)
    if not (varied := np.flatnonzero(variance > 0)).size:
        return [], []
    score, variance, move, pair = score[varied], variance[varied], log.move[varied], log.pair[varied]
    # One series for each pair, and then one of every step.
    order = np.append(np.argsort(pair, kind="stable"), np.arange(len(varied)))
    edges = np.append(0, np.append(np.unique(pair, return_counts=True)[1], len(varied)).cumsum())
    spread = np.append(0, variance[order].cumsum())

    def windows(scores: Floats) -> Floats:
        return _best_windows(np.append(0, scores[order].cumsum()), spread, edges)

    found = windows(score)
    # A series of n has under 4n windows, with two tails. The scan's variance is at least half of the bound's.
    bar = 2 * math.log(8 * len(order) / _LEVEL)
    if len(varied) <= _MOST_SHUFFLED:
        random, by_move, peaks = np.random.default_rng(0), np.argsort(move, kind="stable"), []
        shuffled = np.empty_like(score)
        for _ in range(_SHUFFLES):
            mixed = random.permutation(len(move))
            shuffled[by_move] = score[
                mixed[np.argsort(move[mixed].astype(np.min_scalar_type(move.max())), stable=True)]
            ]
            peaks.append(windows(shuffled)[:, 0].max())
            if sum(peak >= found[:, 0].max() for peak in peaks) >= _MAY_EXCEED:
                return [], []
        bar = sorted(peaks)[-_MAY_EXCEED]

    by_pair, whole = list[Ints](), list[Ints]()
    for series in np.flatnonzero(found[:, 0] > bar * (1 + 1e-9)):
        members = order[edges[series] : edges[series + 1]]
        begin, end = _sharpened(score[members], variance[members], *(found[series, 1:].astype(int) - edges[series]))
        first, last = varied[members[begin]], varied[members[end - 1]]
        span = np.arange(first if begin else 0, last + 1 if end < len(members) else len(log))
        if series == len(found) - 1:
            whole.append(span)
        else:
            by_pair.append(span[log.pair[span] == pair[members[0]]])
    return by_pair, whole


@njit(cache=True, nogil=True)
def _best_windows(total: Floats, spread: Floats, edges: Ints) -> Floats:
    """[series, 3]: the greatest surprise, and where that window begins and ends."""
    best = np.zeros((len(edges) - 1, 3))
    for series in range(len(best)):
        first, last = edges[series], edges[series + 1]
        whole, length = spread[last] - spread[first], 0  # a length of 0 runs to the end
        while length < last - first:
            for begin in range(first + 1, last - length, max(1, length // 4)):
                end = begin + length if length else last
                held, part = total[end] - total[begin], spread[end] - spread[begin]
                variance = part * (1 - part / whole)
                if held**2 > 2 * variance * best[series, 0]:
                    value = surprise(held, variance, 0.5)
                    if value > best[series, 0]:
                        best[series, 0], best[series, 1], best[series, 2] = value, begin, end
            length = 2 * length if length else 4
    return best


def _sharpened(score: Floats, variance: Floats, begin: int, end: int) -> tuple[int, int]:
    """Move each end to its best step. What came first is taken as honest, unless it is a short opening."""
    total, spread, steps = np.append(0, score.cumsum()), np.append(0, variance.cumsum()), len(score)

    def strength(begins: Ints | int, ends: Ints | int) -> Floats:
        part = spread[ends] - spread[begins]
        return (total[ends] - total[begins]) ** 2 / np.maximum(part * (1 - part / spread[-1]), 1e-9)

    for _ in range(2):
        begin = int(strength(np.arange(end), end).argmax())
        end = begin + 1 + int(strength(begin, np.arange(begin + 1, steps + 1)).argmax())
    # A second end must earn its place: a lasting change is the simpler story.
    lasting = strength(np.arange(steps), steps)
    if lasting.max() >= strength(begin, end) - 2 * math.log(steps):
        begin, end = int(lasting.argmax()), steps
    return (0, begin) if end == steps and 0 < begin < _SHORT_OPENING * steps else (begin, end)
