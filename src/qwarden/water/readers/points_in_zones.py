"""Put points into zones. A coordinate system that the file leaves open is asked for, never guessed."""

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS, Proj, Transformer
from pyproj.aoi import AreaOfInterest
from pyproj.database import query_crs_info
from pyproj.enums import PJType
from pyproj.exceptions import ProjError

from qwarden.errors import InputError
from qwarden.water.model.geometry import WGS84
from qwarden.water.model.names import some

NOWHERE = -1


def zones_of_points(
    x: np.ndarray, y: np.ndarray, crs: CRS | None, shapes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's zone or NOWHERE, its (longitude, latitude), and whether its x and y had to change places."""
    if (crs is None or crs.is_geographic) and np.median(np.maximum(np.abs(x), np.abs(y))) > 360:
        raise InputError(
            "The log's coordinates are not degrees, and it does not name their coordinate system. "
            f"Give it with `crs`. {_likely_systems(x, y, shapes)}"
        )
    to_degrees = Transformer.from_crs(crs or WGS84, WGS84, always_xy=True).transform
    points = np.column_stack(to_degrees(x, y))
    zone = zone_of(points, shapes)
    swapped = np.zeros(len(zone), dtype=bool)
    if (zone == NOWHERE).any():
        turned = np.column_stack(to_degrees(y, x))
        turned_zone = zone_of(turned, shapes)
        if (turned_zone != NOWHERE).sum() > 10 * (zone != NOWHERE).sum():
            swapped = (zone == NOWHERE) | ~is_far(turned, shapes)
        else:
            swapped = is_far(points, shapes) & (turned_zone != NOWHERE)
        zone, points = np.where(swapped, turned_zone, zone), np.where(swapped[:, None], turned, points)
    if (zone == NOWHERE).all():
        west, south, east, north = shapely.total_bounds(shapes)
        lon, lat = np.median(points, axis=0)
        raise InputError(
            f"No break lies inside a zone. The breaks are around longitude {lon:.3f}, latitude {lat:.3f}, and the "
            f"zones span {west:.3f} to {east:.3f} and {south:.3f} to {north:.3f}. Check that both files are of one "
            "city, and check `crs`."
        )
    return zone, points, swapped


def is_far(points: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Further from all the shapes than they are wide. Only then can a single point be known to be swapped."""
    low, high = shapely.total_bounds(shapes).reshape(2, 2)
    reach = (high - low).max()
    return ~((points >= low - reach) & (points <= high + reach)).all(axis=1)


def swapped_warnings(rows: pd.Index, swapped: np.ndarray) -> tuple[str, ...]:
    where = "the log" if swapped.all() else f"row {some(rows[swapped])}"
    warning = f"Latitude and longitude (y and x) were swapped in {where}, and were turned back."
    return (warning,) if swapped.any() else ()


def zone_of(points: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """A point on a border, or where zones overlap, goes to the smallest of them."""
    largest_first = np.argsort(-shapely.area(shapes), kind="stable")
    rank, point = shapely.STRtree(shapely.points(points)).query(shapes[largest_first], predicate="intersects")
    best = np.full(len(points), NOWHERE)
    np.maximum.at(best, point, rank)
    return np.where(best == NOWHERE, NOWHERE, largest_first[best])


def _likely_systems(x: np.ndarray, y: np.ndarray, shapes: np.ndarray) -> str:
    """Try every EPSG projection that is meant for this place on a sample of the points."""
    every = len(x) // 2000 + 1
    area = AreaOfInterest(*shapely.total_bounds(shapes))
    fits = []
    for system in query_crs_info("EPSG", PJType.PROJECTED_CRS, area):
        try:
            points = np.column_stack(Proj(f"EPSG:{system.code}")(x[::every], y[::every], inverse=True))
        except ProjError:
            continue
        if (share := (zone_of(points, shapes) != NOWHERE).mean()) > 0.25:
            fits.append((share, system))
    if not fits:
        return "No EPSG system for this place puts the points inside the zones."
    # Among near twins, the shortest name is the plain datum that most files use.
    fits.sort(key=lambda fit: (-round(fit[0], 2), len(fit[1].name)))
    lines = [f"  `crs=EPSG:{system.code}`  {system.name}: {share:.0%} inside" for share, system in fits[:8]]
    return "\n".join(["These put the points inside the zones:", *lines])
