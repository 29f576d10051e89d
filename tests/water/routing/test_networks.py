import pandas as pd
import pytest
from pipe_networks import SMALL

from qwarden import water
from qwarden.errors import InputError
from qwarden.report.water.plan import write_plan

wntr = pytest.importorskip("wntr", reason="needs the water extra")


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
