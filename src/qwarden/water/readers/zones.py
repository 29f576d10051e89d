"""Read zones, and join them by their shared borders or by a table of links."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from qwarden.common.tables import column_key, read_table
from qwarden.errors import InputError
from qwarden.water.model.geometry import WGS84, local_plane, reproject
from qwarden.water.model.graph import Graph, undirected
from qwarden.water.model.names import PlaceNames, name_key, some
from qwarden.water.model.zones import Zones
from qwarden.water.readers.columns import named_column
from qwarden.water.readers.layers import parse_crs, read_layer

MAX_ZONES = 20_000
GAP_METRES = 1.0  # borders drawn this far apart still meet
_LINK_ENDS = (
    ("from", "to"), ("fromzone", "tozone"), ("source", "target"), ("source", "destination"), ("start", "end"),
    ("zonea", "zoneb"), ("zone1", "zone2"), ("a", "b"), ("zone", "neighbour"), ("zone", "neighbor"),
)  # fmt: skip


def read_zones(
    path: Path | None,
    links: Path | None = None,
    *,
    name_field: str | None = None,
    crs: str | None = None,
    layer: str | None = None,
) -> Zones:
    """Zones from a map, a table of links, or both. Links take the place of the map's borders."""
    if path is None:
        if links is None:
            raise InputError(
                "Give a map of the zones with `zones`, a pipe network with `network`, or a table of links with `links`."
            )
        ends = _read_links(links)
        spellings = {name_key(name): name for name in sorted(set(ends.to_numpy().ravel()), reverse=True)}
        names = PlaceNames(sorted(spellings.values()))
        _check_count(len(names), links)
        return Zones(names=names, graph=_link_graph(names, ends, links), size=np.ones(len(names)))

    found = read_layer(path, kind="Polygon", name=layer, option="`zones_layer`")
    _check_count(len(found.shapes), path)
    field = named_column(found.fields, name_field) if name_field else _name_field(found.fields, path)
    names = PlaceNames([name or "Unnamed" for name in found.fields[field]])
    shapes = _polygons(found.shapes, names, path)
    shapes = reproject(shapes, _zones_crs(shapes, found.crs, crs, path), WGS84)
    metric = shapely.make_valid(in_metres(shapes), method="structure")
    graph = _link_graph(names, _read_links(links), links) if links else undirected(len(names), shared_borders(metric))
    zones = Zones(
        names=names,
        graph=graph,
        size=shapely.area(metric),
        shapes=shapes,
        plane=metric,
        name_field=field,
        from_borders=links is None,
    )
    if not names.shared:
        return zones
    warning = f"Zones that share a name are kept apart, and numbered in the order of the file: {some(names.shared)}."
    return replace(zones, warnings=(warning,))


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


def _check_count(count: int, path: Path) -> None:
    if not 0 < count <= MAX_ZONES:
        raise InputError(f"{path.name} has {count:,} zones. It must have from 1 to {MAX_ZONES:,}.")


def _polygons(shapes: np.ndarray, names: PlaceNames, path: Path) -> np.ndarray:
    shapes = shapely.make_valid(shapely.force_2d(shapes), method="structure", keep_collapsed=False)
    if len(flat := np.flatnonzero(~(shapely.area(shapes) > 0))):
        raise InputError(f"Zones must be polygons, and these in {path.name} are not: {some(names.at(flat))}.")
    return shapes


def _zones_crs(shapes: np.ndarray, declared: CRS | None, given: str | None, path: Path) -> CRS:
    crs = parse_crs(given) if given else declared or WGS84
    # GeoJSON claims degrees whatever it holds.
    if crs.is_geographic and (np.abs(shapely.total_bounds(shapes)) > (180, 90, 180, 90)).any():
        raise InputError(f"{path.name} is not in degrees, and does not name its coordinate system. Give `zones_crs`.")
    return crs


def _name_field(fields: pd.DataFrame, path: Path) -> str:
    def merit(field: str) -> tuple[bool, ...]:
        key, cells = column_key(field), fields[field]
        about_zones = any(word in key for word in ("zone", "dma", "ward", "district", "hood", "area", "sector"))
        is_text = cells.str.contains(r"[^\W\d]").mean() > 0.5
        is_name = any(word in key for word in ("name", "nom", "label")) or key in ("zone", "dma", "ward", "district")
        return 2 * cells.nunique() > len(cells), is_name, about_zones and is_text, is_text

    if fields.columns.empty:
        raise InputError(f"The zones in {path.name} have no fields, so they have no names.")
    if "name" in (keys := [column_key(field) for field in fields]):
        return fields.columns[keys.index("name")]
    best = max(fields.columns, key=merit)
    if len(keys) > 1 and not any(merit(best)[1:]):
        raise InputError(f"Which field of {path.name} names the zones? Give `name_field`: {some(fields.columns, 20)}.")
    return best


def _link_columns(header: Sequence[str]) -> list[str]:
    by_key = {column_key(name): name for name in header}
    return next(([by_key[a], by_key[b]] for a, b in _LINK_ENDS if a in by_key and b in by_key), [])


def _read_links(path: Path) -> pd.DataFrame:
    table = read_table(path, is_header=lambda row: bool(_link_columns(row)), needs="the columns 'from' and 'to'")
    ends = table[_link_columns(list(table.columns))]
    if (blank := (ends == "").any(axis="columns")).any():
        raise InputError(f"Row {blank.idxmax()} of {path.name} names only one end of its link.")
    return ends


def _link_graph(names: PlaceNames, ends: pd.DataFrame, path: Path) -> Graph:
    pairs = [[names.find(end, f" (row {row} of {path.name})") for end in link] for row, *link in ends.itertuples()]
    return undirected(len(names), np.array(pairs))
