import json
import shutil
import subprocess
import sys
from contextlib import closing
from itertools import takewhile

import pytest

pytest.importorskip("geopandas", reason="needs the water extra")
pytest.importorskip("fastapi", reason="needs the water extra")

import shapely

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
def desk(files, tmp_path):
    journal = water.Journal(tmp_path / "console.sqlite")
    with closing(water.Desk(water.read_city(*files), journal, settings=water.Settings(window=1))) as desk:
        yield desk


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


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver, closing(driver.chromium.launch(executable_path=chromium)) as browser:
        yield browser
