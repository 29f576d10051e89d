"""Find the pipe of each row of a log: the one it names, or else the nearest to its point."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from qwarden.errors import InputError
from qwarden.water.model.geometry import WGS84
from qwarden.water.model.names import some
from qwarden.water.model.pipes import LINK, Pipes
from qwarden.water.readers.columns import Columns, find_columns
from qwarden.water.readers.layers import MapLayer
from qwarden.water.readers.points_in_zones import NOWHERE, is_far, swapped_warnings
from qwarden.water.readers.row_places import RowPlaces, find_points, match_names, unknown_names


def snap_rows(table: pd.DataFrame, given: Columns, layer: MapLayer | None, crs: str | None, pipes: Pipes) -> RowPlaces:
    if given.zone:
        raise InputError("A network has no zones. Name the column of pipe IDs with `columns.link`.")
    columns = replace(find_columns(table, given), zone=None)
    if (given.x or given.point) and not given.link:
        columns = replace(columns, link=None)
    place, notes = np.full(len(table), NOWHERE), []
    if columns.link:
        cells = table[columns.link].str.removeprefix(LINK)
        place = match_names(cells, pipes.pipe_ids)
        notes = unknown_names(cells[place == NOWHERE], pipes.pipe_ids)

    xy, with_points, system = find_points(table, given, columns, layer, crs)
    loose = (place == NOWHERE) & ~np.isnan(xy[:, 0]) & (pipes.plane is not None)
    if loose.any():
        place[loose], swapped = _snap(xy[loose], system, pipes)
        notes += swapped_warnings(table.index[loose], swapped)
        if (place == NOWHERE).all():
            raise InputError(_why_none(xy[loose], pipes))
        if snapped := np.count_nonzero(place[loose] != NOWHERE):
            notes.append(_how_snapped(int(snapped), pipes))
    if (place == NOWHERE).all():
        remedy = "`columns.link`" if pipes.plane is None else "`columns.link`, or `columns.x` and `columns.y`"
        raise InputError(f"{''.join(notes[:1]) or 'No break names a pipe.'} Give {remedy}: {some(table.columns, 30)}.")
    return RowPlaces(
        place, xy, with_points if loose.any() else replace(columns, x=None, y=None, point=None), tuple(notes)
    )


def _snap(xy: np.ndarray, crs: CRS | None, pipes: Pipes) -> tuple[np.ndarray, np.ndarray]:
    """Each point's pipe or NOWHERE, and whether its x and y had to change places."""
    assert pipes.plane is not None and pipes.projection is not None
    if crs is None and np.median(np.abs(xy).max(axis=1)) <= 180:
        crs = WGS84
    tree, projection = shapely.STRtree(pipes.plane[: pipes.sites]), pipes.projection

    def nearest(xy: np.ndarray) -> np.ndarray:
        metres = projection.points(xy, crs)
        points = np.where(np.isfinite(metres).all(axis=1), shapely.points(metres), None)
        point, pipe = tree.query_nearest(points, max_distance=pipes.snap_metres)
        # Of pipes that are equally near, as at a junction, the last in the file is taken.
        found = np.full(len(xy), NOWHERE)
        np.maximum.at(found, point, pipe)
        return found

    straight = nearest(xy)
    turned = nearest(xy[:, ::-1]) if (straight == NOWHERE).any() else straight
    if (turned != NOWHERE).mean() > max(0.5, 3 * (straight != NOWHERE).mean()):
        swapped = (straight == NOWHERE) | ~is_far(projection.points(xy[:, ::-1], crs), pipes.plane)
    else:
        swapped = is_far(projection.points(xy, crs), pipes.plane) & (turned != NOWHERE)
    return np.where(swapped, turned, straight), swapped


def _how_snapped(count: int, pipes: Pipes) -> str:
    assert pipes.projection is not None
    unit = f" Going by the pipes' lengths, one unit of the drawing is {pipes.projection.scale:.3g} m."
    return f"{count:,} records were put on the nearest pipe within {pipes.snap_metres:g} m.{'' if pipes.crs else unit}"


def _why_none(xy: np.ndarray, pipes: Pipes) -> str:
    x, y = np.median(xy, axis=0)
    west, south, east, north = shapely.total_bounds(pipes.shapes)
    return (
        f"No break lies within {pipes.snap_metres:g} m of a pipe. The breaks are around ({x:.7g}, {y:.7g}), and the "
        f"network spans {west:.7g} to {east:.7g} and {south:.7g} to {north:.7g}. If their coordinate systems differ, "
        "give the network's with `network_options.crs` and the log's with `crs`. "
        "Or raise `network_options.snap_metres`."
    )
