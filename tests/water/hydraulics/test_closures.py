from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from direct_epanet import direct_losses, direct_run
from pipe_networks import SMALL, TRIANGLE, public

from qwarden import water
from qwarden.report.water.checks import check_words
from qwarden.water.hydraulics import epanet
from qwarden.water.hydraulics.closures import hydraulics_of

PEAK = "[PATTERNS]\n1 1 6 6 1\n[TIMES]\nPattern Timestep 0:15\nHydraulic Timestep 0:15\nReport Timestep 1:00"
SHUTS_P4 = "\nTHEN PIPE P4 STATUS IS CLOSED\nELSE PIPE P4 STATUS IS OPEN"


def closing(network, *links):
    return network.links_at(network.mask([network.find_link(link) for link in links]))


def checked(network, *links):
    return hydraulics_of(network).check(closing(network, *links))


@pytest.fixture
def triangle(write):
    return lambda more="", inp=TRIANGLE: water.read_network(write("triangle.inp", f"{inp}{more}\n", "cp1252"))


@pytest.mark.parametrize(
    ("more", "lost"),
    [
        ("", 0),
        (PEAK, 0.2522),
        (f"[PATTERNS]\n1 {'1 ' * 16}6 6 6 6 1 1 1 1\n[TIMES]\nPattern Timestep 30 MIN", 0.2522),
        ("[CONTROLS]\nLINK P4 CLOSED AT TIME 90 MIN", 0.5),
        ("[RULES]\nRULE 1\nIF SYSTEM CLOCKTIME >= 12:30 AM\nAND SYSTEM CLOCKTIME < 5:00 AM" + SHUTS_P4, 0.5),
        ("[RULES]\nRULE 1\nIF SYSTEM CLOCKTIME >= 6 PM" + SHUTS_P4, 0.5),
        ("[STATUS]\nP4 Closed\n[CONTROLS]\nLINK P4 OPEN AT TIME 0 DISABLED", 0.5),
        ("[STATUS]\nP4 Closed\n[CONTROLS]\nLINK P2 OPEN IF NODE B BELOW 30", 0.5),
        ("[EMITTERS]\nB 2", 0),
        ("[LEAKAGE]\nP4 10 0", 0),
        ("[JUNCTIONS]\nD 0 1\n[VALVES]\nV1 C D 100 PCV 50 1", 0),
        ("[JUNCTIONS]\nRéservoir_élevé_de_la_Côte_Sud 0 1\n[PIPES]\nP6 C Réservoir_élevé_de_la_Côte_Sud 10 100 120", 0),
        *((f"Pressure {unit}\n{PEAK}", 0.2522) for unit in ("psi", "kPa", "bar", "feet")),
        # A leak on a drained hill would draw water in, and supply B.
        ("[JUNCTIONS]\nD 30 0\n[PIPES]\nP5 B D 10 200 120\n[EMITTERS]\nD 9\n[STATUS]\nP4 Closed", 0.5),
    ],
)
def test_a_file_means_what_it_means_to_epanet(triangle, more, lost):
    check = checked(triangle(more), "P2")
    assert (check.outcome, check.demand_lost) == ("loss" if lost else "no loss", pytest.approx(lost, abs=1e-4))


