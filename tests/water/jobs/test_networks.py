import json

import pytest
from pipe_networks import PUBLIC, public
from typer.testing import CliRunner

from qwarden import water
from qwarden.cli import app

wntr = pytest.importorskip("wntr", reason="needs the test extra")


@pytest.mark.parametrize("name", [name for name in PUBLIC if name != "Micropolis"])
def test_public_networks_load_and_plan(name, tmp_path):
    example = water.write_network_example(tmp_path, public(name))
    city = water.read_city(example.log, network=example.network)
    ends = {"sources": [example.source], "destination": example.destination}
    plan = water.plan(city, **ends, hydraulics=name != "Net6", settings=water.Settings(epochs=1))
    assert plan.records.used == 1816 and sum(row.expected for row in plan.forecast) == pytest.approx(30)
    assert name == "Net6" or {step.hydraulics.outcome for step in plan.isolate + plan.held_back} <= {"loss", "no loss"}
    model = wntr.network.WaterNetworkModel(str(example.network))
    for start, name, end in zip(plan.route, plan.route_links, plan.route[1:], strict=False):
        link = model.get_link(name.removeprefix("link:"))
        forwards = (link.start_node_name, link.end_node_name) == (start, end)
        assert link.initial_status.name != "Closed" and {link.start_node_name, link.end_node_name} == {start, end}
        assert forwards or not (link.link_type == "Pump" or getattr(link, "check_valve", False))


def test_the_forecast_allows_for_length(small):
    expected = {row.zone: row.expected for row in water.plan(small(), destination="C").forecast}
    # Four times as long, less a little for having more length that has not broken.
    assert 2.8 < expected["link:dc"] / expected["link:ad"] < 4


def test_every_command_takes_a_network(tmp_path):
    def run(*arguments):
        return json.loads(CliRunner().invoke(app, ["water", *map(str, arguments), "--json"]).stdout)

    example = run("example", tmp_path, "--network", public("Net3"))
    files = (example["log"], "--network", example["network"], "--valves", example["valves"], "--link-column", "pipe")
    ends = ("--destination", example["destination"])
    assert run("plan", *files, *ends, "--dangerous", "link:189")["isolate"][0]["hydraulics"]["outcome"] == "loss"
    scores = run("backtest", *files, *ends)["models"]
    assert scores["default"]["bits"] > scores["length"]["bits"]
    assert run("audit", *files, *ends)["divert"]["attack"]["reports"] >= 1
