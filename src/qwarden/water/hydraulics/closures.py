"""What a closure does to the supply: 24 hours of pressure-driven hydraulics, beside the same day without it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from qwarden.water.hydraulics.effects import Effect, compare
from qwarden.water.hydraulics.epanet import Engine, Steps, UnsolvedError
from qwarden.water.model.epanet_model import EpanetModel
from qwarden.water.model.layout import Layout
from qwarden.water.model.valves import NO_VALVES

DAY_HOURS = 24
_DRAWN_DOWN = 1.0  # m


class SupplyOutcome(StrEnum):
    NO_LOSS = "no loss"
    LOSS = "loss"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class HydraulicCheck:
    """Losses are against the day with nothing closed. Where the outcome is unknown, so is every figure."""

    outcome: SupplyOutcome
    caveat: str | None = None  # where no valves are known
    why_unknown: str | None = None
    demand_lost: float | None = None  # the share of all demand, at the worst step
    worst_hour: float | None = None
    day_lost: float | None = None  # the share of the whole day's demand
    day_lost_m3: float | None = None
    low_pressure: dict[str, float] | None = None  # junctions newly under the minimum, with their lowest pressure in m
    unmet_m3: dict[str, float] | None = None  # every junction whose customers go short, with the day's loss
    tanks_drawn_down: dict[str, float] | None = None  # by so many m at the day's end; longer may be worse
    tanks_empty: dict[str, float] | None = None  # after so many hours


class Hydraulics:
    """Checks closures, and is safe to share between threads. A closure is a mask over the links."""

    def __init__(self, model: EpanetModel, caveat: str | None) -> None:
        self.model, self._caveat = model, caveat
        self._checks: dict[bytes, HydraulicCheck] = {}
        self._usual: dict[int, Steps | str] = {}

    @property
    def runs(self) -> int:
        return len(self._checks)

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.model)

    def recall(self, closed: np.ndarray) -> HydraulicCheck | None:
        """The answer, if this closure has been checked already."""
        return self._checks.get(np.packbits(closed).tobytes())

    def check(self, closed: np.ndarray) -> HydraulicCheck:
        """The answer, which is remembered."""
        if (known := self.recall(closed)) is None:
            known = self._checks[np.packbits(closed).tobytes()] = self.summary(self.effect(closed))
        return known

    def usual(self, hours: int = DAY_HOURS) -> Steps | str:
        """The run with nothing closed, or why there is none."""
        if hours not in self._usual:
            try:
                steps = self.engine.run((), (), hours)
                self._usual[hours] = steps if (steps.wanted > steps.unmet).any() else "the model meets no demand"
            except UnsolvedError as failure:
                self._usual[hours] = str(failure)
        return self._usual[hours]

    def effect(self, closed: np.ndarray, opened: Sequence[int] = (), hours: int = DAY_HOURS) -> Effect | str:
        """What the closure does with the links in `opened` held open, or why that is unknown."""
        if isinstance(usual := self.usual(hours), str):
            return f"even with nothing closed, {usual}"
        try:
            return compare(
                usual, self.engine.run(np.flatnonzero(closed).tolist(), opened, hours), self.model.min_pressure
            )
        except UnsolvedError as failure:
            return str(failure)

    def summary(self, effect: Effect | str) -> HydraulicCheck:
        if isinstance(effect, str):
            return HydraulicCheck(SupplyOutcome.UNKNOWN, self._caveat, why_unknown=effect)
        junctions, tanks = self.model.junction_ids, self.model.tank_ids
        return HydraulicCheck(
            outcome_of(effect),
            self._caveat,
            demand_lost=effect.demand_lost,
            worst_hour=effect.worst_hour,
            day_lost=effect.lost_m3 / effect.wanted_m3,
            day_lost_m3=effect.lost_m3,
            low_pressure={junctions[low]: float(effect.lowest[low]) for low in effect.newly_low},
            unmet_m3={junctions[at]: m3 for at, m3 in zip(effect.harmed, effect.harmed_m3.tolist(), strict=True)},
            tanks_drawn_down={
                tank: m for tank, m in zip(tanks, effect.drawn_down.tolist(), strict=True) if m > _DRAWN_DOWN
            },
            tanks_empty={
                tank: hour for tank, hour in zip(tanks, effect.empty_at.tolist(), strict=True) if hour < np.inf
            },
        )


def outcome_of(effect: Effect) -> SupplyOutcome:
    return SupplyOutcome.LOSS if effect.is_loss else SupplyOutcome.NO_LOSS


_OF_MODEL: WeakKeyDictionary[EpanetModel, Hydraulics] = WeakKeyDictionary()


def hydraulics_of(layout: Layout) -> Hydraulics | None:
    """None without a model. Every job on one model shares its projects and answers, for as long as the model lives."""
    if (model := layout.model) is None:
        return None
    if model not in _OF_MODEL:
        has_valves = layout.valves_around(np.zeros(len(layout.names), dtype=bool)) is not None
        # It holds a copy: the model itself would keep its own entry alive for ever.
        _OF_MODEL.setdefault(model, Hydraulics(replace(model), None if has_valves else NO_VALVES))
    return _OF_MODEL[model]
