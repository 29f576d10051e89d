"""Read zones, and join them by their shared borders or by a table of links."""

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from qwarden.common.tables import TableSource, column_key, source_name
from qwarden.errors import InputError
from qwarden.water.model.geometry import WGS84, local_plane, reproject
from qwarden.water.model.graph import undirected
from qwarden.water.model.names import PlaceNames, some
from qwarden.water.model.zones import Zones
from qwarden.water.readers.columns import named_column
from qwarden.water.readers.layers import parse_crs, read_layer
from qwarden.water.readers.links import read_links

MAX_ZONES = 20_000
GAP_METRES = 1.0  # borders drawn this far apart still meet


def read_zones(
    source: TableSource | None,
    links: TableSource | None = None,
    *,
    name_field: str | None = None,
    crs: str | None = None,
    layer: str | None = None,
    encoding: str | None = None,
) -> Zones:
    """Zones from a map, a table of links, or both. Links take the place of the map's borders."""
    joined = None if links is None else read_links(links, encoding)
    ignored, notes = (joined.ignored_columns, joined.notes) if joined else ((), ())
    if source is None:
        if joined is None:
            raise InputError(
                "Give a map of the zones with `zones`, a pipe network with `network`, or a table of links with `links`."
            )
        names = joined.names()
        _check_count(len(names), joined.file)
        graph = joined.graph(names)
        return Zones(names=names, graph=graph, size=np.ones(len(names)), warnings=notes, ignored_columns=ignored)

    file = source_name(source)
    found = read_layer(source, kind="Polygon", name=layer, option="`zones_layer`", encoding=encoding)
    _check_count(len(found.shapes), file)
    field = named_column(found.fields, name_field) if name_field else _name_field(found.fields, file)
    names = PlaceNames([name or "Unnamed" for name in found.fields[field]])
    shapes = _polygons(found.shapes, names, file)
    shapes = reproject(shapes, _zones_crs(shapes, found.crs, crs, file), WGS84)
    metric = shapely.make_valid(in_metres(shapes), method="structure")
    shared = f"Zones that share a name are kept apart, and numbered in the order of the file: {some(names.shared)}."
    return Zones(
        names=names,
        graph=joined.graph(names) if joined else undirected(len(names), shared_borders(metric)),
        size=shapely.area(metric),
        shapes=shapes,
        plane=metric,
        name_field=field,
        from_borders=joined is None,
        warnings=(*found.fields.attrs["notes"], *notes, *([shared] if names.shared else [])),
        ignored_columns=ignored,
    )


def shared_borders(shapes: np.ndarray) -> np.ndarray:
    """The pairs of polygons, in metres, that meet along a line. A corner is no border."""
    gap = min(GAP_METRES, np.sqrt(np.median(shapely.area(shapes))) / 200)
    grown = shapely.buffer(shapes, gap, quad_segs=1)
    one, other = shapely.STRtree(shapes).query(grown, predicate="intersects")
    one, other = one[one < other], other[one < other]
    # Grown zones overlap in a strip two gaps wide along a border, but only in a speck at a corner.
    length = shapely.area(shapely.intersection(grown[one], grown[other])) / (2 * gap)
    return np.column_stack([one, other])[length > 5 * gap]


def in_metres(shapes: np.ndarray) -> np.ndarray:
    """Shapes in longitude and latitude, on an equal-area plane that is centred on them."""
    return reproject(shapes, WGS84, local_plane(shapes))


def _check_count(count: int, file: str) -> None:
    if not 0 < count <= MAX_ZONES:
        raise InputError(f"{file} has {count:,} zones. It must have from 1 to {MAX_ZONES:,}.")


def _polygons(shapes: np.ndarray, names: PlaceNames, file: str) -> np.ndarray:
    shapes = shapely.make_valid(shapely.force_2d(shapes), method="structure", keep_collapsed=False)
    if len(flat := np.flatnonzero(~(shapely.area(shapes) > 0))):
        raise InputError(f"Zones must be polygons, and these in {file} are not: {some(names.at(flat))}.")
    return shapes


def _zones_crs(shapes: np.ndarray, declared: CRS | None, given: str | None, file: str) -> CRS:
    crs = parse_crs(given) if given else declared or WGS84
    # GeoJSON claims degrees whatever it holds.
    if crs.is_geographic and (np.abs(shapely.total_bounds(shapes)) > (180, 90, 180, 90)).any():
        raise InputError(f"{file} is not in degrees, and does not name its coordinate system. Give `zones_crs`.")
    return crs


def _name_field(fields: pd.DataFrame, file: str) -> str:
    def merit(field: str) -> tuple[bool, ...]:
        key, cells = column_key(field), fields[field]
        about_zones = any(word in key for word in ("zone", "dma", "ward", "district", "hood", "area", "sector"))
        is_text = cells.str.contains(r"[^\W\d]").mean() > 0.5
        is_name = any(word in key for word in ("name", "nom", "label")) or key in ("zone", "dma", "ward", "district")
        return 2 * cells.nunique() > len(cells), is_name, about_zones and is_text, is_text

    if fields.columns.empty:
        raise InputError(f"The zones in {file} have no fields, so they have no names.")
    if "name" in (keys := [column_key(field) for field in fields]):
        return fields.columns[keys.index("name")]
    best = max(fields.columns, key=merit)
    if len(keys) > 1 and not any(merit(best)[1:]):
        raise InputError(f"Which field of {file} names the zones? Give `name_field`: {some(fields.columns, 20)}.")
    return best
