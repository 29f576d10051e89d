"""Names and rough places for mains that come without them. They serve the map and the list, never the forecast."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from qwarden.common.tables import find_headings, parse_numbers, read_table
from qwarden.errors import InputError
from qwarden.water.model.breaks import Breaks
from qwarden.water.model.geometry import WGS84, reproject
from qwarden.water.model.mains import NO_SHAPE, Mains, Sketch
from qwarden.water.model.names import some
from qwarden.water.readers.layers import parse_crs, read_layer
from qwarden.water.readers.main_columns import usual_columns
from qwarden.water.readers.main_joining import match_ids
from qwarden.water.readers.main_rows import is_layer
from qwarden.water.readers.points_in_zones import NOWHERE

_ENDS = {
    f"{end}{axis}": [f"{end}{axis}", f"{axis}{end}", f"{other}{axis}", f"{axis}{other}", f"{axis}{number}"]
    for end, other, number in (("start", "from", 1), ("end", "to", 2))
    for axis in "xy"
}


def with_roads(mains: Mains, path: Path, crs: str | None, encoding: str | None) -> Mains:
    """From a layer of street segments, or a table of their IDs with their names or their two ends."""
    if not (segment := mains.inventory.columns.get("segment")):
        raise InputError("`roads` joins the mains by street segment, and they name none. Give `segment_column`.")

    def id_names(row: Sequence[str]) -> list[str]:
        return [name for name in row if name == segment] or usual_columns(row, "segment", "own id")

    lines: np.ndarray | None
    if is_layer(path):
        layer = read_layer(path, kind="Line", name=None, option="a file of that layer alone", encoding=encoding)
        table, lines, system = layer.fields, layer.shapes, layer.crs
    else:
        table = read_table(path, is_header=lambda row: bool(id_names(row)), needs=f"{segment!r}", encoding=encoding)
        lines, system = _chords(table), None
    names = id_names(list(table.columns))
    road = match_ids(pd.Series(mains.segment), table[names[0]]) if names else np.full(mains.sites, NOWHERE)
    if (road == NOWHERE).all():
        raise InputError(f"No street segment of the mains is in {path.name}. Its columns: {some(table.columns, 30)}.")
    if named := usual_columns(table.columns, "street"):
        streets = np.append(table[named[0]].to_numpy(dtype=object), "")[road]
        mains = replace(mains, street=np.where(mains.street == "", streets, mains.street))
    if missing := int((road == NOWHERE).sum()):
        mains = replace(mains, warnings=(*mains.warnings, f"{missing:,} mains lie on no segment of {path.name}."))
    if mains.shapes is not None or lines is None:
        return mains
    drawn = _sketch(lines, parse_crs(crs) if crs else system, "its street segment, not where the pipe lies")
    if not drawn.in_degrees:
        note = f"{path.name} names no coordinate system, so the GeoJSON is in its own coordinates. Give `roads_crs`."
        mains = replace(mains, warnings=(*mains.warnings, note))
    return replace(mains, sketch=replace(drawn, shapes=np.append(drawn.shapes, [None])[road]))


def with_log(mains: Mains, breaks: Breaks, streets: pd.Series | None, crs: CRS | None) -> Mains:
    """What is still lacking comes from the breaks on each main's street segment, or on the main itself."""
    group = np.where(mains.segment == "", -1 - np.arange(mains.sites), pd.factorize(mains.segment)[0])
    if streets is not None:
        named = pd.DataFrame({"group": group[breaks.place], "street": streets[breaks.row].to_numpy()})
        votes = named[named["street"] != ""].groupby(["group", "street"]).size().sort_values(kind="stable")
        commonest = dict(votes.index.tolist())
        mains = replace(
            mains, street_label=np.array([commonest.get(each, "") for each in group.tolist()], dtype=object)
        )
    if mains.shapes is None and mains.sketch is None and not np.isnan(breaks.point).all():
        middle = pd.DataFrame(breaks.point).groupby(group[breaks.place]).median().reindex(group).to_numpy()
        points = np.where(np.isnan(middle[:, 0]), NO_SHAPE, shapely.points(np.nan_to_num(middle)))
        mains = replace(mains, sketch=_sketch(points, crs, "a point amid the past breaks on it or its street segment"))
    return mains


def _chords(table: pd.DataFrame) -> np.ndarray | None:
    if len(found := find_headings(list(table.columns), _ENDS)) < len(_ENDS):
        return None
    ends = np.column_stack([parse_numbers(table[found[role]]) for role in _ENDS])
    return np.where(np.isnan(ends).any(axis=1), NO_SHAPE, shapely.linestrings(np.nan_to_num(ends).reshape(-1, 2, 2)))


def _sketch(shapes: np.ndarray, crs: CRS | None, source: str) -> Sketch:
    if crs is None and (np.nanmedian(np.abs(shapely.bounds(shapes)), axis=0) <= 180).all():
        crs = WGS84
    return Sketch(shapes=reproject(shapes, crs, WGS84) if crs else shapes, in_degrees=crs is not None, source=source)
