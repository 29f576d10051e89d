import json

import pytest
from typer.testing import CliRunner

from qwarden import water
from qwarden.cli import app
from qwarden.errors import InputError

ONE_LEAK_IN_E = "date,zone\n2020-01-01,E\n"


def simple_paths(graph, path, destination, closed):
    if path[-1] == destination:
        yield tuple(path)
        return
    for head in graph.head[graph.tail == path[-1]].tolist():
        if head not in path and not closed[head]:
            yield from simple_paths(graph, [*path, head], destination, closed)


def test_an_audit_worked_on_paper(city_of):
    """A → B → C costs 0.2, and A → D → E → F → C costs 1.4."""
    audit = water.audit(city_of(ONE_LEAK_IN_E), sources=["A"], destination="C", through="F")
    assert audit.divert.certain_below_cost == pytest.approx(1.2)
    assert audit.tolerance == pytest.approx(0.5, abs=1e-6)  # B rises, E falls, and D and F can fall only by 0.1
    assert (audit.divert.certain_below_reports, audit.divert.attack.reports) == (2, 2)
    attack = audit.through.attack
    assert (attack.forged, attack.route, attack.replay.succeeds) == ({"B": 2}, tuple("ADEFC"), True)
    assert attack.replay.differs == () and attack.replay.new_isolations == ("B",)
    assert audit.divert.marks_buy["the route marked safe as well"].certain_below_reports == 2


def test_a_dangerous_mark_puts_a_zone_out_of_reach(city_of):
    audit = water.audit(city_of(ONE_LEAK_IN_E), sources=["A"], destination="C", through="F", dangerous=["F"])
    assert (audit.through.certain_below_reports, audit.through.attack) == (None, None)
    assert [row.attack_reports for row in audit.through.marks_buy.values()][:2] == [2, None]
    assert water.audit(city_of(ONE_LEAK_IN_E), sources=["A"], destination="C", through="B").through.already
    with pytest.raises(InputError, match="no route to audit"):
        water.audit(city_of(ONE_LEAK_IN_E), sources=["A"], destination="C", dangerous=["C"])


def test_the_replay_says_when_the_windows_shift(city_of):
    settings = water.Settings(window=1, history_decay=0.1)
    attack = water.audit(city_of(ONE_LEAK_IN_E), sources=["A"], destination="C", settings=settings).divert.attack
    assert "spill into 2 more windows" in attack.replay.differs[0]


def test_the_attack_works_when_it_is_written_into_the_log(town, write):
    ends = ["--zones", town.zones, "--source", town.source, "--destination", town.destination, "--json"]

    def run(command, log):
        return json.loads(CliRunner().invoke(app, ["water", command, *map(str, (log, *ends))]).stdout)

    audit = run("audit", town.log)
    attack, city = audit["divert"]["attack"], water.read_city(town.log, town.zones)
    removed = {report["row"] for report in attack["suppressed"]}
    lines = [line for row, line in enumerate(town.log.read_text().splitlines(), 1) if row not in removed]
    for zone, reports in attack["forged"].items():
        point = city.zones.shapes[city.zones.names.find(zone)].point_on_surface()
        lines += [f"F{n},2024-12-31 23:59:00,{point.x},{point.y},open,,," for n in range(reports)]
    assert run("plan", write("forged.csv", "\n".join(lines)))["route"] == attack["replay"]["route"] != audit["route"]


def test_suppressing_one_report_can_win_by_reweighing_the_later_ones(write):
    rows = "".join(f"2024-01-0{n},{row}\n" for n, row in enumerate(["B,1"] * 4 + ["X,500", "A,20", "A,20"], start=1))
    links = write("links.csv", "from,to\nS,A\nA,D\nS,B\nB,D\nS,X\n")
    city = water.read_city(write("log.csv", f"date,zone,repair hours\n{rows}"), links=links)
    audit = water.audit(city, sources="S", destination="D", through="X")
    attack = audit.divert.attack
    assert (attack.reports, attack.proved_least, attack.suppressed[0].zone) == (1, True, "X")
    assert attack.replay.succeeds and attack.route == attack.replay.route == ("S", "B", "D")
    assert audit.through.certain_below_reports is None  # X is a dead end
