import json
from itertools import combinations, combinations_with_replacement

import numpy as np
import pytest
from typer.testing import CliRunner

from qwarden import water
from qwarden.cli import app
from qwarden.errors import InputError
from qwarden.water.model.breaks import Breaks, in_order
from qwarden.water.routing.costs import latest_costs

ONE_LEAK_IN_E = "date,zone\n2020-01-01,E\n"


def fewest_by_brute_force(city, settings, most):
    """Reports that divert A → F in the real pipeline, which settles and refits as it will. Above `most` if none do."""
    breaks, names = city.breaks, city.layout.names
    pays = np.array([[name in path for name in names] for path in ("BCF", "BEF", "DEF")])
    route = (pays @ latest_costs(breaks, city.layout, settings)).argmin()
    latest = range((len(breaks) - 1) // settings.window * settings.window, len(breaks))
    for size in range(1, most + 1):
        for lost in (list(each) for count in range(size + 1) for each in combinations(latest, count)):
            for places in combinations_with_replacement(range(len(names)), size - len(lost)):
                forged = Breaks.reported(np.full(len(places), breaks.time[-1] + 1), np.array(places))
                log = in_order(breaks[np.delete(np.arange(len(breaks)), lost)] + forged, names)
                if (pays @ latest_costs(log, city.layout, settings)).argmin() != route:
                    return size
    return most + 1


def test_no_attack_on_the_real_pipeline_beats_a_bound(city_of):
    settings, bounds = water.Settings(window=6), set()
    for seed in range(18):
        random = np.random.default_rng(seed)
        zones = random.choice(list("BCDE"), 18 + seed % 6, p=[0.05, 0.35, 0.5, 0.1])
        # Many share a day and a zone, so that twins lie across the last settled record.
        rows = (f"2020-01-{1 + row // 5:02},{zone},{random.choice(['', '', 2, 9])}\n" for row, zone in enumerate(zones))
        city = city_of("date,zone,repair hours\n" + "".join(rows))
        audit = water.audit(city, sources=["A"], destination="F", settings=settings)
        bound, attack = audit.divert.certain_below_reports, audit.divert.attack
        assert bound <= audit.refit_reports
        claimed = min(attack.reports if attack.proved_least else bound, 3)
        assert fewest_by_brute_force(city, settings, claimed - 1) == claimed
        assert attack.replay.succeeds or not attack.proved_least
        bounds.add(bound)
    assert {1, 2, 3} <= bounds


def test_a_bound_stops_where_the_window_fills(city_of):
    log = "date,zone\n" + "".join(f"2020-01-{day:02},E\n" for day in range(1, 29))
    audit = water.audit(city_of(log), sources=["A"], destination="C")
    assert (audit.window_room, audit.refit_reports, audit.divert.certain_below_reports) == (1, 2, 2)
    assert audit.divert.certain_below_cost == pytest.approx(28.2) and not audit.divert.attack.proved_least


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
    assert "fill 2 windows" in attack.replay.differs[0]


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
