"""Which mains to renew: the jobs that avoid the most risk within a length or a budget."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from qwarden.common.progress import Progress, silent
from qwarden.common.results import NOT_IN_JSON
from qwarden.errors import InputError
from qwarden.water.forecast.pipes import forecast_pipes
from qwarden.water.forecast.reasons import reasons
from qwarden.water.jobs.consequences import consequences
from qwarden.water.jobs.header import ResultHeader, header
from qwarden.water.jobs.pipe_forecasts import Estimate, Winter, cautions, estimates, mains_of, next_winter, outlooks
from qwarden.water.jobs.renewal_rows import PipeRisk, RenewalJob, job_rows, pipe_rows
from qwarden.water.model.city import City
from qwarden.water.model.mains import Inventory, Mains
from qwarden.water.renewal.candidates import (
    SHORTEST_JOB,
    USUAL_SHARE,
    Candidates,
    UnitCosts,
    check_terms,
    costs_per_metre,
    find_candidates,
)
from qwarden.water.renewal.grouping import grouped_by
from qwarden.water.renewal.knapsack import best_choice, in_order

_CURVE_POINTS = 61
_CURVE_REACH = 4  # times the limit


@dataclass(frozen=True)
class Programme:
    """A choice of jobs, as the forecast values it."""

    jobs: int
    km: float
    spent: float  # of the limit, in its unit
    cost: float | None
    breaks_avoided: float
    risk_avoided: float


@dataclass(frozen=True, kw_only=True)
class Renewal(ResultHeader):
    years: float
    km: float | None  # the limit is one of these two
    budget: float | None
    shortest_job: float  # m; a shorter job counts as this long
    mains: Inventory
    mains_km: float  # in the ground on the as-of date
    expected: Estimate  # on all mains, over `years`
    outlook: dict[str, Estimate]
    winter: Winter
    consequence: str  # "network", "column" or "equal"
    consequence_meaning: str
    risk: float  # on all mains, over `years`
    new_material: str | None
    grouped_by: str
    chosen: Programme
    best_possible: float  # no choice among the same jobs avoids more risk
    gap: float  # 1 − chosen / best possible
    baselines: dict[str, Programme]
    curve: dict[str, tuple[float, ...]]  # "spent", and the risk that each rule has then avoided
    jobs: tuple[RenewalJob, ...]
    pipes: tuple[PipeRisk, ...]  # the most breaks per km first
    city: City = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    sites: np.ndarray = field(metadata=NOT_IN_JSON, repr=False, compare=False)  # where `pipes` are in the layout


def renew(
    city: City,
    *,
    km: float | None = None,
    budget: float | None = None,
    unit_cost: UnitCosts | None = None,
    years: float = 5,
    shortest_job: float = SHORTEST_JOB,
    progress: Progress = silent,
) -> Renewal:
    """Within `km`, or within `budget` at `unit_cost` per metre, or with neither, within 1% of the mains' length."""
    mains = mains_of(city)
    check_terms(years, km=km, budget=budget, shortest_job=shortest_job)
    if km and budget:
        raise InputError("Give `km` or `budget`, not both.")
    if budget and unit_cost is None:
        raise InputError("`budget` needs `unit_cost`: what a metre of new main costs.")
    per_metre = None if unit_cost is None else costs_per_metre(unit_cost, mains.build.diameter)

    progress("Forecasting", 0.0)
    rates = forecast_pipes(mains, city.breaks, city.as_of)
    pipes, length, winter = rates.record.pipes, rates.record.length, next_winter(city)
    harm = consequences(mains, progress)
    progress("Choosing the jobs", 0.0)
    found = find_candidates(mains, rates, years, harm.values[pipes], shortest_job)
    cost = None if per_metre is None else found.cost(per_metre[pipes])
    limit = budget or km or USUAL_SHARE * float(length.sum()) / 1000
    spend = cost if budget and cost is not None else found.km
    choice, orders = best_choice(found.value, spend, limit), found.usual_orders()
    by_merit = np.argsort(-found.value / spend, kind="stable")
    ranked = by_merit[choice.chosen[by_merit]]

    def programme(chosen: np.ndarray) -> Programme:
        return Programme(
            jobs=int(chosen.sum()),
            km=float(found.length @ chosen) / 1000,
            spent=float(spend @ chosen),
            cost=None if cost is None else float(cost @ chosen),
            breaks_avoided=float(found.total(found.saved) @ chosen),
            risk_avoided=float(found.value @ chosen),
        )

    progress("Listing the mains", 0.0)
    why, spans, whole = reasons(rates), outlooks(rates, winter), rates.over(years)
    order = np.argsort(-found.expected / length, kind="stable")
    chosen = programme(choice.chosen)
    return Renewal(
        **header(city, *cautions(rates), *harm.warnings, *_cautions(mains, found, spend, limit)),
        years=years,
        km=None if budget else limit,
        budget=budget,
        shortest_job=shortest_job,
        mains=mains.inventory,
        mains_km=float(length.sum()) / 1000,
        expected=estimates(whole.total)[0],
        outlook={name: estimates(span.total)[0] for name, span in spans.items()},
        winter=winter,
        consequence=harm.source,
        consequence_meaning=harm.meaning,
        risk=float(whole.by_site.expected @ found.consequence),
        new_material=rates.new_material or None,
        grouped_by=grouped_by(mains),
        chosen=chosen,
        best_possible=choice.bound,
        gap=max(1 - chosen.risk_avoided / choice.bound, 0.0) if choice.bound else 0.0,
        baselines={name: programme(in_order(each, spend, limit)) for name, each in orders.items()},
        curve=_curve(found.value, spend, limit, {"qwarden": by_merit} | orders),
        jobs=tuple(job_rows(mains, found, ranked, cost, why)),
        pipes=pipe_rows(mains, found, ranked, whole, spans, why, order),
        city=city,
        sites=pipes[order],
    )


def _curve(
    value: np.ndarray, spend: np.ndarray, limit: float, orders: dict[str, np.ndarray]
) -> dict[str, tuple[float, ...]]:
    spent = np.linspace(0, min(_CURVE_REACH * limit, spend.sum()), _CURVE_POINTS)
    avoided = {
        name: np.interp(spent, np.r_[0, spend[order].cumsum()], np.r_[0, value[order].cumsum()])
        for name, order in orders.items()
    }
    return {name: tuple(values.tolist()) for name, values in ({"spent": spent} | avoided).items()}


def _cautions(mains: Mains, found: Candidates, spend: np.ndarray, limit: float) -> Iterator[str]:
    record = found.rates.record
    if later := mains.sites - len(record.pipes):
        yield f"{later:,} mains were laid after {found.rates.as_of.year}, and have no forecast."
    if np.isnan(record.build.laid).all() and not found.rates.new_material:
        yield "With no material or year laid, new pipe is taken to break like the average main, so savings are low."
    if not len(spend):
        yield "No main is expected to break more often than new pipe would, so there is no job."
    elif spend.min() > limit:
        yield f"No job fits the limit of {limit:,.6g}. The smallest needs {spend.min():,.6g}."
