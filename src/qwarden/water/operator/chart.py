"""A city's places as plain lists, for a screen to draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from qwarden.water.model.city import City
from qwarden.water.model.geometry import middles
from qwarden.water.model.network import Network
from qwarden.water.model.valves import Valve, Valves
from qwarden.water.readers.reports import VALVE, valves_of

_DETAIL = 1 / 20_000  # of the map's width
_VALVE_INSET = 0.2  # of its link's length or a typical one, so that the valves around one node can be told apart


@dataclass(frozen=True)
class ChartValve:
    place: str  # as valve:NAME
    link: str
    node: str | None
    location: str
    point: list[float] | None


@dataclass(frozen=True, kw_only=True)
class CityChart:
    """Each list has one entry per place, the sites first. Coordinates are in metres, with north up."""

    format: int = 1
    title: str
    site: str
    sites: int
    names: list[str]
    kinds: list[str]
    paths: list[list[list[float]]]  # a zone's rings or a link's one line, each as x, y, x, y, …
    middles: list[list[float] | None]  # None for a place that is on no map
    valves: list[ChartValve]
    has_network: bool  # so that a link can be isolated
    has_risk: bool


def chart(city: City) -> CityChart:
    layout, count = city.layout, len(city.layout.names)
    shapes = np.full(count, None) if layout.plane is None else _from_the_corner(layout.plane)
    return CityChart(
        title=city.files[:2][-1].name if city.files else city.log_name,
        site=layout.site,
        sites=layout.sites,
        names=list(layout.names),
        kinds=layout.place_kinds(),
        paths=_paths(shapes),
        middles=_points(middles(shapes)),
        valves=_valves(valves, layout.names, shapes) if (valves := valves_of(layout)) else [],
        has_network=isinstance(layout, Network),
        has_risk=layout.has_lengths,
    )


def _valves(valves: Valves, names: Sequence[str], shapes: np.ndarray) -> list[ChartValve]:
    length = np.nan_to_num(shapely.length(shapes[: len(valves.ends)]))
    inset = _VALVE_INSET * np.minimum(length, np.median(length))

    def along(valve: Valve) -> float:
        if valve.node is None:
            return length[valve.link] / 2
        return inset[valve.link] if valve.node == valves.ends[valve.link, 0] else length[valve.link] - inset[valve.link]

    lines = shapes[[valve.link for valve in valves.each]]
    points = shapely.line_interpolate_point(lines, list(map(along, valves.each)))
    return [
        ChartValve(VALVE + name, names[link], None if node is None else names[node], location, point)
        for name, (_, link, node, location), point in zip(
            valves.names, valves.each, _points(shapely.bounds(points)[:, :2]), strict=True
        )
    ]


def _points(points: np.ndarray) -> list[list[float] | None]:
    return [None if np.isnan(x) else [x, y] for x, y in points.round(1).tolist()]


def _from_the_corner(shapes: np.ndarray) -> np.ndarray:
    low, high = shapely.total_bounds(shapes).reshape(2, 2)
    return shapely.simplify(shapely.transform(shapes, lambda points: points - low), (high - low).max() * _DETAIL)


def _paths(shapes: np.ndarray) -> list[list[list[float]]]:
    outlines = np.where(shapely.get_dimensions(shapes) == 2, shapely.boundary(shapes), shapes)
    outlines[shapely.get_dimensions(outlines) != 1] = None
    lines, owners = shapely.get_parts(outlines, return_index=True)
    numbers = shapely.get_coordinates(lines).round(1).ravel().tolist()
    stops = (2 * shapely.get_num_coordinates(lines).cumsum()).tolist()
    paths: list[list[list[float]]] = [[] for _ in shapes]
    for owner, start, stop in zip(owners.tolist(), [0, *stops], stops, strict=False):
        paths[owner].append(numbers[start:stop])
    return paths
