import json
import subprocess
import sys

import pandas as pd
from typer.testing import CliRunner

from qwarden.cli import app

LOG = "date,zone\n2020-01-01,B\n2020-01-20,E\n2020-01-30,E\n"


def run(*arguments):
    return CliRunner().invoke(app, ["water", *map(str, arguments)])


def test_the_example_from_file_to_report(tmp_path):
    town = json.loads(run("example", tmp_path, "--json").stdout)
    files = (town["log"], "--zones", town["zones"], "--source", town["source"], "--destination", town["destination"])
    plan = json.loads(run("plan", *files, "--marks", town["marks"], "--out", tmp_path / "plan", "--json").stdout)
    assert (plan["records"]["used"], len(plan["forecast"])) == (1816, 119)
    assert plan["isolate"][0]["zone"] == plan["dangerous"][0] and plan["dangerous"][0] not in plan["route"]
    assert plan == json.loads((tmp_path / "plan" / "plan.json").read_text("utf-8"))
    assert "drawn at random" in run("plan", *files, "--random-operator", "--operator", "pruning").stdout

    assert "fewest_hops" in run("backtest", *files, "--forecasts", tmp_path / "forecasts.csv").stdout
    totals = pd.read_csv(tmp_path / "forecasts.csv").groupby("window").expected.sum()
    assert totals.round(6).to_dict() == dict.fromkeys(range(60), 30)


def test_links_alone_give_a_report_without_maps(write, tmp_path):
    files = (write("log.csv", LOG), "--links", write("links.csv", "from,to\nA,B\nC,E\n"), "--out", tmp_path / "out")
    assert "No chain of borders or links" in run("plan", *files, "--source", "A", "--destination", "E").stdout
    assert (tmp_path / "out" / "report.html").read_text("utf-8").count("<img") == 3


def test_bad_input_exits_with_2_and_loses_nothing(town, write, tmp_path):
    mistyped = run("plan", town.log, "--zones", town.zones, "--source", "Oak Hil", "--destination", "Elm Park")
    assert mistyped.exit_code == 2 and "Did you mean 'Oak Hill'" in mistyped.stderr
    log = write("breaks.csv", town.log.read_text() + "\n")
    assert run("example", tmp_path).exit_code == 2
    assert run("backtest", log, "--zones", town.zones, "--forecasts", log).exit_code == 2
    assert log.read_text() == town.log.read_text() + "\n"


def test_a_missing_extra_prints_the_install_line(tmp_path):
    script = "import sys; sys.modules['geopandas'] = None; from qwarden.cli import app; app()"
    result = subprocess.run(
        [sys.executable, "-c", script, "water", "example", tmp_path], capture_output=True, text=True
    )
    assert result.returncode == 2 and 'pip install ".[water]"' in result.stderr