@pytest.mark.parametrize(
    ("name", "pipe"),
    [("Net3", "189"), ("Net3", "330"), ("Net3", "60"), ("ky4", "P-536"), ("ky10", "P-1042"), ("Richmond", "1732")],
)
def test_hydraulics_agree_with_a_direct_run(name, pipe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    usual, closed = direct_run(public(name)), direct_run(public(name), [pipe])
    check = checked(network := water.read_network(public(name)), pipe)
    worst, volumes = direct_losses(usual, closed)
    assert check.demand_lost == pytest.approx(worst, abs=1e-4)
    assert check.day_lost_m3 == pytest.approx(volumes.sum(), rel=1e-3, abs=0.2)
    before, after = (np.min([step[2] for step in run.values()], axis=0) for run in (usual, closed))
    assert set(check.low_pressure) == set(np.array(network.model.junction_ids)[(after < 14) & (before >= 14)])


def test_closures_worked_on_paper(small):
    network = small().layout
    assert checked(network, "cé").demand_lost == pytest.approx(1 / 4, abs=1e-3)
    assert checked(network, "cé").unmet_m3 == {"É": pytest.approx(86.4, rel=1e-3)}
    assert checked(network, "pump").demand_lost == pytest.approx(1, abs=1e-3)
    assert checked(network, "ab").outcome == "no loss"
    # A check valve takes no status, and the rule would open bd again.
    assert list(checked(network, "ad", "dc", "bd").low_pressure) == ["D"]


def test_a_gain_at_one_junction_offsets_no_loss_at_another(triangle):
    starved = triangle(inp=TRIANGLE.replace("500 300", "500 90").replace("B 0 10", "B 0 1").replace("C 0 10", "C 0 30"))
    assert list(checked(starved, "P2", "P4").unmet_m3) == ["B"]
    assert checked(starved, "P2", "P4").day_lost_m3 > 40


def test_a_shortfall_that_only_moves_by_a_second_is_no_loss():
    assert checked(water.read_network(public("Richmond")), "1560").outcome == "no loss"


def test_an_inflow_is_never_forced_through_a_closed_pipe(triangle):
    well = triangle("[JUNCTIONS]\nW 0 -20\nX 0 0\n[PIPES]\nw W X 10 200 120\nx X A 10 200 120")
    assert checked(well, "P1", "w").demand_lost == pytest.approx(1, abs=1e-3)
    assert "inflow at W has nowhere to go" in checked(well, "P1", "x").why_unknown


def test_no_answer_depends_on_the_runs_before_or_beside_it():
    network = water.read_network(public("Net3"))
    hydraulics, links = hydraulics_of(network), ["330", "10", "335", "189", "60", "123", "20", "229"]

    def run(link):
        return hydraulics.summary(hydraulics.effect(closing(network, link)))

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(run, 3 * links[::-1]))
    assert together[::-1] == 3 * [checked(water.read_network(public("Net3")), link) for link in links]


def test_nothing_is_written_beside_the_file(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = write("own.inp", text := f"{TRIANGLE}Hydraulics USE old.hyd\nMap own.map\n[REPORT]\nFile own.rpt\n")
    untouched = tmp_path.stat().st_mtime_ns
    assert checked(water.read_network("own.inp"), "P1").outcome == "loss"
    assert (list(tmp_path.iterdir()), tmp_path.stat().st_mtime_ns, file.read_text()) == ([file], untouched, text)


def test_no_loss_has_its_caveat_unless_valves_are_known(small):
    bare, valved = checked(small().layout, "ab"), checked(small(valves="link,node\nab,A\nab,B\n").layout, "ab")
    assert "No valves are known" in bare.caveat and "no valves are known" in check_words(bare)
    assert valved.caveat is None and check_words(valved) == "No loss of demand or of the minimum pressure in 24 hours."


@pytest.mark.parametrize("unbalanced", ["STOP", "CONTINUE", "CONTINUE 10"])
def test_a_run_that_does_not_converge_is_unknown(small, monkeypatch, unbalanced):
    monkeypatch.setattr(epanet, "_TRIALS", 1)
    log = "date,pipe,status\n2020-01-01,dc,open\n"
    city = small(log, SMALL.replace("UNITS LPS", f"UNITS LPS\nTRIALS 1\nUNBALANCED {unbalanced}"))
    plan = water.plan(city, destination="C", dangerous=["link:ab"])
    check = plan.isolate[0].hydraulics
    assert (check.outcome, check.demand_lost, check.low_pressure) == ("unknown", None, None)
    assert "did not converge" in check.why_unknown and "unknown effect" in plan.held_back[0].why
    shutdown = water.isolate(city, ["cé"])
    assert [(each.node, each.state, each.unmet_m3) for each in shutdown.customers] == [("É", "cut off", None)]
    assert {each.outcome for each in water.critical(city).segments} == {"unknown"}


def test_a_model_that_epanet_will_not_solve_says_why(triangle):
    assert "Lonely" in checked(triangle("[JUNCTIONS]\nLonely 0 1"), "P2").why_unknown
