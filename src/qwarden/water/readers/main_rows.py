"""The rows of a file of mains, with their lines if it has any."""

from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from qwarden.common.tables import check_file, read_table
from qwarden.errors import InputError
from qwarden.water.model.geometry import WGS84, reproject
from qwarden.water.model.mains import NO_SHAPE
from qwarden.water.model.projection import Projection
from qwarden.water.readers.layers import MAP_SUFFIXES, parse_crs, read_layer
from qwarden.water.readers.main_columns import MainsOptions, is_mains_header, usual_columns

MAX_MAINS = 2_000_000
_WIDEST_CITY = 10  # degrees


@dataclass(frozen=True)
class LineRows:
    table: pd.DataFrame
    lines: np.ndarray | None  # (rows,) None where a row has no line
    crs: CRS | None


def read_line_rows(path: Path, options: MainsOptions, encoding: str | None) -> LineRows:
    """A layer, or a table that may hold its lines as well-known text."""
    if is_layer(path):
        layer = read_layer(
            path, kind="Line", name=options.get("mains_layer"), option="`mains_layer`", encoding=encoding
        )
        table, shapes, crs = layer.fields, layer.shapes, layer.crs
        if not (shapely.get_dimensions(shapes) == 1).any():
            raise InputError(f"{path.name} holds no lines. Mains are a layer of lines, or a table.")
    else:
        needs = "an ID and a length by usual names (see `id_column` and `length_column`)"
        table = read_table(path, is_header=lambda row: is_mains_header(row, options), needs=needs, encoding=encoding)
        cells = next((table[name] for name in usual_columns(table.columns, "line")), pd.Series([], dtype=object))
        shapes, crs = shapely.from_wkt(cells.to_numpy(dtype=object), on_invalid="ignore"), None
    if not 0 < len(table) <= MAX_MAINS:
        raise InputError(f"{path.name} has {len(table):,} rows. It must have from 1 to {MAX_MAINS:,}.")
    is_line = (shapely.get_dimensions(shapes) == 1) & (shapely.length(shapes) > 0)
    if not is_line.any():
        return LineRows(table, None, None)
    lines = shapely.force_2d(np.where(is_line, shapes, NO_SHAPE))
    return LineRows(
        table, lines, _system(path, lines, parse_crs(given) if (given := options.get("mains_crs")) else crs)
    )


def drawn_lengths(lines: np.ndarray, crs: CRS) -> tuple[Projection, np.ndarray, np.ndarray]:
    """The lines' projection, the lines in it, and their lengths on the ground in metres."""
    projection = Projection.fit(lines, np.ones(len(lines)), crs)
    assert projection.metric is not None
    plane = reproject(lines, crs, projection.metric)
    return projection, plane, shapely.length(plane)


def is_layer(path: Path) -> bool:
    check_file(path)
    if path.suffix.lower() == ".zip" and is_zipfile(path):
        with ZipFile(path) as archive:
            return any(name.lower().endswith((".shp", ".gpkg")) for name in archive.namelist())
    return path.suffix.lower() in MAP_SUFFIXES


def _system(path: Path, lines: np.ndarray, crs: CRS | None) -> CRS | None:
    west, south, east, north = bounds = shapely.total_bounds(lines)
    fits_degrees = (np.abs(bounds) <= (180, 90, 180, 90)).all()
    if crs and crs.is_geographic and not fits_degrees:
        raise InputError(f"The coordinates of {path.name} are not degrees. Give their system with `mains_crs`.")
    if crs is None and fits_degrees and max(east - west, north - south) < _WIDEST_CITY:
        return WGS84
    return crs
