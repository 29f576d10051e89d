"""The forecast for pipes: breaks over any number of years or in the coming winter, with 90% intervals.

A pipe's rate is the regression's, times the frailty that its fading record shows, at the city's recent level: a
weighted mean of the years in which the log was kept in full.

A count with mean μ is negative binomial. Its variance is μ, plus what is unknown of the pipe's frailty,
plus φ·μ² for hard and mild years, where φ comes from the errors that the level made in earlier years.
"""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from qwarden.water.forecast.counts import Counts, dispersion, negative_binomial
from qwarden.water.forecast.fading import FadedRecord, fade_record
from qwarden.water.forecast.frailty import FrailtyFit, fit_frailty
from qwarden.water.forecast.record import PipeRecord
from qwarden.water.model.breaks import Breaks
from qwarden.water.model.pipes import Pipes

_LEVEL_DECAY = 0.7  # a year
_LASTING = 0.3  # the share of φ that is a drift in the level, and so does not average out over years
_WINTER_MONTHS = 4
_SEASON_SHRINKAGE = 20  # breaks
_NEWEST = 0.1  # of the length: what the city lays now
_COMMON = 0.1  # of the length of the commonest material


@dataclass(frozen=True)
class Outlook:
    """Breaks over one span of time."""

    by_site: Counts
    total: Counts  # of one entry


@dataclass(frozen=True, kw_only=True)
class PipeRates:
    as_of: date
    record: PipeRecord
    fit: FrailtyFit
    faded: FadedRecord
    level: float
    level_variance: float  # relative, from the few breaks that it rests on
    spread: float  # φ

    @cached_property
    def yearly(self) -> np.ndarray:
        """(pipes,) Expected breaks in the next year."""
        return self.expected(1)

    def expected(self, years: float) -> np.ndarray:
        return self.level * self.fit.usual(self.record.length, self.record.build) * self.faded.frailty_years(years)

    def over(self, years: float) -> Outlook:
        return self._outlook(self.expected(years), self.spread * (_LASTING + (1 - _LASTING) / years))

    def next_year(self, sites: int) -> Outlook:
        """For all the layout's pipes, with nothing for those that are yet to be laid."""
        year, counts = self.over(1), Counts(np.zeros(sites), *np.zeros((2, sites), dtype=int))
        for name, column in vars(counts).items():
            column[self.record.pipes] = getattr(year.by_site, name)
        return replace(year, by_site=counts)

    def in_winter(self, first_month: int) -> Outlook:
        """Each material's share of its year's breaks is its own past share, drawn towards the city's."""
        record = self.record
        counted = record.kept_in_full[record.period]
        wintry = (record.day[counted].astype("datetime64[M]").astype(int) + 1 - first_month) % 12 < _WINTER_MONTHS
        city = (wintry.sum() + _SEASON_SHRINKAGE * _WINTER_MONTHS / 12) / (len(wintry) + _SEASON_SHRINKAGE)
        kind, kinds = pd.factorize(record.build.material)
        winter, whole = (np.bincount(kind[record.pipe[counted]], each, len(kinds)) for each in (wintry, None))
        share = (winter + _SEASON_SHRINKAGE * city) / (whole + _SEASON_SHRINKAGE)
        # Years differ mostly by their winters, so a winter bears all of the year's swing.
        return self._outlook(share[kind] * self.yearly, self.spread / city**2)

    @cached_property
    def new_material(self) -> str:
        """The commonest among the newest pipes, or with no dates, the best of those in common use."""
        length, build = self.record.length, self.record.build
        if (dated := ~np.isnan(build.laid) & (build.material != "")).any():
            since = np.quantile(build.laid[dated], 1 - _NEWEST, weights=length[dated], method="inverted_cdf")
            newest = dated & (build.laid >= since)
            return str(pd.Series(length[newest]).groupby(build.material[newest]).sum().idxmax())
        if not (known := build.material != "").any():
            return ""
        sums = pd.DataFrame({"length": length, "breaks": self.yearly})[known].groupby(build.material[known]).sum()
        sums = sums[sums["length"] >= _COMMON * sums["length"].max()]
        return str((sums["breaks"] / sums["length"]).idxmin())

    @cached_property
    def yearly_if_new(self) -> np.ndarray:
        """(pipes,) The same length and diameter, in the material and of the age of the newest pipes, with no record."""
        length, build = self.record.length, self.record.build
        material = np.full(len(length), self.new_material, dtype=object)
        new = replace(build, material=material, laid=np.full(len(length), np.fmax.reduce(build.laid)))
        return self.level * self.fit.usual(length, new)

    def _outlook(self, mean: np.ndarray, spread: float) -> Outlook:
        shared = spread + self.level_variance
        unknown = mean**2 / self.faded.evidence
        total = mean.sum(keepdims=True)
        return Outlook(
            negative_binomial(mean, mean + (1 + shared) * unknown + shared * mean**2),
            negative_binomial(total, total + shared * total**2),
        )


def forecast_pipes(layout: Pipes, breaks: Breaks, as_of: date) -> PipeRates:
    """From what was known on `as_of` alone, for the pipes then in the ground."""
    record = PipeRecord.on(as_of, layout, breaks)
    fit, full = fit_frailty(record), record.kept_in_full
    counts, exposure = record.by_period[full][::-1], fit.exposure[full][::-1]  # the oldest first
    age = np.subtract.outer(np.arange(len(counts)), np.arange(len(counts)))
    weights = np.tril(_LEVEL_DECAY ** np.abs(age))
    seen = np.maximum(weights @ counts, 0.5)
    levels, variances = seen / (weights @ exposure), np.maximum(weights**2 @ counts, 0.5) / seen**2
    means = (levels[:-1] * exposure[1:])[:, None]
    spread = dispersion(means, counts[1:, None], means + variances[:-1, None] * means**2)
    return PipeRates(
        as_of=as_of,
        record=record,
        fit=fit,
        faded=fade_record(record, fit),
        level=float(levels[-1]),
        level_variance=float(variances[-1]),
        spread=spread,
    )


def coming_winter(as_of: date, *, southern: bool) -> tuple[date, date]:
    """The first and last days of the next whole one: December to March, or June to September."""
    first = np.datetime64(f"{as_of.year}-{'06' if southern else '12'}")
    first += 12 * (first <= np.datetime64(as_of, "M"))
    return first.astype("datetime64[D]").item(), ((first + _WINTER_MONTHS).astype("datetime64[D]") - 1).item()
