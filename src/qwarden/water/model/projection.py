"""An EPANET file names no coordinate system and no unit. This brings its drawing into metres."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely
from pyproj import CRS, Transformer

from qwarden.errors import InputError
from qwarden.water.model.geometry import WGS84, local_plane, reproject

_METRES_IN_A_DEGREE = (40_000, 160_000)  # from high latitudes, to winding pipes that are drawn straight


@dataclass(frozen=True)
class Projection:
    crs: CRS | None  # of the network's own coordinates
    metric: CRS | None
    scale: float  # metres in one unit of the drawing, going by the lengths of the pipes

    @classmethod
    def fit(cls, pipes: np.ndarray, lengths: np.ndarray, crs: CRS | None) -> Self:
        drawn = shapely.length(pipes)
        scale = float(np.median(lengths[drawn > 0] / drawn[drawn > 0]))
        fits_degrees = (np.abs(shapely.total_bounds(pipes)) <= (180, 90, 180, 90)).all()
        if crs is None and fits_degrees and _METRES_IN_A_DEGREE[0] < scale < _METRES_IN_A_DEGREE[1]:
            crs = WGS84
        if crs is None:
            return cls(None, None, scale)
        in_degrees = reproject(pipes, crs, WGS84)
        if (crs.is_geographic and not fits_degrees) or not np.isfinite(shapely.total_bounds(in_degrees)).all():
            raise InputError(f"The network's coordinates do not fit {crs.name}. Check `network_options.crs`.")
        return cls(crs, local_plane(in_degrees), scale)

    def shapes(self, shapes: np.ndarray) -> np.ndarray:
        return shapely.transform(shapes, lambda xy: self.points(xy, self.crs))

    def exported(self, shapes: np.ndarray) -> np.ndarray:
        """In longitude and latitude, where those are known."""
        return reproject(shapes, self.crs, WGS84) if self.crs else shapes

    def points(self, xy: np.ndarray, crs: CRS | None) -> np.ndarray:
        """Points in metres. With no coordinate system for either them or the network, they share its coordinates."""
        if self.crs is None:
            return xy * self.scale
        return np.column_stack(Transformer.from_crs(crs or self.crs, self.metric, always_xy=True).transform(*xy.T))
