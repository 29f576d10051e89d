"""Find the pipe of each row of a log: the one it names, or else the nearest to its point."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from qwarden.errors import InputError
from qwarden.water.model.names import some
from qwarden.water.model.network import LINK, Network
from qwarden.water.readers.columns import Columns, find_columns
from qwarden.water.readers.layers import WGS84, Layer
from qwarden.water.readers.points_in_zones import NOWHERE, SWAPPED
from qwarden.water.readers.row_places import Placing, find_points, match_names, unknown_names


def snap_rows(table: pd.DataFrame, given: Columns, layer: Layer | None, crs: str | None, network: Network) -> Placing:
    if given.zone:
        raise InputError("A network has no zones. Name the column of pipe IDs with --link-column.")
    columns = replace(find_columns(table, given), zone=None)
    if (given.x or given.point) and not given.link:
        columns = replace(columns, link=None)
    place, notes = np.full(len(table), NOWHERE), []
    if columns.link:
        cells = table[columns.link].str.removeprefix(LINK)
        place = match_names(cells, network.pipe_ids)
        notes = unknown_names(cells[place == NOWHERE], network.pipe_ids)

    xy, with_points, system = find_points(table, given, columns, layer, crs)
    loose = (place == NOWHERE) & ~np.isnan(xy[:, 0]) & (network.plane is not None)
    if loose.any():
        place[loose], swapped = _snap(xy[loose], system, network)
        notes += [SWAPPED] if swapped else []
        if (place == NOWHERE).all():
            raise InputError(_why_none(xy[loose], network))
        if snapped := np.count_nonzero(place[loose] != NOWHERE):
            notes.append(_how_snapped(int(snapped), network))
    if (place == NOWHERE).all():
        remedy = "--link-column" if network.plane is None else "--link-column, or --x-column and --y-column"
        raise InputError(f"{''.join(notes[:1]) or 'No break names a pipe.'} Give {remedy}: {some(table.columns, 30)}.")
    return Placing(
        place, xy, with_points if loose.any() else replace(columns, x=None, y=None, point=None), tuple(notes)
    )


def _snap(xy: np.ndarray, crs: CRS | None, network: Network) -> tuple[np.ndarray, bool]:
    """Each point's pipe or NOWHERE, and whether x and y had to change places."""
    assert network.plane is not None and network.projection is not None
    if crs is None and np.median(np.abs(xy).max(axis=1)) <= 180:
        crs = WGS84
    pipes, projection = shapely.STRtree(network.plane[: network.sites]), network.projection

    def nearest(xy: np.ndarray) -> np.ndarray:
        metres = projection.points(xy, crs)
        points = np.where(np.isfinite(metres).all(axis=1), shapely.points(metres), None)
        point, pipe = pipes.query_nearest(points, max_distance=network.snap_metres)
        # Of pipes that are equally near, as at a junction, the last in the file is taken.
        found = np.full(len(xy), NOWHERE)
        np.maximum.at(found, point, pipe)
        return found

    straight = nearest(xy)
    if (straight != NOWHERE).mean() < 0.5:
        turned = nearest(xy[:, ::-1])
        if (turned != NOWHERE).mean() > max(0.5, 3 * (straight != NOWHERE).mean()):
            return turned, True
    return straight, False


def _how_snapped(count: int, network: Network) -> str:
    assert network.projection is not None
    unit = f" Going by the pipes' lengths, one unit of the drawing is {network.projection.scale:.3g} m."
    return (
        f"{count:,} records were put on the nearest pipe within {network.snap_metres:g} m.{'' if network.crs else unit}"
    )


def _why_none(xy: np.ndarray, network: Network) -> str:
    x, y = np.median(xy, axis=0)
    west, south, east, north = shapely.total_bounds(network.shapes)
    return (
        f"No break lies within {network.snap_metres:g} m of a pipe. The breaks are around ({x:.7g}, {y:.7g}), and the "
        f"network spans {west:.7g} to {east:.7g} and {south:.7g} to {north:.7g}. If their coordinate systems differ, "
        "give the network's with --network-crs and the log's with --crs. Or raise --snap."
    )
