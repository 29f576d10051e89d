"""What a closure does to the supply: 24 hours of pressure-driven hydraulics, beside the same day without it."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from qwarden.water.hydraulics.epanet import HOUR, Day, Engine, UnsolvedError
from qwarden.water.model.epanet_model import EpanetModel
from qwarden.water.model.layout import Layout

_TRICKLE = 1e-6  # m³/s, the most that a closed link may carry
_NOISE = 1e-4  # the share of demand by which two solutions of one network can differ
_DRAWN_DOWN = 1.0  # m
_ENGINE_IN_USE = Lock()  # EPANET's parser is not safe across threads


class SupplyOutcome(StrEnum):
    NO_LOSS = "no loss"
    LOSS = "loss"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class HydraulicCheck:
    """Losses are against the day with nothing closed. Where the outcome is unknown, so is every figure."""

    outcome: SupplyOutcome
    why_unknown: str | None = None
    demand_lost: float | None = None  # the share of all demand, at the worst time
    worst_hour: float | None = None
    day_lost: float | None = None  # the share of the whole day's demand
    day_lost_m3: float | None = None
    low_pressure: dict[str, float] | None = None  # junctions newly under the minimum, with their lowest pressure in m
    tanks_drawn_down: dict[str, float] | None = None  # by so many m at the day's end; longer may be worse


class Hydraulics:
    """Checks closures, and remembers each answer. A closure is a mask over the links."""

    def __init__(self, model: EpanetModel) -> None:
        self._model, self._link_ids, self.min_pressure = model.parsed, model.link_ids, model.min_pressure
        self._junction_ids = model.parsed.junction_name_list
        self._checks: dict[bytes, HydraulicCheck] = {}

    @property
    def runs(self) -> int:
        return len(self._checks)

    @cached_property
    def engine(self) -> Engine:
        return Engine(self._model, self.min_pressure)

    def recall(self, closed: np.ndarray) -> HydraulicCheck | None:
        """The answer, if this closure has been checked already."""
        return self._checks.get(np.packbits(closed).tobytes())

    def check(self, closed: np.ndarray) -> HydraulicCheck:
        with _ENGINE_IN_USE:
            if (known := self.recall(closed)) is None:
                known = self._checks[np.packbits(closed).tobytes()] = self._run(closed)
        return known

    @cached_property
    def _usual(self) -> Day | UnsolvedError:
        try:
            return self.engine.run(())
        except UnsolvedError as failure:
            return failure

    def _run(self, closed: np.ndarray) -> HydraulicCheck:
        if isinstance(usual := self._usual, UnsolvedError):
            return HydraulicCheck(SupplyOutcome.UNKNOWN, f"even with nothing closed, {usual}")
        try:
            day = self.engine.run([self._link_ids[link] for link in np.flatnonzero(closed).tolist()])
        except UnsolvedError as failure:
            return HydraulicCheck(SupplyOutcome.UNKNOWN, str(failure))
        if (np.abs(day.flow[:, closed]) > _TRICKLE).any():
            return HydraulicCheck(SupplyOutcome.UNKNOWN, "a link that should be closed still carried water")
        return self._compare(usual, day)

    def _compare(self, usual: Day, day: Day) -> HydraulicCheck:
        # A negative demand is a well or an import, and no customer.
        wanted, met = (run.demand.sum(axis=1, where=usual.demand > 0, dtype=float) for run in (usual, day))
        if not wanted.any():
            return HydraulicCheck(SupplyOutcome.UNKNOWN, "the model meets no demand even with nothing closed")
        share = np.divide(wanted - met, wanted, out=np.zeros_like(wanted), where=wanted > 0).clip(0, 1)
        volume, lost = (np.trapezoid(flow, day.hours * HOUR) for flow in (wanted, np.maximum(wanted - met, 0)))
        lowest = day.pressure.min(axis=0)
        newly_low = np.flatnonzero((lowest < self.min_pressure) & (usual.pressure.min(axis=0) >= self.min_pressure))
        drops = zip(self._model.tank_name_list, (usual.last_level - day.last_level).tolist(), strict=True)
        return HydraulicCheck(
            SupplyOutcome.LOSS if len(newly_low) or share.max() > _NOISE else SupplyOutcome.NO_LOSS,
            demand_lost=float(share.max()),
            worst_hour=float(day.hours[share.argmax()]),
            day_lost=float(lost / volume),
            day_lost_m3=float(lost),
            low_pressure={self._junction_ids[n]: float(lowest[n]) for n in sorted(newly_low, key=lowest.__getitem__)},
            tanks_drawn_down={tank: drop for tank, drop in drops if drop > _DRAWN_DOWN},
        )


_OF_MODEL: WeakKeyDictionary[EpanetModel, Hydraulics] = WeakKeyDictionary()


def hydraulics_of(layout: Layout) -> Hydraulics | None:
    """None without a model. Every job on one model shares its answers, for as long as the model lives."""
    if (model := layout.model) is None:
        return None
    return _OF_MODEL.get(model) or _OF_MODEL.setdefault(model, Hydraulics(model))
