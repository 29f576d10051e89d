import json

import pandas as pd
import pytest
from pipe_networks import TRIANGLE, public
from pyproj import Transformer
from typer.testing import CliRunner

from qwarden import water
from qwarden.cli import app
from qwarden.errors import InputError
from qwarden.report.writing import write_report

VALVES = "valve,link,node,address\nV1,P2,A,<b>High St\nV2,P2,B,\nV3,P4,C,\nV4,P3,A,\nV5,P1,A,\n"
DAY_M3 = 864


@pytest.fixture
def triangle(write):
    def triangle(more="", valves=VALVES, inp=TRIANGLE):
        return water.read_network(write("net.inp", f"{inp}{more}\n"), valves and write("valves.csv", valves))

    return triangle


def states(shutdown):
    return {each.node: each.state for each in shutdown.customers}


def test_a_burst_names_its_valves_and_who_is_out(triangle):
    result = water.isolate(triangle(), "P4")
    assert (result.valves, result.segment_links, result.cuts_off) == (("V2", "V3"), ("link:P4",), ("B",))
    assert [(each.link, each.node, each.x, each.y) for each in result.valve_places] == [
        ("link:P2", "B", 1000, 0),
        ("link:P4", "C", 750, 400),
    ]
    (customer,) = result.customers
    assert customer.state == "in the segment"
    assert (customer.demand_m3, customer.unmet_m3) == pytest.approx((DAY_M3, DAY_M3), rel=1e-3)


def test_a_stuck_valve_widens_the_segment(triangle):
    assert water.isolate(triangle(), ["P2"]).hydraulics.outcome == "no loss"
    wider = water.isolate(triangle(), ["P2"], stuck=["v2", "V5"])
    assert (wider.valves, wider.segment_links, states(wider)) == (
        ("V1", "V3"),
        ("link:P2", "link:P4"),
        {"B": "in the segment"},
    )
    assert "change nothing: V5" in wider.warnings[0]
    widest = water.isolate(triangle(), ["P2"], stuck=["V1"])
    assert states(widest) == {"B": "cut off", "C": "cut off"}
    assert [(each.valve, each.live) for each in widest.valve_places] == [("V5", True), ("V2", False), ("V4", False)]


def test_a_source_inside_the_segment_is_named(triangle):
    assert water.isolate(triangle(), ["P1"]).still_fed_by == ("R",)


def test_valves_that_are_links_of_the_model(triangle):
    inp = TRIANGLE.replace("P2 A B", "P2 D E").replace("[RESERVOIRS]", "D 0 0\nE 0 1\n[RESERVOIRS]")
    network = triangle("[VALVES]\nT1 A D 200 TCV 0\nT2 B E 200 TCV 0", None, inp)
    result = water.isolate(network, ["P2"])
    assert (result.valves, result.segment_nodes, states(result)) == (("T1", "T2"), ("D", "E"), {"E": "in the segment"})
    assert water.isolate(network, ["P2"], stuck=["link:T2"]).still_fed_by == ("R",)
    assert set(water.isolate(network, ["T1"]).segment_nodes) == set("ABCDER")


@pytest.mark.parametrize("hours", [10, 40])
def test_how_long_a_tank_lasts(triangle, hours):
    depth = hours * 72 / (3.14159265 * 100)  # of a tank 20 m across, at 20 L/s
    network = triangle(f"[TANKS]\nT {40 - depth} {depth} 0 20 20 0\n[PIPES]\nP5 T A 10 300 120", None)
    result = water.isolate(network, ["P1"])
    assert result.outlook.tanks_last == {"T": pytest.approx(hours, abs=0.1)}
    if hours < 24:
        assert states(result) == {"B": "runs dry", "C": "runs dry"} and not result.cuts_off
        # EPANET may draw on an empty tank for one more step.
        assert 12.9 < 24 * result.customers[0].unmet_m3 / DAY_M3 < 14.1
    else:
        assert not result.customers and result.outlook.short_later == pytest.approx({"B": 40, "C": 40}, abs=0.1)


@pytest.mark.parametrize(
    ("ties", "remedies"),
    [
        ("[PIPES]\nt1 R B 100 200 120 0 Closed", [("link:t1",)]),
        ("[PIPES]\nt1 R B 9000 10 120 0 Closed", []),
        (
            "[JUNCTIONS]\nM 0 0\n[PIPES]\nt1 R M 9 200 120 0 Closed\nt2 M B 9 200 120 0 Closed\n"
            "t3 A C 9 99 120 0 Closed",
            [("link:t1", "link:t2")],
        ),
        ("[JUNCTIONS]\nM 0 0\n[PIPES]\nm R M 9 200 120\n[VALVES]\nv M B 200 PRV 20\n[STATUS]\nv Closed", [("link:v",)]),
    ],
)
def test_a_closed_link_is_named_only_if_opening_it_helps(triangle, ties, remedies):
    found = water.isolate(triangle(ties, None), ["P1"]).remedies
    assert [tuple(sorted(remedy.open)) for remedy in found] == remedies
    assert all(set(each.restores) == {"B", "C"} and each.hydraulics.outcome == "no loss" for each in found)


def test_a_point_finds_its_pipe(triangle, small):
    assert water.isolate(triangle(), at=(750, 20)).pipes == ("link:P2",)
    assert "Check which pipe" in water.isolate(triangle(), at=(1000, 0)).warnings[-1]
    degrees = Transformer.from_crs(32632, 4326, always_xy=True).transform(500150, 5540010)
    assert water.isolate(small(crs="EPSG:32632"), at=degrees).pipes == ("link:bc",)


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({}, "either `pipes` or `at`"),
        ({"pipes": ["P9"]}, "no pipe, pump or valve 'P9'"),
        ({"pipes": ["P2"], "stuck": ["V9"]}, "no valve 'V9'"),
        ({"at": (750, -300)}, r"link:P2, is 3\d\d m away"),
        ({"at": (float("nan"), 0)}, "two numbers"),
    ],
)
def test_a_faulty_request_names_its_fault(triangle, request_, cause):
    with pytest.raises(InputError, match=cause):
        water.isolate(triangle(), **request_)


def test_the_sheet_and_its_tables(triangle, tmp_path):
    page = write_report(water.isolate(triangle(), ["P2"], stuck=["V2"]), tmp_path / "out").read_text("utf-8")
    assert "&lt;b&gt;High St" in page and page.count("<img") == 1
    assert pd.read_csv(tmp_path / "out" / "valves_to_close.csv").valve.tolist() == ["V1", "V3"]
    assert pd.read_csv(tmp_path / "out" / "customers.csv").node.tolist() == ["B"]


def test_the_command_needs_no_log(tmp_path):
    example = water.write_network_example(tmp_path, public("Net3"))
    words = ["water", "isolate", "--network", str(example.network), "--pipe", "125", "189"]
    result = json.loads(CliRunner().invoke(app, [*words, "--valves", str(example.valves), "--json"]).stdout)
    assert result["pipes"] == ["link:125", "link:189"] and result["valves"] and "123" in result["cuts_off"]
    told = " ".join(CliRunner().invoke(app, [*words, "--valves", str(example.valves)]).stdout.split())
    assert all(name in told for name in result["valves"])
    assert all(f" {each['node']} (" in told for each in result["customers"])
    assert "No valves are known" in CliRunner().invoke(app, words).stdout
