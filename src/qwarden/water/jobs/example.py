"""A generated town of the paper's size, to try the tool without a download. Nothing in it is real."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from qwarden.common.outputs import write_text
from qwarden.errors import InputError
from qwarden.water.jobs.mains_example import generated_mains

ZONES, LEAKS, YEARS = 119, 1_816, 5
_FIRST_DAY = np.datetime64("2020-01-01T00:00")
_TREES = "Alder Ash Beech Birch Cedar Elm Fir Hazel Holly Larch Linden Maple Oak Pine Rowan Willow Yew"
_PLACES = "Bank Cross Field Green Hill Park Vale"
_CORNER, _DEGREES = np.array([-30.0, 10.0]), 0.1  # in the open Atlantic, where no one can take it for real


@dataclass(frozen=True)
class Example:
    log: Path
    zones: Path
    marks: Path
    mains: Path
    source: str
    destination: str


def write_example(folder: str | PathLike[str], *, seed: int = 0) -> Example:
    """Write a break log, zones, mains and an operator's marks. A file that holds anything else is never replaced."""
    random = np.random.default_rng(seed)
    shapes = _zones(random)
    centres = shapely.get_coordinates(shapely.centroid(shapes))
    names = [" ".join(name) for name in product(_TREES.split(), _PLACES.split())]

    def nearest(x: float, y: float) -> str:
        return names[np.linalg.norm(centres - (x, y), axis=1).argmin()]

    def points_in(zones: np.ndarray) -> dict[str, np.ndarray]:
        lon, lat = (_CORNER + _DEGREES * np.vstack([_inside(random, shapes[zone], 1) for zone in zones])).round(6).T
        return {"lon": lon, "lat": lat}

    marks = [
        (nearest(0.3, 0.7), "dangerous", "2021-03-08", "Generated: low chlorine"),
        (nearest(0.3, 0.7), "safe", "2021-09-20", "Generated: tests came back clean"),
        (nearest(0.7, 0.3), "safe", "2023-05-15", "Generated: mains relined"),
        (nearest(0.5, 0.5), "dangerous", "2024-12-02", "Generated: suspected contamination"),
    ]
    log, zones, marks_file = (Path(folder) / name for name in ("breaks.csv", "zones.geojson", "marks.csv"))
    example = Example(
        log,
        zones,
        marks_file,
        Path(folder) / "mains.geojson",
        source=nearest(0.1, 0.25),
        destination=nearest(0.9, 0.75),
    )
    texts = {
        example.log: (breaks := generated_log(random, shapely.area(shapes), centres, points_in)),
        example.mains: generated_mains(random, _placed(shapely.union_all(shapes)), breaks),
        example.zones: _geojson(shapes, names),
        example.marks: "zone,mark,date,reason\n" + "".join(",".join(mark) + "\n" for mark in marks),
    }
    write_new(texts)
    return example


def write_new(texts: dict[Path, str]) -> None:
    for path, text in texts.items():
        if path.exists() and path.read_text(encoding="utf-8", errors="replace") != text:
            raise InputError(f"{path} exists and holds something else. Choose another folder.")
    for path, text in texts.items():
        write_text(path, text)


def _zones(random: np.random.Generator) -> np.ndarray:
    """Voronoi cells inside an uneven outline, in the unit square."""
    angle = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    radius = 0.45 + 0.03 * np.sin(3 * angle) + 0.02 * np.cos(5 * angle)
    town = shapely.Polygon(0.5 + radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]))
    sites = shapely.points(_inside(random, town, ZONES))
    for _ in range(3):  # Lloyd's steps even out the slivers
        cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(sites), extend_to=town, ordered=True))
        cells = shapely.intersection(cells, town)
        sites = shapely.centroid(cells)
    return cells


def _inside(random: np.random.Generator, shape: shapely.Geometry, count: int) -> np.ndarray:
    points = random.uniform(shape.bounds[:2], shape.bounds[2:], size=(10 * count + 100, 2))
    return points[shapely.contains_xy(shape.buffer(-1e-4), points)][:count]


def generated_log(
    random: np.random.Generator,
    size: np.ndarray,
    centres: np.ndarray,
    where: Callable[[np.ndarray], dict[str, np.ndarray]],
) -> str:
    """Breaks are commoner in winter, and in two old quarters whose iron mains also feel the cold more.

    The sites' `centres` lie in the unit square. `where` gives the columns that locate breaks at some sites.
    """
    days = np.arange(365 * YEARS + 2)
    winter = np.cos(2 * np.pi * (days - 20) / 365.25)
    age = sum(np.exp(-((centres - quarter) ** 2).sum(axis=1) / 0.02) for quarter in ((0.4, 0.35), (0.68, 0.66)))
    frailty = size * random.gamma(4, size=len(size)) * (1 + 5 * age)
    day, site = _draw(random, frailty, winter, np.asarray(0.2 + 0.8 * age))

    reported = np.sort(_FIRST_DAY + day * 1440 + random.integers(1440, size=LEAKS))
    hours = random.lognormal(2.0, 0.6, LEAKS).round(1)
    repaired = reported + (60 * (hours + random.exponential(72, LEAKS))).astype(int)
    done = repaired <= reported[-1]
    table = pd.DataFrame({"id": [f"GENERATED-{n + 1:04}" for n in range(LEAKS)], "date": reported, **where(site)})
    outcome = {
        "repair_date": repaired,
        "repair_hours": hours,
        "cost": (900 + hours * random.gamma(9, 50, LEAKS)).round(),
    }
    table = table.assign(status=np.where(done, "repaired", "open")).join(pd.DataFrame(outcome)[done])
    return table.to_csv(index=False, lineterminator="\n")


def _draw(
    random: np.random.Generator, frailty: np.ndarray, winter: np.ndarray, sensitivity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Days and sites, at the rate frailty·exp(winter·sensitivity). One day's rates are held at a time."""
    by_day = np.append(0, np.cumsum([frailty @ np.exp(cold * sensitivity) for cold in winter]))
    draws = np.sort(random.random(LEAKS)) * by_day[-1]
    days = by_day.searchsorted(draws) - 1
    sites = [
        np.cumsum(frailty * np.exp(winter[day] * sensitivity))[:-1].searchsorted(draw - by_day[day])
        for day, draw in zip(days, draws, strict=True)
    ]
    return days, np.array(sites)


def _placed(shapes: np.ndarray) -> np.ndarray:
    return shapely.transform(shapes, lambda points: (_CORNER + _DEGREES * points).round(7))


def _geojson(shapes: np.ndarray, names: list[str]) -> str:
    features = [
        {"type": "Feature", "properties": {"name": name, "data": "generated"}, "geometry": shape.__geo_interface__}
        for name, shape in zip(names, _placed(shapes), strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "name": "Generated town", "features": features})
