import json
import math

import pandas as pd
import pytest
from pipe_networks import TRIANGLE
from typer.testing import CliRunner

from qwarden import water
from qwarden.cli import app
from qwarden.errors import InputError


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return water.write_network_example(tmp_path_factory.mktemp("generated"))


def test_segments_and_valves_worked_on_paper(write):
    valves = write("valves.csv", "valve,link,node\nV1,P2,A\nV2,P2,B\nV3,P4,C\nV4,P3,A\n")
    result = water.critical(water.read_network(write("net.inp", TRIANGLE), valves), customers=["B"])
    day = {"link:P1": 1728, "link:P2": 0, "link:P3": 864, "link:P4": 864}
    assert result.pipe_loss_m3 == pytest.approx(day, rel=1e-3)
    assert [(each.rank, each.name) for each in result.segments[::3]] == [(1, "link:P1"), (4, "link:P2")]
    added = {"V1": 1728, "V2": 864, "V3": 864, "V4": 864}
    assert {each.valve: each.added_m3 for each in result.valves} == pytest.approx(added, rel=1e-3)
    assert (result.valves[0].valve, result.valves[0].burst) == ("V1", "link:P2")
    assert (result.customers[0].cut_off_by, result.customers[0].yearly_chance) == (("link:P1", "link:P4"), None)


def test_every_outage_is_what_isolate_says_on_any_count_of_threads(example):
    network, stages = water.read_network(example.network, example.valves), []
    result = water.critical(network, customers="Hospital", threads=3, progress=lambda *stage: stages.append(stage))
    assert result == water.critical(network, customers="Hospital", threads=1)
    assert stages[0][1] == 0 and stages[-1][1] == 1
    (risk,) = result.customers
    for pipe, lost in list(result.pipe_loss_m3.items())[::-2]:
        shutdown = water.isolate(network, [pipe])
        state = {each.node: each.state for each in shutdown.customers}.get("Hospital")
        assert lost == shutdown.hydraulics.day_lost_m3
        assert (pipe in risk.cut_off_by, pipe in risk.short_by) == (
            state not in (None, "low pressure"),
            state == "low pressure",
        )
    for failure in result.valves[:10]:
        assert (
            failure.day_lost_m3 == water.isolate(network, [failure.burst], stuck=[failure.valve]).hydraulics.day_lost_m3
        )


def test_a_log_gives_the_yearly_chance(write):
    log = "date,pipe\n" + "".join(f"{year}-01-01,P1\n" for year in range(2000, 2021))
    city = water.read_city(write("log.csv", log), network=write("net.inp", TRIANGLE))
    (risk,) = water.critical(city, customers=["C"]).customers
    forecast = {row.zone: row.next_year.expected for row in water.plan(city, destination="C").forecast}
    assert risk.cut_off_by == ("link:P1",) and 0.7 < risk.yearly_breaks < 1.3
    assert risk.yearly_chance == pytest.approx(1 - math.exp(-forecast["link:P1"]))
    with pytest.raises(InputError, match="no demand"):
        water.critical(city, customers=["A"])


def test_the_command_writes_its_report(example, tmp_path):
    words = [example.log, "--network", example.network, "--customer", "Hospital", "--out", tmp_path / "out", "--json"]
    result = json.loads(CliRunner().invoke(app, ["water", "critical", *map(str, words)]).stdout)
    assert "link:Spur-2" in result["customers"][0]["cut_off_by"] and result["customers"][0]["yearly_chance"] > 0
    table = pd.read_csv(tmp_path / "out" / "segments.csv")
    assert table.day_lost_m3.round(2).is_monotonic_decreasing and table.caveat.notna().all()
    assert "No valves are known" in (tmp_path / "out" / "report.html").read_text("utf-8")
