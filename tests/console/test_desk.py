import json
from dataclasses import replace
from datetime import date, datetime, timedelta
from io import BytesIO
from random import Random
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely

from qwarden import water
from qwarden.console.answers import situation_json
from qwarden.console.export import export
from qwarden.errors import InputError
from qwarden.water import Kind, Mark, Post, Verdict, View
from qwarden.water.operator.chart import chart
from qwarden.water.readers.entries import with_marks
from qwarden.water.routing.timeline import marks_on, standing_marks

A_TO_C = View(("A",), "C")
DANGER = Post(Kind.DANGEROUS, "Ann", "B", "Low chlorine")
MAY = date(2024, 5, 1)


@pytest.mark.parametrize("as_of", [None, date(2016, 12, 31)])
def test_a_leak_years_after_the_log_adds_itself_and_changes_nothing_else(files, desk_for, as_of):
    files[0].write_text("date,zone\n2016-12-20,B\n2016-12-30,D\n2016-12-31,F\n")
    desk = desk_for(water.read_city(*files, as_of=as_of))
    before = desk.situation(A_TO_C)
    desk.post(Post(Kind.LEAK, "Ann", "A"))
    after = desk.situation(A_TO_C)
    assert before.leaks == {"D": 1, "F": 1} and after.leaks == before.leaks | {"A": 1}
    assert before.as_of == after.as_of == desk.plan(A_TO_C).as_of == date(2016, 12, 31)


def test_reported_leaks_do_not_change_what_a_blank_repair_date_means(files, desk_for):
    mended = "".join(f"2020-01-{day:02},D,2020-01-{day:02}\n" for day in range(1, 9))
    files[0].write_text(f"date,zone,repaired\n{mended}2020-01-09,F,\n")
    desk = desk_for(water.read_city(*files))
    for number in range(6):
        desk.post(Post(Kind.LEAK, "Ann", "D", key=str(number)))
    assert desk.situation(A_TO_C).advice.isolate[1].reason == "1 open leak"


@pytest.mark.parametrize("as_of", [None, date(2020, 2, 1), date.today()])
@pytest.mark.parametrize("lift", [Post(Kind.CLEAR, "Bo", "B"), Post(Kind.UNDO, "Bo", undoes=1)])
@pytest.mark.parametrize("made", [datetime(2020, 1, 15), datetime.now()])
def test_a_danger_is_lifted_at_once_whatever_the_dates(files, desk_for, as_of, lift, made):
    city = water.read_city(*files, as_of=as_of)
    desk_for(city, clock=made.astimezone).post(DANGER)
    desk = desk_for(city)
    assert desk.situation(A_TO_C).advice.dangerous == ("B",)
    desk.post(lift)
    assert desk.situation(A_TO_C).advice.dangerous == ()


def test_an_expired_danger_revives_no_older_safe_mark_but_an_expired_safe_mark_revives_a_danger(desk):
    def after(*marks):
        return [mark.verdict for mark in marks_on(marks, desk.city.layout.names, date(2024, 6, 1)).values()]

    safe, danger = (Mark("B", verdict, date(2024, 4, 1)) for verdict in (Verdict.SAFE, Verdict.DANGEROUS))
    assert after(safe, replace(danger, since=MAY, until=MAY)) == after(safe, replace(danger, until=MAY)) == []
    assert after(danger, replace(safe, since=MAY, until=MAY)) == [Verdict.DANGEROUS]
    assert after(replace(danger, until=MAY), replace(safe, since=MAY)) == [Verdict.SAFE]


def test_the_index_agrees_with_reading_the_whole_log(desk, desk_for):
    random, now = Random(0), [datetime(2024, 5, 1).astimezone()]
    desk = desk_for(desk.city, clock=lambda: now[0])
    for number in range(250):
        now[0] += timedelta(hours=random.randrange(20))
        kind, place = random.choice([kind for kind in Kind if kind is not Kind.STUCK]), random.choice("BD")
        until = random.choice([None, now[0].date()]) if kind in (Kind.DANGEROUS, Kind.SAFE) else None
        undoes = random.randint(max(len(desk.entries()) - 4, 1), len(desk.entries()) + 1) if kind is Kind.UNDO else None
        try:
            desk.post(Post(kind, "Ann", place, "Why", until, undoes=undoes, key=str(number)))
        except InputError:
            assert kind in (Kind.REPAIR, Kind.UNDO)
        entries, situation, leaks = desk.entries(), desk.situation(A_TO_C), {"B": 0, "D": 0}
        undone = {entry.post.undoes for entry in entries}
        for post in (entry.post for entry in entries if entry.id not in undone):
            if post.kind in (Kind.LEAK, Kind.REPAIR):
                leaks[post.place] = leaks[post.place] + 1 if post.kind is Kind.LEAK else 0
        whole, _ = standing_marks(
            with_marks(replace(desk.city, today=now[0].date(), is_live=True), entries), (), (), ()
        )
        assert {place: situation.leaks.get(place, 0) for place in leaks} == leaks
        assert [mark.entry for mark in situation.marks] == [mark.entry for mark in whole.values() if mark.verdict]


def test_a_stuck_valve_widens_the_advice_and_the_export_until_it_is_undone(desk_for, net3):
    desk, view = desk_for(net3), View(destination="225")
    desk.post(Post(Kind.DANGEROUS, "Ann", "link:125", "Works"))
    usual = desk.shutdown("link:125").valves
    entry, _ = desk.post(Post(Kind.STUCK, "Bo", usual[0].lower()))
    assert desk.post(Post(Kind.STUCK, "Cy", f"valve:{usual[0]}")) == (entry, False)
    wider = water.isolate(net3, ["125"], stuck=[usual[0]]).valves
    advised = [advice.isolate[0].valves for advice in (desk.situation(view).advice, desk.plan(view))]
    assert usual[0] not in wider and advised == [wider, wider] and desk.shutdown("link:125").valves == wider
    assert desk.shutdown("link:125", window=0).valves == usual
    desk.post(Post(Kind.UNDO, "Bo", undoes=entry.id))
    assert desk.situation(view).advice.isolate[0].valves == usual


