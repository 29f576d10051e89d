"""Every job that could be done, with what it would spend and save, and the usual rules for ranking them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qwarden.errors import InputError
from qwarden.water.forecast.pipes import PipeRates
from qwarden.water.model.mains import Mains
from qwarden.water.renewal.grouping import NO_JOB, group_pipes

UnitCosts = float | Mapping[float, float]
"""Money per metre: one figure, or one for each diameter in mm."""

SHORTEST_JOB = 50.0  # m
USUAL_SHARE = 0.01  # of the length, renewed where no limit is given
_LONGEST_HORIZON = 100  # years


@dataclass(frozen=True)
class Candidates:
    """The arrays of its fields are by pipe, in the order of the rates. Those of its properties are by job."""

    rates: PipeRates
    expected: np.ndarray  # breaks over the horizon
    saved: np.ndarray  # those beyond new pipe's
    consequence: np.ndarray
    job: np.ndarray
    shortest_job: float

    def total(self, by_pipe: np.ndarray) -> np.ndarray:
        return np.bincount(self.job[self.job != NO_JOB], by_pipe[self.job != NO_JOB]).astype(float)

    @cached_property
    def length(self) -> np.ndarray:
        return self.total(self.rates.record.length)

    @cached_property
    def value(self) -> np.ndarray:
        """The risk avoided."""
        return self.total(self.saved * self.consequence)

    @cached_property
    def km(self) -> np.ndarray:
        """As counted against a limit. Setting up a site costs as much for a stub as for a short run."""
        return np.maximum(self.length, self.shortest_job) / 1000

    def cost(self, per_metre: np.ndarray) -> np.ndarray:
        return self.total(per_metre * self.rates.record.length) * 1000 * self.km / self.length

    @cached_property
    def laid(self) -> np.ndarray:
        """The mean year, by length, or NaN."""
        record = self.rates.record
        with np.errstate(invalid="ignore"):
            dated = self.total(record.length * ~np.isnan(record.build.laid))
            return self.total(record.length * np.nan_to_num(record.build.laid)) / dated

    def usual_orders(self) -> dict[str, np.ndarray]:
        orders = {"most_breaks_first": np.lexsort((self.length, -self.total(self.rates.record.breaks)))}
        if np.isnan(self.laid).all():
            return orders
        return {"oldest_first": np.argsort(self.laid.round(6), kind="stable")} | orders


def find_candidates(
    mains: Mains, rates: PipeRates, years: float, consequence: np.ndarray, shortest_job: float = SHORTEST_JOB
) -> Candidates:
    expected = rates.expected(years)
    saved = expected - years * rates.yearly_if_new
    job = group_pipes(mains, rates.record.pipes, saved)
    return Candidates(rates, expected, saved, consequence, job, shortest_job)


def costs_per_metre(unit_cost: UnitCosts, diameter: np.ndarray) -> np.ndarray:
    """A main takes the cost of the least diameter that is at least its own, and an unknown one the usual main's."""
    table = dict(sorted(unit_cost.items())) if isinstance(unit_cost, Mapping) else {np.inf: unit_cost}
    if not table or not all(size > 0 and 0 < cost < np.inf for size, cost in table.items()):
        raise InputError("Each `unit_cost` must be above 0, and so must its diameter.")
    sizes, costs = np.array(list(table), dtype=float), np.array(list(table.values()), dtype=float)
    if np.isnan(diameter).all():
        if isinstance(unit_cost, Mapping):
            raise InputError("The mains have no diameters, so give one `unit_cost` for them all.")
        return np.full(len(diameter), costs[0])
    # 6 inches are 152.4 mm, and are sold as 150.
    size = (1.03 * sizes).searchsorted(np.where(np.isnan(diameter), np.nanmedian(diameter), diameter))
    if (size == len(sizes)).any():
        raise InputError(
            f"`unit_cost` stops at {sizes[-1]:g} mm, and the mains go up to {np.nanmax(diameter):g} mm. "
            "Add a cost for that diameter, in mm."
        )
    return costs[size]


def check_terms(years: float, **amounts: float | None) -> None:
    if not 0 < years <= _LONGEST_HORIZON:
        raise InputError(f"`years` must be above 0, and at most {_LONGEST_HORIZON}.")
    for name, amount in amounts.items():
        if amount is not None and not 0 < amount < np.inf:
            raise InputError(f"`{name}` must be a number above 0.")
