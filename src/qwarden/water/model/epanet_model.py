"""What the hydraulics need of an EPANET file."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wntr.network import WaterNetworkModel


@dataclass(frozen=True, eq=False)
class EpanetModel:
    parsed: "WaterNetworkModel"
    link_ids: tuple[str, ...]  # in the order of the layout's links
    min_pressure: float  # m of head
