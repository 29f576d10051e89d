"""Find the zone of each row of a log: by its point where it has one, and otherwise by the zone it names."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from qwarden.common.tables import parse_numbers
from qwarden.errors import InputError, suggest
from qwarden.water.model.names import PlaceNames, some
from qwarden.water.model.zones import Zones
from qwarden.water.readers.columns import POINT_TEXT, Columns, find_columns
from qwarden.water.readers.layers import MapLayer, parse_crs
from qwarden.water.readers.points_in_zones import NOWHERE, swapped_warnings, zones_of_points


@dataclass(frozen=True)
class RowPlaces:
    place: np.ndarray  # (rows,) a site or NOWHERE
    point: np.ndarray  # (rows, 2) or NaN; with zones, longitude and latitude
    columns: Columns  # with only those that were used
    warnings: tuple[str, ...] = ()


RowPlacer = Callable[[pd.DataFrame, Columns, MapLayer | None, str | None], RowPlaces]
"""From a log's rows, the columns named, its geometry and its coordinate system, to the site of each row."""


def place_rows(table: pd.DataFrame, given: Columns, layer: MapLayer | None, crs: str | None, zones: Zones) -> RowPlaces:
    if given.link:
        raise InputError("`columns.link` names pipes, and so needs `network`.")
    found = replace(find_columns(table, given), link=None)
    by_name = replace(found, x=None, y=None, point=None)
    if zones.shapes is None or (given.zone and not (given.x or given.point)):
        return _by_name(table, by_name, zones)
    point, columns, system = find_points(table, given, found, layer, crs)
    if not (has_point := ~np.isnan(point[:, 0])).any():
        return _by_name(table, by_name, zones)
    place, (x, y) = np.full(len(table), NOWHERE), point[has_point].T
    place[has_point], point[has_point], swapped = zones_of_points(x, y, system, zones.shapes)
    warnings = swapped_warnings(table.index[has_point], swapped)
    if columns.zone and not has_point.all() and not zones.names.shared:
        named = match_names(table[columns.zone], zones.names)
        compared = (place != NOWHERE) & (table[columns.zone] != "").to_numpy()
        # A column called "district" may be about other districts than these.
        if (named == place)[compared].sum() >= 0.8 * compared.sum():
            return RowPlaces(np.where(has_point, place, named), point, columns, warnings)
    return RowPlaces(place, point, replace(columns, zone=None), warnings)


def find_points(
    table: pd.DataFrame, given: Columns, found: Columns, layer: MapLayer | None, crs: str | None
) -> tuple[np.ndarray, Columns, CRS | None]:
    """Each row's point or NaN, the columns without those not used, and the coordinate system if it is known.

    What the caller names comes first, then a map's geometry, then the columns with usual names.
    """
    system, xy = parse_crs(crs) if crs else None, np.full((len(table), 2), np.nan)
    if layer and not (given.x or given.point):
        xy, found, system = _geometry_xy(layer), replace(found, x=None, y=None, point="geometry"), system or layer.crs
    elif found.x and not given.point:
        xy = np.column_stack([parse_numbers(table[axis]) for axis in (found.x, found.y)])
        found = replace(found, point=None)
    elif found.point:
        xy, found = _text_xy(table[found.point]), replace(found, x=None, y=None)
    # Exports write (0, 0) for an address that could not be found.
    has_point = np.isfinite(xy).all(axis=1) & xy.any(axis=1)
    return np.where(has_point[:, None], xy, np.nan), found, system


def _geometry_xy(layer: MapLayer) -> np.ndarray:
    points = shapely.point_on_surface(layer.shapes)
    points[shapely.is_empty(points)] = None
    return np.column_stack([shapely.get_x(points), shapely.get_y(points)])


def _text_xy(column: pd.Series) -> np.ndarray:
    """Well-known text has the longitude first, and a bare pair the latitude."""
    parts = column.str.extract(POINT_TEXT)
    pair = parts[[1, 2]].to_numpy(dtype=float)
    return np.where(parts[[0]].notna(), pair, pair[:, ::-1])


def _by_name(table: pd.DataFrame, columns: Columns, zones: Zones) -> RowPlaces:
    if columns.zone is None:
        remedy = "`columns.zone`" if zones.shapes is None else "`columns.x` and `columns.y`, or `columns.zone`"
        raise InputError(f"No place was found for any break. Give {remedy}: {some(table.columns, 30)}.")
    place = match_names(table[columns.zone], zones.names)
    hints = unknown_names(table[columns.zone][place == NOWHERE], zones.names)
    if hints and (place == NOWHERE).all():
        raise InputError(f"{hints[0]} None of its names fits: check `columns.zone` and `name_field`.")
    return RowPlaces(place, np.full((len(table), 2), np.nan), columns, tuple(hints))


def unknown_names(cells: pd.Series, names: PlaceNames) -> list[str]:
    unknown = sorted(set(cells) - {""})
    return [f"The log names an unknown {names.noun} {name!r}. {suggest(name, names)}" for name in unknown[:3]]


def match_names(column: pd.Series, names: PlaceNames) -> np.ndarray:
    codes, cells = pd.factorize(column)
    places = (names.match(cell) if cell else None for cell in cells)
    return np.array([NOWHERE if place is None else place for place in places])[codes]
