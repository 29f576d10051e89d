"""A run beside the same run with nothing closed, junction by junction and step by step.

A junction loses what it goes without beyond what it usually does. One junction's gain never offsets another's loss.
"""

from dataclasses import dataclass

import numpy as np

from qwarden.water.hydraulics.epanet import HOUR, Steps

_NOISE = 1e-4  # the share of all demand by which two solutions of one network can differ
_NOTICED = 0.01  # the share of its own demand that a junction must lose, if it is under the minimum anyway
_JITTER = 60  # seconds. A usual shortfall that only starts or ends that much apart is the same one
_EMPTY = 0.01  # m
_SOONER = 0.25  # hours


@dataclass(frozen=True)
class Effect:
    demand_lost: float  # the share of all demand, at the worst step
    worst_hour: float
    wanted_m3: float
    lost_m3: float
    newly_low: np.ndarray  # the junctions that fall under the minimum and usually never do, the lowest first
    lowest: np.ndarray  # (junctions,) pressure
    harmed: np.ndarray  # the junctions whose customers go short, by the most first
    harmed_m3: np.ndarray  # (harmed,)
    runs_dry: np.ndarray  # (harmed,) whether it gets next to nothing at some step
    harmed_from: np.ndarray  # (harmed,) hour
    drawn_down: np.ndarray  # (tanks,) m at the end
    empty_at: np.ndarray  # (tanks,) hour; infinite unless the closure empties it, or empties it sooner

    @property
    def is_loss(self) -> bool:
        return bool(len(self.newly_low) or len(self.harmed) or self.demand_lost > _NOISE)


def compare(usual: Steps, run: Steps, min_pressure: float) -> Effect:
    # Tanks and controls add steps, so the two runs have different ones.
    seconds = np.union1d(usual.seconds, run.seconds)
    now, spans = run.at(seconds), np.diff(seconds, append=seconds[-1])
    total, low = run.wanted.sum(axis=1)[now], np.flatnonzero(run.lowest < min_pressure)
    slack = _JITTER * ((spans > 0) & (spans < _JITTER))
    usually = np.max([usual.unmet[:, low][usual.at(seconds + shift)] for shift in (-slack, 0, slack)], axis=0)
    lost = np.maximum(run.unmet[:, low][now] - usually, 0)
    share, own_share = _ratio(lost.sum(axis=1), total), _ratio(lost, run.wanted[:, low][now])

    is_new = usual.lowest[low] >= min_pressure
    noticed = (own_share > _NOTICED) | (lost > _NOISE * total.max()) | (is_new & (lost > 0))
    volume = spans @ lost
    harmed = np.flatnonzero(noticed.any(axis=0))
    harmed = harmed[np.argsort(-volume[harmed], stable=True)]
    empty_at, usually_at = _empty_at(run), _empty_at(usual)
    return Effect(
        demand_lost=float(share.max()),
        worst_hour=float(seconds[share.round(4).argmax()] / HOUR),
        wanted_m3=float(spans @ total),
        lost_m3=float(volume.sum()),
        newly_low=low[is_new][np.argsort(run.lowest[low[is_new]], stable=True)],
        lowest=run.lowest,
        harmed=low[harmed],
        harmed_m3=volume[harmed],
        runs_dry=(noticed & (_ratio(run.unmet[:, low], run.wanted[:, low])[now] > 1 - _NOTICED))[:, harmed].any(axis=0),
        harmed_from=seconds[noticed[:, harmed].argmax(axis=0)] / HOUR,
        drawn_down=usual.reserve[-1] - run.reserve[-1],
        empty_at=np.where(empty_at < usually_at - _SOONER, empty_at, np.inf),
    )


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.zeros_like(part), where=whole > 0).clip(max=1)


def _empty_at(run: Steps) -> np.ndarray:
    """(tanks,) The hour when each is first drawn down to its minimum. One that starts there has yet to fill."""
    is_empty = run.reserve < _EMPTY
    emptied = is_empty & np.logical_or.accumulate(~is_empty, axis=0)
    return np.where(emptied.any(axis=0), run.seconds[emptied.argmax(axis=0)] / HOUR, np.inf)