def test_only_a_known_valve_can_be_stuck(desk, desk_for, net3):
    for where, cause in ((desk, "No valves are known"), (desk_for(net3), "no valve 'B'")):
        with pytest.raises(InputError, match=cause):
            where.post(Post(Kind.STUCK, "Ann", "B"))


def test_entries_about_places_that_are_gone_are_named(desk, desk_for, net3):
    other = desk_for(net3)
    other.post(Post(Kind.LEAK, "Ann", "125"))
    other.post(Post(Kind.STUCK, "Ann", "GENERATED-V1"))
    assert "link:125 (leak), valve:GENERATED-V1 (stuck)" in desk.situation(A_TO_C).warnings[0]


def test_the_risk_layer_is_the_forecast_of_a_plan(desk, desk_for, net3):
    risk, rows = desk_for(net3).risk(), water.plan(net3).forecast
    by_name = dict(zip(net3.layout.names, zip(risk.expected, risk.low, risk.high, strict=True), strict=False))
    assert by_name == {row.zone: (row.next_year.expected, row.next_year.low, row.next_year.high) for row in rows}
    assert risk.per_km == pytest.approx(1000 * (risk.expected / net3.layout.size))
    with pytest.raises(InputError, match="needs pipes"):
        desk.risk()


def test_gdal_reads_the_export_back_and_it_names_who_made_each_mark(desk, tmp_path):
    desk.post(replace(DANGER, who="=Zoë", reason='Low, "very" low'))
    desk.post(Post(Kind.LEAK, "crew", "D"))
    name, packed = export(desk, A_TO_C)
    ZipFile(BytesIO(packed)).extractall(folder := tmp_path / "export")
    read = {file.name: pyogrio.read_dataframe(file) for file in folder.iterdir() if file.suffix in (".csv", ".geojson")}
    plan = json.loads((folder / "plan.json").read_text("utf-8"))

    assert name == "plan.zip" and read["route.csv"]["zone"].tolist() == plan["route"] and "B" not in plan["route"]
    assert read["isolate.csv"]["zone"][0] == "B" and len(read["forecast.csv"]) == 6
    zones = read["plan.geojson"].set_index("zone")
    assert zones.crs == "EPSG:4326" and zones["mark"].dropna().to_dict() == {"B": "dangerous"}
    assert zones.geometry["A"].bounds == pytest.approx((10, 50, 10.01, 50.01))
    assert len(read["route.geojson"].geometry[0].coords) == len(plan["route"])
    assert read["marks.csv"][["place", "who", "reason"]].to_numpy().tolist() == [["B", "'=Zoë", 'Low, "very" low']]
    assert read["console_log.csv"]["kind"].tolist() == ["dangerous", "leak"]
    assert f"<td>=Zoë, {date.today()}" in (folder / "report.html").read_text("utf-8")


def test_with_no_destination_the_export_holds_the_closures_that_are_shown(desk_for, net3):
    desk = desk_for(net3)
    desk.post(Post(Kind.LEAK, "Ann", "125"))
    rows = pd.read_csv(BytesIO(ZipFile(BytesIO(export(desk, View())[1])).read("isolate.csv")), index_col="zone")
    shutdown, row = water.isolate(net3, ["125"]), rows.loc["link:125"]
    assert row["advice"].startswith("held back") and row["valves"] == "; ".join(shutdown.valves)
    assert row["demand_lost"] == pytest.approx(shutdown.hydraulics.demand_lost)


def test_mains_alone_take_leaks_and_show_their_risk_but_get_no_closures(desk_for, tmp_path):
    town = water.write_example(tmp_path)
    desk = desk_for(water.read_mains(town.log, town.mains))
    desk.post(Post(Kind.LEAK, "Ann", pipe := desk.city.layout.names[0]))
    shown = situation_json(desk.situation(View()))
    assert pipe in shown["leaks"] and shown["advice"] is shown["closures"] is None
    assert len(desk.risk().reasons) == len(chart(desk.city).paths) == desk.city.layout.sites


def test_each_valve_is_drawn_on_its_link_by_its_node(net3):
    drawn = chart(net3)
    middle, paths = (dict(zip(drawn.names, each, strict=True)) for each in (drawn.middles, drawn.paths))
    for valve in drawn.valves:
        line, point = shapely.linestrings(np.reshape(paths[valve.link], (-1, 2))), shapely.Point(valve.point)
        assert point.distance(line) < 0.2 and point.distance(shapely.Point(middle[valve.node])) < 0.2 + line.length / 5
    assert len(drawn.valves) > 100


def test_a_plan_from_the_files_agrees_with_the_desk(desk_for, net3):
    desk = desk_for(net3)
    desk.post(Post(Kind.LEAK, "Ann", "125"))
    desk.post(Post(Kind.STUCK, "Ann", desk.shutdown("125").valves[0]))
    shown = desk.situation(View(destination="225"), wait=True)
    plan = water.plan(water.with_entries(net3, desk.entries()), destination="225", settings=water.Settings(epochs=0))
    assert (plan.as_of, plan.route) == (shown.as_of, shown.advice.route)
    assert (plan.isolate, plan.held_back) == (shown.advice.isolate, shown.advice.held_back)
