import json
from pathlib import Path

import pytest

pytest.importorskip("geopandas", reason="needs the water extra")

import pandas as pd
import shapely
from pipe_networks import OLD_BREAK, SMALL

from qwarden import water

REAL_DATA = Path(__file__).parents[3] / "shared" / "water"


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    return water.write_example(tmp_path_factory.mktemp("town"))


@pytest.fixture(scope="session")
def town_city(town):
    return water.read_city(town.log, town.zones)


@pytest.fixture(scope="session")
def real():
    if not REAL_DATA.is_dir():
        pytest.skip("the real break logs are not in ../shared/water")
    return REAL_DATA


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return tmp_path / name

    return write


@pytest.fixture
def grid(write):
    """Square zones of 0.01°, three to a row, with the first one's corner at 10° east, 50° north.

    D E F
    A B C
    """

    def grid(names="ABCDEF"):
        corners = [(10 + 0.01 * (n % 3), 50 + 0.01 * (n // 3)) for n in range(len(names))]
        squares = [shapely.box(x, y, x + 0.01, y + 0.01).__geo_interface__ for x, y in corners]
        features = [
            {"type": "Feature", "properties": {"name": name}, "geometry": square}
            for name, square in zip(names, squares, strict=True)
        ]
        return write("zones.geojson", json.dumps({"type": "FeatureCollection", "features": features}))

    return grid


@pytest.fixture
def city_of(write, grid):
    return lambda log, **options: water.read_city(write("log.csv", log), grid(), **options)


@pytest.fixture
def small(write):
    def small(log=OLD_BREAK, inp=SMALL, valves=None, **options):
        files = {"network": write("small.inp", inp, "cp1252"), "valves": valves and write("valves.csv", valves)}
        return water.read_city(write("log.csv", log), **files, network_options=water.NetworkOptions(**options))

    return small


@pytest.fixture
def diamond(write):
    """Works reaches Clinic by North or by South. South has most of the breaks, one every 29 days up to 2024-12-25."""
    links = write("links.csv", "from,to\nWorks,North\nNorth,Clinic\nWorks,South\nSouth,Clinic\n")

    def diamond(*more_rows, options=None, **columns):
        days = pd.date_range("2021-01-05", periods=51, freq="29D").strftime("%Y-%m-%d")
        table = pd.DataFrame({"date": days, "zone": ["North" if n % 10 == 7 else "South" for n in range(51)]} | columns)
        log = write("log.csv", table.to_csv(index=False) + "".join(f"{row}\n" for row in more_rows))
        return water.read_city(log, links=links, **(options or {}))

    return diamond
