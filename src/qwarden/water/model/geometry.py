"""Shapes from one coordinate system to another, and their middles."""

import numpy as np
import shapely
from pyproj import CRS, Transformer

WGS84 = CRS.from_epsg(4326)


def reproject(shapes: np.ndarray, source: CRS, target: CRS) -> np.ndarray:
    return shapely.transform(shapes, Transformer.from_crs(source, target, always_xy=True).transform, interleaved=False)


def local_plane(shapes: np.ndarray) -> CRS:
    """An equal-area plane in metres, centred on shapes that are in longitude and latitude."""
    lon, lat = np.nanmedian(shapely.bounds(shapes)[:, :2], axis=0)
    return CRS(proj="laea", lon_0=lon, lat_0=lat, datum="WGS84")


def middles(shapes: np.ndarray) -> np.ndarray:
    """(shapes, 2) A point inside each polygon, or half way along each line; NaN where there is no shape."""
    points, lines = shapely.point_on_surface(shapes), shapely.get_dimensions(shapes) == 1
    points[lines] = shapely.line_interpolate_point(shapes[lines], 0.5, normalized=True)
    return shapely.bounds(points)[:, :2]
