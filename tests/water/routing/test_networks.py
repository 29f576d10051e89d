import numpy as np
import pandas as pd
import pytest
from direct_epanet import direct_losses, direct_run
from pipe_networks import SMALL, public

from qwarden import water
from qwarden.errors import InputError
from qwarden.report.water.plan import write_plan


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


def net3_plan(write, leaks, valves=None, **request):
    rows = "".join(f"2024-12-{day:02},{pipe},open\n" for day, pipe in enumerate(leaks, start=1))
    city = water.read_city(write("leaks.csv", f"date,pipe,status\n{rows}"), network=public("Net3"), valves=valves)
    return water.plan(city, **request, settings=water.Settings(epochs=1))


def test_closures_are_checked_as_a_set(write, tmp_path):
    plan = net3_plan(write, [307, 229, 137, 303, 241, 231, 239, 169], destination="225")
    assert len(plan.isolate) == 4 and plan.hydraulics.outcome == "no loss"
    assert all(held.hydraulics.outcome == "loss" for held in plan.held_back)
    write_plan(plan, tmp_path / "out")
    table = pd.read_csv(tmp_path / "out" / "isolate.csv", index_col="zone")
    assert table.demand_lost_together["link:231"] == pytest.approx(0.287, abs=1e-3)
    assert table.hydraulics_together.tolist() == 4 * ["no loss"] + 4 * ["loss"]
    assert table.caveat.str.startswith("No valves are known").all()


def test_closures_for_random_leaks_harm_no_one_outside_their_segments(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    usual, pipes, advised = direct_run(public("Net3")), water.read_network(public("Net3")).pipe_ids, 0
    for seed in range(12):
        random = np.random.default_rng(seed)
        valves = water.write_network_example(f"v{seed}", public("Net3"), seed=seed).valves if seed % 2 else None
        dangerous = [f"link:{pipe}" for pipe in random.choice(pipes, int(seed % 3 == 0))]
        plan = net3_plan(write, random.choice(pipes, 20), valves, destination="123", dangerous=dangerous)
        network, leaks = plan.city.layout, [step.zone for step in plan.isolate if step.zone not in dangerous]
        shut, unsafe = (network.shut_with(network.mask([*map(network.find_link, each)])) for each in (leaks, dangerous))
        closed = [name.removeprefix("link:") for name in network.names.at(np.flatnonzero(network.links_at(shut)))]
        _, lost_m3 = direct_losses(usual, direct_run(public("Net3"), closed))
        assert lost_m3[~(shut | network.dry(unsafe))[network.junctions]].max() < 0.01
        assert all(held.hydraulics and (held.valves is None) == (valves is None) for held in plan.held_back)
        advised += len(leaks)
    assert advised > 60
