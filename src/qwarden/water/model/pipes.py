"""A layout whose sites are pipes. It needs their names and lengths, and no drawing, joints or hydraulic model."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from pyproj import CRS

from qwarden.water.model.layout import Layout
from qwarden.water.model.names import PlaceNames
from qwarden.water.model.projection import Projection

LINK = "link:"


@dataclass(frozen=True, kw_only=True)
class Pipes(Layout):
    site: ClassVar[str] = "pipe"
    astray: ClassVar[str] = "not near a pipe"
    has_lengths: ClassVar[bool] = True

    projection: Projection | None
    snap_metres: float

    @property
    def crs(self) -> CRS | None:
        return self.projection.crs if self.projection else None

    @cached_property
    def pipe_ids(self) -> PlaceNames:
        return PlaceNames([name.removeprefix(LINK) for name in self.names[: self.sites]], "pipe")

    @cached_property
    def weight(self) -> np.ndarray:
        """A pipe counts by its length, a pump or valve as a pipe of the mean length, and a node for nothing."""
        weight = (~self.is_stop).astype(float)
        weight[: self.sites] = self.size / self.size.mean()
        return weight

    def find_site(self, name: str) -> int:
        return self.pipe_ids.find(name.removeprefix(LINK))
