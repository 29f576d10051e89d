"""Find the zone of each row of a log: by its point where it has one, and otherwise by the zone it names."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely

from qwarden.errors import InputError, suggest
from qwarden.tables import parse_numbers
from qwarden.water.columns import POINT_TEXT, Columns, find_columns
from qwarden.water.layers import Layer, parse_crs
from qwarden.water.locate import NOWHERE, locate
from qwarden.water.names import Names, some
from qwarden.water.zones import Zones


@dataclass(frozen=True)
class Placing:
    place: np.ndarray  # (rows,) a zone or NOWHERE
    point: np.ndarray  # (rows, 2) longitude and latitude, or NaN
    columns: Columns  # with only those that were used
    warnings: tuple[str, ...] = ()


def place_rows(table: pd.DataFrame, given: Columns, layer: Layer | None, crs: str | None, zones: Zones) -> Placing:
    """What the caller names comes first, then a map's geometry, then the columns with usual names."""
    columns = find_columns(table, given)
    by_name = replace(columns, x=None, y=None, point=None)
    system = parse_crs(crs) if crs else None
    if zones.shapes is None or (given.zone and not (given.x or given.point)):
        return _by_name(table, by_name, zones)
    if layer and not (given.x or given.point):
        xy, columns, system = _geometry_xy(layer), replace(by_name, point="geometry"), system or layer.crs
    elif columns.x and not given.point:
        xy = np.column_stack([parse_numbers(table[axis]) for axis in (columns.x, columns.y)])
        columns = replace(columns, point=None)
    elif columns.point:
        xy, columns = _text_xy(table[columns.point]), replace(by_name, point=columns.point)
    else:
        return _by_name(table, by_name, zones)

    # Exports write (0, 0) for an address that could not be found.
    has_point = np.isfinite(xy).all(axis=1) & xy.any(axis=1)
    if not has_point.any():
        return _by_name(table, by_name, zones)
    place, point = np.full(len(table), NOWHERE), np.full((len(table), 2), np.nan)
    place[has_point], point[has_point], swapped = locate(xy[has_point, 0], xy[has_point, 1], system, zones.shapes)
    warnings = ("Latitude and longitude (y and x) were swapped in the log, and were turned back.",) if swapped else ()
    if columns.zone and not has_point.all() and not zones.names.shared:
        named = _match(table[columns.zone], zones.names)
        compared = (place != NOWHERE) & (table[columns.zone] != "").to_numpy()
        # A column called "district" may be about other districts than these.
        if (named == place)[compared].sum() >= 0.8 * compared.sum():
            return Placing(np.where(has_point, place, named), point, columns, warnings)
    return Placing(place, point, replace(columns, zone=None), warnings)


def _geometry_xy(layer: Layer) -> np.ndarray:
    points = shapely.point_on_surface(layer.shapes)
    points[shapely.is_empty(points)] = None
    return np.column_stack([shapely.get_x(points), shapely.get_y(points)])


def _text_xy(column: pd.Series) -> np.ndarray:
    """Well-known text has the longitude first, and a bare pair the latitude."""
    parts = column.str.extract(POINT_TEXT)
    pair = parts[[1, 2]].to_numpy(dtype=float)
    return np.where(parts[[0]].notna(), pair, pair[:, ::-1])


def _by_name(table: pd.DataFrame, columns: Columns, zones: Zones) -> Placing:
    if columns.zone is None:
        remedy = "--zone-column" if zones.shapes is None else "--x-column and --y-column, or --zone-column"
        raise InputError(f"No place was found for any break. Give {remedy}: {some(table.columns, 30)}.")
    place = _match(table[columns.zone], zones.names)
    unknown = sorted(set(table[columns.zone][place == NOWHERE]) - {""})
    hints = [f"The log names an unknown zone {name!r}. {suggest(name, zones.names)}" for name in unknown[:3]]
    if hints and (place == NOWHERE).all():
        raise InputError(f"{hints[0]} None of its names fits: check --zone-column and --name-field.")
    return Placing(place, np.full((len(table), 2), np.nan), columns, tuple(hints))


def _match(column: pd.Series, names: Names) -> np.ndarray:
    codes, cells = pd.factorize(column)
    places = (names.match(cell) if cell else None for cell in cells)
    return np.array([NOWHERE if place is None else place for place in places])[codes]
