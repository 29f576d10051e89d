import json
import subprocess
import sys
from contextlib import ExitStack, closing
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

import pytest

pytest.importorskip("geopandas", reason="needs the water extra")
pytest.importorskip("fastapi", reason="needs the water extra")

import shapely
from browsers import browser  # noqa: F401

from qwarden import water

# D E F
# A B C, where E is called something that a page must not run.
SCRIPT = "<script>document.title='run'</script><img src=x onerror=alert(1)>"


@pytest.fixture
def files(tmp_path):
    squares = [shapely.box(x, y, x + 0.01, y + 0.01) for y in (50, 50.01) for x in (10, 10.01, 10.02)]
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": square.__geo_interface__}
        for name, square in zip([*"ABCD", SCRIPT, "F"], squares, strict=True)
    ]
    (tmp_path / "zones.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    (tmp_path / "log.csv").write_text("date,zone,status\n2020-01-01,D,repaired\n2020-02-01,F,open\n")
    return tmp_path / "log.csv", tmp_path / "zones.geojson"


@pytest.fixture
def desk(files, desk_for):
    return desk_for(water.read_city(*files), settings=water.Settings(window=1))


@pytest.fixture
def serve():
    """Starts `qwarden water serve`, and gives its process and its address."""
    servers = []

    def serve(*arguments, port=0):
        command = [sys.executable, "-m", "qwarden", "water", "serve", *map(str, arguments), f"--port={port}", "--json"]
        servers.append(server := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        printed = "".join(takewhile(lambda line: line != "}\n", server.stdout))
        return server, json.loads(printed + "}")["url"]

    yield serve
    for server in servers:
        server.kill()
        server.communicate()


@pytest.fixture(scope="session")
def net3(tmp_path_factory):
    """EPANET's example, with generated breaks and valves. Its hydraulics are remembered from test to test."""
    network = Path(find_spec("wntr").origin).parent / "library" / "networks" / "Net3.inp"
    example = water.write_network_example(tmp_path_factory.mktemp("net3"), network)
    return water.read_city(example.log, network=network, valves=example.valves)


@pytest.fixture
def desk_for(tmp_path):
    """Opens a desk on this test's log."""
    with ExitStack() as stack:
        yield lambda city, **options: stack.enter_context(
            closing(water.Desk(city, water.Journal(tmp_path / "console.sqlite"), **options))
        )
