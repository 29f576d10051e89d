import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyproj import Transformer
from typer.testing import CliRunner

from qwarden import water
from qwarden.cli import app
from qwarden.errors import InputError
from qwarden.report.water.plan import write_plan
from qwarden.water.hydraulics import epanet
from qwarden.water.operator.chart import chart
from qwarden.water.readers.epanet_file import read_network

wntr = pytest.importorskip("wntr", reason="needs the water extra")

#  R ─pump→ A ─ab, ab2─ B ─bc─ C ─cé─ É        ad is a check valve towards D, and bd starts closed.
#           └──ad→ D ───dc─────┘
SMALL = """[TITLE]
Réseau d'essai
[JUNCTIONS]
A 0 0
B 0 1
C 0 1
D 0 1
É 0 1
[RESERVOIRS]
R 10
[PIPES]
ab A B 100 200 100 0 Open
ab2 A B 150 200 100 0 Open
bc B C 100 200 100 0 Open
ad A D 100 200 100 0 CV
dc D C 400 200 100 0 Open
bd B D 10 200 100 0 Closed
cé C É 100 200 100 0 Open
[PUMPS]
pump R A HEAD lift
[CURVES]
lift 10 30
[RULES]
RULE 1
IF SYSTEM TIME >= 2
THEN PIPE bd STATUS IS OPEN
AND PIPE ab2 STATUS IS OPEN
[OPTIONS]
UNITS LPS
[COORDINATES]
R 499900 5540000
A 500000 5540000
B 500100 5540000
C 500200 5540000
D 500000 5539900
É 500300 5540000
[END]
"""
OLD_BREAK = "date,pipe,status\n2020-01-01,cé,repaired\n"
PUBLIC = {
    **{name: ("wntr", f"library/networks/{name}.inp") for name in ("Net3", "Net6", "ky4", "ky10")},
    "L-TOWN": ("epyt", "networks/L-TOWN.inp"),
    "Richmond": ("epyt", "networks/exeter-benchmarks/Richmond_standard.inp"),
}


def public(name):
    package, file = PUBLIC[name]
    if (spec := find_spec(package)) is None:
        pytest.skip(f"{name} comes with the package {package}, which is not installed")
    return Path(spec.origin).parent / file


@pytest.fixture
def small(write):
    def small(log=OLD_BREAK, inp=SMALL, valves=None, **options):
        files = {"network": write("small.inp", inp, "cp1252"), "valves": valves and write("valves.csv", valves)}
        return water.read_city(write("log.csv", log), **files, network_options=water.NetworkOptions(**options))

    return small


def checked(network, *links):
    return network.hydraulics.check(np.isin(network.names[: len(network.ends)], [f"link:{link}" for link in links]))


def run_directly(file, closed, folder):
    model = wntr.network.WaterNetworkModel(str(file))
    model.options.time.duration = 24 * 3600
    model.options.hydraulic.demand_model, model.options.hydraulic.required_pressure = "PDD", 14.0
    model.options.hydraulic.trials = 500
    for name in closed:
        model.get_link(name).initial_status = wntr.network.LinkStatus.Closed
    for name, control in list(model.controls()):
        if any(action.target()[0].name in closed for action in control.actions()):
            model.remove_control(name)
    results = wntr.sim.EpanetSimulator(model).run_sim(str(folder / "direct"), convergence_error=True)
    assert not results.link["flowrate"][closed].to_numpy().any()
    demand, pressure = (results.node[key][model.junction_name_list] for key in ("demand", "pressure"))
    return demand, pressure, results.node["pressure"][model.tank_name_list].iloc[-1]


