"""Walk forward by calendar years: forecast each pipe at a year's end, and score it on the year that followed.

Pipes are ranked by expected breaks per km, and a score is the share of the breaks in the top share of the *length*,
with ties shared pro rata. Only pipes that are still listed can be scored, and the worst of the past are gone.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from qwarden.common.progress import Progress
from qwarden.errors import InputError
from qwarden.water.forecast.pipes import PipeRates, forecast_pipes
from qwarden.water.forecast.record import PipeRecord, too_thin
from qwarden.water.jobs.pipe_forecasts import mains_of
from qwarden.water.model.city import City
from qwarden.water.model.mains import Inventory
from qwarden.water.model.pipes import years_of
from qwarden.water.renewal.candidates import USUAL_SHARE, check_terms, find_candidates
from qwarden.water.renewal.knapsack import best_choice, in_order

_TOPS = {"1%": 0.01, "5%": 0.05, "10%": 0.1, "20%": 0.2}
_CLASSES = ("0", "1", "2", "3 or more")
_MOST_YEARS = 15
_LEAD_YEARS = 3  # of records before the first forecast, where the log allows
_LAST_DAYS = 10  # a log that stops this near to a year's end covers that year


@dataclass(frozen=True)
class Calibration:
    expected: float
    actual: int
    ratio: float | None  # expected over actual


@dataclass(frozen=True)
class ScoredYear:
    year: int
    expected: float  # at the end of the year before, with its 90% interval
    low: int
    high: int
    actual: int


@dataclass(frozen=True)
class PastPlan:
    year: int  # made at its end
    years: int  # for which its pipes were then watched
    km: float
    expected: float  # on the pipes that it chose
    breaks: dict[str, int]  # that fell on the pipes that each rule chose


@dataclass(frozen=True, kw_only=True)
class PipeScores:
    mains: Inventory
    breaks: int  # that were scored
    capture: dict[str, dict[str, float]]  # by ranking, then by the top share of the length
    calibration: dict[str, Calibration]  # by the count of a pipe's earlier breaks
    years: tuple[ScoredYear, ...]
    plans: tuple[PastPlan, ...]  # with equal consequences


def score_pipes(city: City, *, first_year: int | None, km: float | None, years: int, progress: Progress) -> PipeScores:
    mains, breaks, year_of = mains_of(city), city.breaks, years_of(city.breaks.time)
    check_terms(years, km=km)
    scored = _scored_years(city, first_year)
    captured: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(_TOPS)))
    expected, actual, rows, plans = np.zeros(len(_CLASSES)), np.zeros(len(_CLASSES)), [], []
    for number, year in enumerate(scored):
        progress("Scoring each year", number / len(scored))
        rates = forecast_pipes(mains, breaks, date(year - 1, 12, 31))
        record, watched = rates.record, min(years, scored[-1] + 1 - year)
        came, later = (
            np.bincount(breaks.place[(year_of >= year) & (year_of < year + span)], minlength=mains.sites)[record.pipes]
            for span in (1, watched)
        )
        for name, merit in _rankings(rates).items():
            captured[name] += _captured(merit, record.length, came)
        earlier = np.minimum(record.breaks, len(_CLASSES) - 1)
        expected += np.bincount(earlier, rates.yearly, len(_CLASSES))
        actual += np.bincount(earlier, came, len(_CLASSES))
        total = rates.over(1).total
        rows.append(ScoredYear(year, float(total.expected[0]), int(total.low[0]), int(total.high[0]), int(came.sum())))

        found = find_candidates(mains, rates, watched, np.ones(len(came)))
        limit = km or USUAL_SHARE * float(record.length.sum()) / 1000
        choices = {"default": best_choice(found.value, found.km, limit).chosen}
        choices |= {name: in_order(order, found.km, limit) for name, order in found.usual_orders().items()}
        fell = {name: int(found.total(later) @ chosen) for name, chosen in choices.items()}
        foreseen = float(found.total(found.expected) @ choices["default"])
        plans.append(PastPlan(year - 1, watched, limit, foreseen, fell))
    return PipeScores(
        mains=mains.inventory,
        breaks=int(actual.sum()),
        capture={
            name: dict(zip(_TOPS, (counts / max(actual.sum(), 1)).tolist(), strict=True))
            for name, counts in captured.items()
        },
        calibration={
            name: Calibration(due, int(seen), due / seen if seen else None)
            for name, due, seen in zip(_CLASSES, expected.tolist(), actual.tolist(), strict=True)
        },
        years=tuple(rows),
        plans=tuple(plans),
    )


def _scored_years(city: City, first_year: int | None) -> list[int]:
    record = PipeRecord.on(city.as_of, mains_of(city), city.breaks)
    year_of = years_of(record.day)
    start = int(year_of[0] + too_thin(np.bincount(year_of - year_of[0])).argmin())
    last = (record.end + timedelta(_LAST_DAYS)).year - 1
    if last <= start:
        raise InputError(
            f"A backtest of mains needs a whole calendar year after {start}. The log ends on {record.end}."
        )
    if first_year is None:
        first_year = max(min(start + _LEAD_YEARS, last), last + 1 - _MOST_YEARS)
    if not start < first_year <= last:
        raise InputError(f"`first_year` must be from {start + 1} to {last}.")
    return list(range(first_year, last + 1))


def _rankings(rates: PipeRates) -> dict[str, np.ndarray]:
    """The past rate is drawn towards the city's, as if each pipe had shown one more break at the city's rate."""
    record = rates.record
    exposure = record.length * np.minimum(record.watched, record.kept_in_full.sum())
    usual = len(record.pipe) / max(exposure.sum(), 1e-9)
    rankings = {"default": rates.yearly / record.length, "past_rate": (record.breaks + 1) / (exposure + 1 / usual)}
    if np.isnan(record.build.laid).all():
        return rankings
    return rankings | {"oldest_first": np.nan_to_num(-record.build.laid, nan=-1e4)}


def _captured(merit: np.ndarray, length: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    tie = np.unique(-merit, return_inverse=True)[1]
    reach, met = (np.r_[0, np.bincount(tie, each).cumsum()] for each in (length, breaks))
    return np.interp(np.array(list(_TOPS.values())) * reach[-1], reach, met)
