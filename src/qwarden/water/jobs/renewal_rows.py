"""The two lists of a renewal plan: its jobs, and every main."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qwarden.water.forecast.pipes import Outlook
from qwarden.water.jobs.pipe_forecasts import Estimate, estimates
from qwarden.water.model.mains import Mains
from qwarden.water.renewal.candidates import Candidates


@dataclass(frozen=True, slots=True)
class PipeRisk:
    id: str
    expected: float  # breaks over the plan's years
    low: int
    high: int
    per_km: float  # of `expected`
    consequence: float
    risk: float
    breaks: int  # on record
    reason: str
    job: int | None  # its rank, if it is chosen
    outlook: dict[str, Estimate]  # over 1, 3 and 5 years, and in the coming winter


@dataclass(frozen=True, kw_only=True)
class RenewalJob:
    rank: int  # by risk avoided for what it spends
    street: str | None
    segment: str | None
    pipes: tuple[str, ...]
    length_m: float
    cost: float | None
    material: str | None  # these three are of its longest pipe
    diameter_mm: float | None
    laid: int | None
    breaks: int  # on record
    expected: float  # if nothing is done
    breaks_avoided: float
    risk_avoided: float
    reason: str  # of the pipe that counts most


def job_rows(
    mains: Mains, found: Candidates, ranked: np.ndarray, cost: np.ndarray | None, why: list[str]
) -> Iterator[RenewalJob]:
    record, members = found.rates.record, pd.Series(found.job).groupby(found.job).indices
    breaks, build, risk = record.breaks, record.build, found.saved * found.consequence
    streets = mains.street if mains.street_label is None else mains.street_label
    for rank, job in enumerate(ranked.tolist(), start=1):
        pipes = members[job][np.argsort(-record.length[members[job]], kind="stable")]
        sites, longest = record.pipes[pipes], pipes[0]
        yield RenewalJob(
            rank=rank,
            street=next(filter(None, streets[sites]), None),
            segment=mains.segment[sites[0]] or None,
            pipes=mains.pipe_ids.at(sites),
            length_m=float(found.length[job]),
            cost=None if cost is None else float(cost[job]),
            material=build.material[longest] or None,
            diameter_mm=None if np.isnan(build.diameter[longest]) else float(build.diameter[longest]),
            laid=None if np.isnan(build.laid[longest]) else int(build.laid[longest]),
            breaks=int(breaks[pipes].sum()),
            expected=float(found.expected[pipes].sum()),
            breaks_avoided=float(found.saved[pipes].sum()),
            risk_avoided=float(found.value[job]),
            reason=why[pipes[risk[pipes].argmax()]],
        )


def pipe_rows(
    mains: Mains,
    found: Candidates,
    ranked: np.ndarray,
    whole: Outlook,
    spans: dict[str, Outlook],
    why: list[str],
    order: np.ndarray,
) -> tuple[PipeRisk, ...]:
    record, counts = found.rates.record, whole.by_site
    rank = {job: rank for rank, job in enumerate(ranked.tolist(), start=1)}
    per_km, risk = 1000 * counts.expected / record.length, counts.expected * found.consequence
    numbers = (counts.expected, counts.low, counts.high, per_km, found.consequence, risk, record.breaks)
    by_span = zip(*(estimates(span.by_site) for span in spans.values()), strict=True)
    rows = list(
        map(
            PipeRisk,
            mains.pipe_ids.at(record.pipes.tolist()),
            *(column.tolist() for column in numbers),
            why,
            map(rank.get, found.job.tolist()),
            (dict(zip(spans, each, strict=True)) for each in by_span),
        )
    )
    return tuple(rows[pipe] for pipe in order.tolist())