@pytest.mark.parametrize(
    ("name", "pipe"), [("Net3", "189"), ("Net3", "330"), ("Net3", "60"), ("ky4", "P-536"), ("L-TOWN", "p227")]
)
def test_hydraulics_agree_with_a_direct_run(name, pipe, tmp_path):
    (wanted, usual, usual_levels), (met, pressure, levels) = (
        run_directly(public(name), closed, tmp_path) for closed in ([], [pipe])
    )
    check = checked(read_network(public(name)), pipe)
    low = pressure.min()[(pressure.min() < 14) & (usual.min() >= 14)]
    assert check.demand_lost == pytest.approx((1 - met.sum(axis=1) / wanted.sum(axis=1)).max(), abs=1e-5)
    assert check.low_pressure == pytest.approx(low.to_dict(), abs=1e-3)
    drops = (usual_levels - levels)[usual_levels - levels > 1]
    assert check.tanks_drawn_down == pytest.approx(drops.to_dict(), abs=1e-3)
    if pipe == "189":
        assert check.outcome == "loss" and check.day_lost == pytest.approx(0.036, abs=0.002)


@pytest.mark.parametrize("name", PUBLIC)
def test_public_networks_load_and_plan(name, tmp_path):
    example = water.write_network_example(tmp_path, public(name))
    city = water.read_city(example.log, network=example.network)
    ends = {"sources": [example.source], "destination": example.destination}
    plan = water.plan(city, **ends, hydraulics=name != "Net6", settings=water.Settings(epochs=1))
    assert plan.records.used == 1816 and sum(row.expected for row in plan.forecast) == pytest.approx(30)
    assert name == "Net6" or plan.hydraulics.outcome != "unknown"
    model = wntr.network.WaterNetworkModel(str(example.network))
    for start, name, end in zip(plan.route, plan.route_links, plan.route[1:], strict=False):
        link = model.get_link(name.removeprefix("link:"))
        forwards = (link.start_node_name, link.end_node_name) == (start, end)
        assert link.initial_status.name != "Closed" and {link.start_node_name, link.end_node_name} == {start, end}
        assert forwards or not (link.link_type == "Pump" or getattr(link, "check_valve", False))


def test_the_route_keeps_to_what_the_links_allow(small):
    def plan(source, destination, *dangerous, safe=(), **options):
        ends = {"sources": source, "destination": destination}
        return water.plan(small(**options), **ends, dangerous=dangerous, safe=safe, hydraulics=False)

    assert (plan((), "C").route, plan((), "C").route_links) == (tuple("RABC"), ("link:pump", "link:ab", "link:bc"))
    assert plan("R", "C", "link:ab").route_links[1] == plan("R", "C", safe=["link:ab2"]).route_links[1] == "link:ab2"
    assert plan("R", "C", "B").route == tuple("RADC")
    assert plan("D", "A").route == tuple("DCBA")
    assert plan("D", "A", trust_controls=True).route == tuple("DBA")
    assert "directions" in plan("A", "R").no_route
    assert plan("R", "É", "link:cé").blocked_by == ("link:cé",)
    assert "link:bd" in plan("D", "B", inp=SMALL.replace("100 0 Open\nbd", "100 0 Closed\nbd")).no_route
    with pytest.raises(InputError, match="Did you mean 'link:ab'"):
        plan("R", "C", "ab")


def test_closures_worked_on_paper(small, tmp_path, monkeypatch):
    network = small().layout
    (folder := tmp_path / "empty").mkdir()
    monkeypatch.chdir(folder)
    assert checked(network, "cé").demand_lost == pytest.approx(1 / 4, abs=1e-3)
    assert checked(network, "cé").day_lost_m3 == pytest.approx(86.4, rel=1e-2)
    assert checked(network, "pump").demand_lost == pytest.approx(1, abs=1e-3)
    assert checked(network, "ab").outcome == "no loss"
    # A check valve takes no status, and the rule would open bd again.
    assert list(checked(network, "ad", "dc", "bd").low_pressure) == ["D"]
    assert not list(folder.iterdir())


def test_a_run_that_does_not_converge_is_unknown(small, monkeypatch):
    monkeypatch.setattr(epanet, "_TRIALS", 1)
    city = small(inp=SMALL.replace("UNITS LPS", "UNITS LPS\nTRIALS 1\nUNBALANCED CONTINUE"))
    check = water.plan(city, destination="C", dangerous=["link:ab"]).isolate[0].hydraulics
    assert (check.outcome, check.demand_lost, check.low_pressure) == ("unknown", None, None)
    assert "did not converge" in check.why_unknown


