"""How long a pipe's own record stays telling. A bad spell passes: the weak length is clamped, or the ground settles.

Each year the breaks a that a pipe has had, and the breaks d that were due, both shrink by the share r that is kept.
Its frailty is then Gamma(k + a, k + d). With r = 1 that is a frailty for life. k and r are those under which
each year of the log is best predicted from the years before it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from qwarden.water.forecast.frailty import SHAPE_SPREAD, FrailtyFit
from qwarden.water.forecast.record import PipeRecord

_FADING_SPREAD = 0.1  # the prior standard deviation of 1 − r, about 0
_LEAST_KEPT = 0.5
_MOST_SOUND = 10_000  # pipes with no break that the fit looks at. Each stands for others of a like rate


@dataclass(frozen=True, kw_only=True)
class FadedRecord:
    shape: float  # k
    kept: float  # r
    had: np.ndarray  # (pipes,) a
    due: np.ndarray  # (pipes,) d

    @property
    def evidence(self) -> np.ndarray:
        """(pipes,) One over the relative variance of the frailty."""
        return self.shape + self.had

    def frailty_years(self, years: float) -> np.ndarray:
        """(pipes,) The mean frailty, summed over the years ahead. The record goes on fading through them."""
        ahead = np.arange(np.ceil(years))
        parts = zip(np.minimum(years - ahead, 1), self.kept**ahead, strict=True)
        return np.sum([part * (self.shape + r * self.had) / (self.shape + r * self.due) for part, r in parts], axis=0)


def fade_record(record: PipeRecord, fit: FrailtyFit) -> FadedRecord:
    usual, levels = fit.usual(record.length, record.build), record.by_period / fit.exposure

    def due_in(period: int, pipes: np.ndarray | slice) -> np.ndarray:
        return levels[period] * usual[pipes] * (record.watched[pipes] - period).clip(0, 1)

    broken, sound = np.flatnonzero(record.breaks), np.flatnonzero(record.breaks == 0)
    step = max(-(-len(sound) // _MOST_SOUND), 1)
    sample = np.r_[broken, sound[np.argsort(usual[sound], kind="stable")][step // 2 :: step]]
    due = np.array([due_in(period, sample) for period in range(len(levels))])
    had = np.zeros_like(due)
    np.add.at(had, (record.period, broken.searchsorted(record.pipe)), 1)
    weight = np.where(np.arange(len(sample)) < len(broken), 1.0, step)
    shape, kept = _best_fading(had[::-1], due[::-1], weight, fit.shape)
    return FadedRecord(
        shape=shape,
        kept=kept,
        had=np.bincount(record.pipe, kept ** (record.period + 1.0), len(usual)),
        due=sum((kept ** (period + 1) * due_in(period, slice(None)) for period in range(len(levels))), 0 * usual),
    )


def _best_fading(had: np.ndarray, due: np.ndarray, weight: np.ndarray, shape: float) -> tuple[float, float]:
    """k and r, from (periods, pipes) with the oldest first. A year's count is negative binomial."""
    broke, age = had > 0, np.subtract.outer(np.arange(len(had)), np.arange(len(had)))

    def loss(point: np.ndarray) -> float:
        memory = np.tril(point[1] ** np.abs(age), -1)
        a, d = np.exp(point[0]) + memory @ had, np.exp(point[0]) + memory @ due
        count, before = had[broke], a[broke]
        met = special.gammaln(before + count) - special.gammaln(before) - count * np.log(d[broke] + due[broke])
        prior = ((point[0] / SHAPE_SPREAD) ** 2 + ((1 - point[1]) / _FADING_SPREAD) ** 2) / 2
        return float((a * np.log1p(due / d)).sum(axis=0) @ weight - met.sum() + prior)

    best = optimize.minimize(loss, [np.log(shape), 1.0], method="L-BFGS-B", bounds=[(-7, 7), (_LEAST_KEPT, 1)])
    return float(np.exp(best.x[0])), float(best.x[1])
