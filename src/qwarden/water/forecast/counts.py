"""Counts with 90% intervals: among the next window's breaks, and over the next 12 months.

The year ahead is a city total times each zone's share. Both are weighted means of past years, at the
rate of forgetting that has predicted this log best. A count with mean μ is negative binomial, with
variance μ·(1 + 1/years) + φ·μ²: chance, the shortness of the record, and hard or mild years. φ comes
from the errors that the same forecast made in earlier years.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from qwarden.water.model.breaks import DAY, Breaks, end_of_day

YEAR = 365 * DAY
_TAILS = (0.05, 0.95)
_MOST_YEARS = 20
_YEARLY_DECAYS = (0.7, 0.3, 0.5, 0.85, 0.95)  # the first stands until there are years to judge by
_USUAL_DISPERSION = 0.05  # φ before any error is seen; it weighs as much as one year


@dataclass(frozen=True)
class Counts:
    expected: np.ndarray
    low: np.ndarray
    high: np.ndarray


def among_next(shares: np.ndarray, breaks: int, seen: int) -> Counts:
    """Beta-binomial counts among the next `breaks`, from shares that rest on `seen` earlier ones."""
    evidence = min(seen, 3_000) + len(shares)
    a, b = evidence * shares, np.maximum(evidence * (1 - shares), 1e-9)
    log_chance = special.betaln(a, b + breaks) - special.betaln(a, b)
    below, ends = np.zeros(len(shares)), np.zeros((2, len(shares)), dtype=int)
    for count in range(breaks):
        below += np.exp(log_chance)
        if below.min() >= _TAILS[1]:
            break
        ends += below < np.array(_TAILS)[:, None]
        log_chance += np.log((breaks - count) * (a + count) / ((count + 1) * (b + (breaks - count - 1))))
    return Counts(breaks * shares, *ends)


def yearly_counts(breaks: Breaks, places: int) -> np.ndarray:
    """(years, places), oldest first, for the whole years that end with the log's last day."""
    breaks = breaks[breaks.steady()]
    end = end_of_day(breaks.time[-1])
    # A log that starts a few days into its first year still covers that year.
    years = min(max(int((end - breaks.time[0] + 14 * DAY) // YEAR), 0), _MOST_YEARS)
    age = (end - breaks.time) // YEAR
    inside = (age >= 0) & (age < years)
    cells = (years - 1 - age[inside]) * places + breaks.place[inside]
    return np.bincount(cells, minlength=years * places).reshape(years, places)


def next_year(history: np.ndarray) -> tuple[Counts, Counts]:
    """The next 12 months for each place, and for the city, from at least one year of `yearly_counts`."""
    totals = history.sum(axis=1, keepdims=True)
    city_means = min((_running_means(totals, decay) for decay in _YEARLY_DECAYS), key=lambda m: _loss(m, totals))
    splits = (_running_means(history, decay) for decay in _YEARLY_DECAYS)
    shares = min((m / m.sum(axis=1, keepdims=True) for m in splits), key=lambda share: _loss(share, history))
    return _with_interval(city_means * shares, history), _with_interval(city_means, totals)


def _running_means(counts: np.ndarray, decay: float) -> np.ndarray:
    """Row y is the forecast for year y + 1, with half a break added so that none is zero."""
    age = np.subtract.outer(np.arange(len(counts)), np.arange(len(counts)))
    weights = np.tril(decay ** np.abs(age))
    return (weights @ counts + 0.5) / weights.sum(axis=1, keepdims=True)


def _loss(means: np.ndarray, counts: np.ndarray) -> float:
    """The Poisson loss of the forecasts whose year has passed, with the latest years weighing most."""
    return float(_recency(len(counts) - 1) @ (means[:-1] - counts[1:] * np.log(means[:-1])).sum(axis=1))


def _recency(years: int) -> np.ndarray:
    return 0.85 ** np.arange(years)[::-1]


def dispersion(means: np.ndarray, counts: np.ndarray, by_chance: np.ndarray) -> float:
    """φ, from how far (years, places) counts strayed from their forecasts beyond the variance `by_chance`."""
    excess = ((counts - means) ** 2 - by_chance).sum(axis=1) / (means**2).sum(axis=1)
    # One wild year, such as the first in which the log was kept in full, must not widen all that follow.
    return float(np.average([*np.clip(excess, 0, 1), _USUAL_DISPERSION], weights=[*_recency(len(excess)), 1]))


def negative_binomial(mean: np.ndarray, variance: np.ndarray) -> Counts:
    """The 90% intervals of counts whose variance is above their mean."""
    success = np.minimum(mean / variance, 1 - 1e-9)
    shape = mean * success / (1 - success)
    ends = np.zeros((2, len(mean)), dtype=int)
    for end, tail in zip(ends, _TAILS, strict=True):
        above_zero = success**shape < tail
        end[above_zero] = np.ceil(special.nbdtrik(tail, shape[above_zero], success[above_zero]))
    return Counts(mean, *ends)


def _with_interval(means: np.ndarray, counts: np.ndarray) -> Counts:
    by_chance = means * (1 + 1 / np.minimum(np.arange(len(means)) + 1, 5))[:, None]
    spread = dispersion(means[:-1], counts[1:], by_chance[:-1])
    return negative_binomial(means[-1], by_chance[-1] + spread * means[-1] ** 2)
