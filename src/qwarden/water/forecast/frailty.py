"""Poisson regression with a gamma frailty for each pipe, and a level for each year.

In period p, pipe i breaks at the yearly rate

    level(p) · km(i) · exp(β·x(i)) · u(i),        u(i) ~ Gamma(shape k, mean 1).

The frailty u is what the inventory does not show: soil, bedding, a bad batch. It integrates out, and β, k
and the levels maximise what is left, under weak priors. After n breaks where m were due, u is
Gamma(k + n, k + m). A year in which the log was hardly kept gets a level near 0, and so counts as no exposure.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from qwarden.water.forecast.features import Features
from qwarden.water.forecast.record import PipeRecord
from qwarden.water.model.pipes import Build

SHAPE_SPREAD = 1.5  # the prior standard deviation of log k, about 0
_LEAST_BREAKS = 0.01  # in a period, so that the level of an empty one is finite


@dataclass(frozen=True, kw_only=True)
class FrailtyFit:
    features: Features
    coefficients: np.ndarray
    shape: float  # k
    exposure: np.ndarray  # (periods,) the breaks that a level of 1 would have brought

    def usual(self, length: np.ndarray, build: Build) -> np.ndarray:
        """Yearly breaks at a level of 1, of pipes with no record."""
        return length / 1000 * np.exp(self.features.of(length, build) @ self.coefficients)


def fit_frailty(record: PipeRecord) -> FrailtyFit:
    features = Features(record.length, record.build)
    x, prior = features.of(record.length, record.build), features.prior_precision()
    km, breaks, by_period = record.length / 1000, record.breaks, np.maximum(record.by_period, _LEAST_BREAKS)
    periods, tally = len(by_period), np.bincount(breaks)  # how many pipes had each count
    counts, observed = np.arange(len(tally)), x.T @ breaks
    # A pipe is watched for all of the periods after its `first`, and for `part` of that one.
    first = np.minimum(record.watched.astype(int), periods - 1)
    part = record.watched - first

    def watched_by_period(rate: np.ndarray) -> np.ndarray:
        starting = np.bincount(first, rate, periods)
        return starting.sum() - starting.cumsum() + np.bincount(first, rate * part, periods)

    def unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, float, np.ndarray, np.ndarray]:
        beta, level, shape = point[: len(prior)], np.exp(point[len(prior) : -1]), float(np.exp(point[-1]))
        usual = km * np.exp(x @ beta)
        return beta, level, shape, usual, usual * ((level.cumsum() - level)[first] + level[first] * part)

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        beta, level, k, usual, due = unpack(start + whiten @ scaled)
        frailty, log_ratio = (k + breaks) / (k + due), np.log1p(due / k)
        value = (
            observed @ beta
            + by_period @ np.log(level)
            + tally @ (special.gammaln(k + counts) - special.gammaln(k) - counts * np.log(k))
            - (k + breaks) @ log_ratio
            - (beta @ prior @ beta + (np.log(k) / SHAPE_SPREAD) ** 2) / 2
        )
        by_shape = tally @ (special.digamma(k + counts) - special.digamma(k)) + (1 - frailty - log_ratio).sum()
        gradient = np.r_[
            observed - x.T @ (frailty * due) - prior @ beta,
            by_period - level * watched_by_period(frailty * usual),
            k * by_shape - np.log(k) / SHAPE_SPREAD**2,
        ]
        return -value, -whiten.T @ gradient

    start = np.r_[np.zeros(len(prior)), np.log(by_period / np.maximum(watched_by_period(km), 1e-9)), 0.0]
    whiten = _whitening(record, x[record.pipe].toarray(), prior)
    best = optimize.minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", options={"ftol": 1e-13})
    beta, _, shape, usual, due = unpack(start + whiten @ best.x)
    frailty = (shape + breaks) / (shape + due)
    exposure = np.maximum(watched_by_period(frailty * usual), 1e-9)
    return FrailtyFit(features=features, coefficients=beta, shape=shape, exposure=exposure)


def _whitening(record: PipeRecord, of_breaks: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Coordinates in which the loss is nearly round, going by the breaks' own features. It saves most of the steps."""
    rows = np.hstack([of_breaks, np.eye(len(record.by_period) + 1)[record.period]])
    curvature = rows.T @ rows + np.eye(rows.shape[1])
    curvature[: len(prior), : len(prior)] += prior
    curvature[-1, -1] += len(rows) / 20
    return np.linalg.inv(np.linalg.cholesky(curvature)).T
