"""The forecast for pipes as rows of a result, with the cautions that go with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import shapely

from qwarden.errors import InputError
from qwarden.water.forecast.counts import Counts
from qwarden.water.forecast.pipes import Outlook, PipeRates, coming_winter
from qwarden.water.model.city import City
from qwarden.water.model.mains import Mains

_FEW_BREAKS = 100
_FEW_YEARS = 3


@dataclass(frozen=True, slots=True)
class Estimate:
    """A count of breaks, with its 90% interval."""

    expected: float
    low: int
    high: int


@dataclass(frozen=True)
class Winter:
    start: date
    end: date


def mains_of(city: City) -> Mains:
    if not isinstance(city.layout, Mains):
        raise InputError("This needs a city's mains. Read them with read_mains, which also takes a network.")
    return city.layout


def next_winter(city: City) -> Winter:
    """The hemisphere is the north, unless the breaks' longitudes and latitudes or the mains' say otherwise."""
    mains, latitudes = mains_of(city), np.zeros(1)
    if mains.shapes is not None and mains.crs:
        latitudes = shapely.bounds(mains.shapes)[:, 1]
    elif mains.sketch and mains.sketch.in_degrees:
        latitudes = shapely.bounds(mains.sketch.shapes)[:, 1]
    return Winter(*coming_winter(city.as_of, southern=bool((latitudes < 0).sum() > (latitudes > 0).sum())))


def outlooks(rates: PipeRates, winter: Winter) -> dict[str, Outlook]:
    spans = {"1_year": 1, "3_years": 3, "5_years": 5}
    return {name: rates.over(years) for name, years in spans.items()} | {"winter": rates.in_winter(winter.start.month)}


def estimates(counts: Counts) -> list[Estimate]:
    return list(map(Estimate, counts.expected.tolist(), counts.low.tolist(), counts.high.tolist()))


def cautions(rates: PipeRates) -> Iterator[str]:
    record = rates.record
    if len(record.pipe) < _FEW_BREAKS or record.years < _FEW_YEARS:
        yield (
            f"The forecast rests on only {len(record.pipe):,} breaks in {record.years:.1f} years. "
            "Its ranking is rough, and its intervals may be too narrow."
        )
    if record.end < rates.as_of:
        yield f"The log is taken to end on {record.end}. The forecast knows nothing of the time since."
    if not record.kept_in_full[0] and record.years > 1:
        yield "The log's last 12 months hold far fewer breaks than usual. They were taken as incomplete."
