"""A layout whose sites are pipes. It needs their names and lengths, and no drawing, joints or hydraulic model."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from pyproj import CRS

from qwarden.water.model.breaks import Breaks
from qwarden.water.model.layout import Layout
from qwarden.water.model.names import PlaceNames
from qwarden.water.model.projection import Projection

LINK = "link:"


@dataclass(frozen=True, kw_only=True)
class Build:
    """How each pipe was made and laid. No break revises any of it, so a forecast may use it all."""

    material: np.ndarray  # (pipes,) text, blank where it is not known
    diameter: np.ndarray  # (pipes,) mm, or NaN
    laid: np.ndarray  # (pipes,) the year, or NaN

    def __getitem__(self, which: np.ndarray) -> Self:
        return type(self)(**{name: array[which] for name, array in vars(self).items()})

    @classmethod
    def unknown(cls, pipes: int) -> Self:
        blank = np.full(pipes, np.nan)
        return cls(material=np.full(pipes, "", dtype=object), diameter=blank, laid=blank)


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

    @property
    def build(self) -> Build:
        return Build.unknown(self.sites)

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


def of_this_pipe(breaks: Breaks, build: Build) -> np.ndarray:
    """(breaks,) An ID outlives its pipe, and a break in the year of laying may well be the old pipe's last."""
    return ~(years_of(breaks.time) <= build.laid[breaks.place])


def first_of_the_day(breaks: Breaks) -> np.ndarray:
    """(breaks,) Two rows for one pipe on one day are one dig."""
    day = breaks.time.astype("datetime64[D]").astype(np.int64)
    first = np.zeros(len(breaks), dtype=bool)
    first[np.unique(day * 2**32 + breaks.place, return_index=True)[1]] = True
    return first


def years_of(times: np.ndarray) -> np.ndarray:
    return times.astype("datetime64[Y]").astype(int) + 1970
