"""How much a break on each main matters."""

from dataclasses import dataclass

import numpy as np

from qwarden.common.progress import Progress
from qwarden.water.jobs.criticality import critical
from qwarden.water.model.mains import Mains
from qwarden.water.model.network import Network


@dataclass(frozen=True)
class Consequences:
    values: np.ndarray  # (mains,)
    source: str  # "column", "network" or "equal"
    meaning: str
    warnings: tuple[str, ...] = ()


def consequences(mains: Mains, progress: Progress) -> Consequences:
    """From the column that the user named, or else from the network's hydraulics, or else equal."""
    if mains.consequence is not None:
        return _from_column(mains.consequence, mains.inventory.columns["consequence"])
    if mains.network and mains.in_network is not None:
        return _from_network(mains.network, mains.in_network, progress)
    return Consequences(np.ones(mains.sites), "equal", "Every break counts the same, so risk is expected breaks.")


def _from_network(network: Network, pipe: np.ndarray, progress: Progress) -> Consequences:
    """A break that costs no supply still has to be dug up, so it counts for 1."""
    ranking = critical(network, valve_failures=False, progress=progress)
    lost = np.array(list(ranking.pipe_loss_m3.values()), dtype=float)
    unknown, notes = np.isnan(lost), [ranking.caveat] if ranking.caveat else []
    if unknown.any():
        notes.append(
            f"The effect of shutting {unknown.sum():,} pipes is unknown. They count as the worst that is known."
        )
    lost = np.where(unknown, lost[~unknown].max(initial=0), lost)
    mean = float(np.average(lost, weights=network.size))
    if (pipe < 0).any():
        notes.append("A main that is not in the network takes the mean consequence.")
    meaning = (
        "A break counts 1, plus the supply lost in a day with its segment shut, "
        f"over the network's mean of {mean:,.1f} m³."
    )
    return Consequences(1 + np.append(lost, mean)[pipe] / (mean or 1), "network", meaning, tuple(notes))


def _from_column(given: np.ndarray, name: str) -> Consequences:
    usual, notes = float(np.median(given[given > 0])), []
    if blank := int(np.isnan(given).sum()):
        notes.append(
            f"{name!r} is blank, negative or unreadable for {blank:,} mains, which take its median, {usual:g}."
        )
    if zeros := int((given == 0).sum()):
        notes.append(
            f"{name!r} is 0 for {zeros:,} mains, so their breaks count for nothing. If 0 means unknown, blank it."
        )
    meaning = f"A break counts as much as its main's value in the column {name!r}."
    return Consequences(np.where(np.isnan(given), usual, given), "column", meaning, tuple(notes))