def test_valves_make_the_segment_the_unit(small, tmp_path):
    city = small(valves="Valve;Pipe;Node\nV1;bc;B\nV2;dc;C\nV3;ab;A\n")
    plan = water.plan(city, destination="D", dangerous=["link:bc"])
    (step,) = plan.isolate
    assert (step.valves, step.cuts_off) == (("V1", "V2"), ("C", "É"))
    assert step.hydraulics.demand_lost == pytest.approx(1 / 2, abs=1e-3)
    assert water.plan(city, destination="É", dangerous=["link:bc"]).blocked_by == ("link:bc",)
    assert "V1, V2" in write_plan(plan, tmp_path / "out").read_text("utf-8")
    assert pd.read_csv(tmp_path / "out" / "isolate.csv").valves.tolist() == ["V1; V2"]


def test_a_closure_for_a_leak_is_held_back_if_it_harms_others(small):
    log = "date,pipe,status\n2020-01-01,cé,open\n2020-01-01,bc,open\n"
    assert [held.why for held in water.plan(small(log), destination="A").held_back] == ["closing it would cut off É"]
    narrow = water.plan(small(log, SMALL.replace("400 200", "400 25")), destination="A")
    assert not narrow.isolate and "leave É, C under the minimum pressure" in narrow.held_back[0].why


def test_records_name_a_pipe_or_are_snapped(small):
    city = small(
        "date,pipe id,x,y\n2020-01-01,BC,,\n2020-01-02,,500250,5540030\n2020-01-03,,500250,5540060\n2020-01-04,zz,,\n"
    )
    assert city.layout.names.at(city.breaks.place) == ("link:bc", "link:cé")
    assert city.records.dropped_rows == {"not near a pipe": (4,), "unknown pipe": (5,)}

    lon, lat = Transformer.from_crs(32632, 4326, always_xy=True).transform(500150, 5540010)
    in_degrees = f"date,lon,lat\n2020-01-01,{lon},{lat}\n"
    assert small(in_degrees, crs="EPSG:32632").breaks.place.tolist() == [2]
    with pytest.raises(InputError, match="--network-crs"):
        small(in_degrees)


@pytest.mark.parametrize(
    ("inp", "pictures"), [(SMALL.partition("[COORD")[0], 3), (SMALL.replace("É 500300 5540000", ""), 5)]
)
def test_missing_coordinates_cost_only_the_map(small, tmp_path, inp, pictures):
    city = small(inp=inp)
    page = write_plan(water.plan(city, destination="É", dangerous=["link:ab"]), tmp_path / "out")
    assert page.read_text("utf-8").count("<img") == pictures
    assert chart(city).middles[-2] is None


def test_options_that_only_wntr_refuses_do_no_harm(small):
    side = "[LEAKAGE]\n;Pipe Area\n\n[TIMES]\nStatistic Average\n[OPTIONS]\nQuality Chemical TIME\nBACKFLOW ALLOWED YES"
    assert checked(small(inp=SMALL.replace("[OPTIONS]", side)).layout, "cé").demand_lost == pytest.approx(
        0.25, abs=1e-3
    )


def test_the_forecast_allows_for_length(small):
    expected = {row.zone: row.expected for row in water.plan(small(), destination="C").forecast}
    assert expected["link:dc"] / expected["link:ad"] == pytest.approx(4, rel=0.15)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"inp": SMALL.replace("bc B C", "bc B X")}, "line 14"),
        ({"inp": SMALL.replace("B 0 1", "B 0 1,5")}, "line 5"),
        ({"inp": SMALL.replace("ab2 A", "ab A")}, "'?ab"),
        ({"inp": "date,pipe\n"}, "cannot be read as an EPANET file"),
        ({"valves": "link,node\nab,C\n"}, "has no end at C"),
        ({"valves": "link\nab\n"}, "'link' and 'node'"),
    ],
)
def test_a_faulty_file_names_its_fault(small, fault, cause):
    with pytest.raises(InputError, match=cause):
        small(**fault)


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
