import json
from dataclasses import replace

import geopandas
import pandas as pd
import pytest

from qwarden import water, write_report
from qwarden.common.results import to_json
from qwarden.report.water.plan import write_plan

LOG = "date,zone\n2020-01-01,B\n2020-01-20,E\n2020-01-30,E\n"


def advice(town, log):
    plan = water.plan(water.read_city(log, town.zones), sources=[town.source], destination=town.destination)
    return to_json(replace(plan, columns={}, ignored_columns={}, warnings=()))


@pytest.mark.parametrize("operator", ["shaping", "pruning"])
def test_marks_move_the_route_or_block_it(city_of, operator):
    def plan(*dangerous, sources=("A",)):
        return water.plan(city_of(LOG), sources=sources, destination="c", dangerous=dangerous, operator=operator)

    assert (plan().route, plan().route_cost) == (("A", "B", "C"), pytest.approx(1.2))
    assert [step.zone for step in plan().isolate] == ["E"]
    assert plan("B").route == ("A", "D", "E", "F", "C")
    assert [held.zone for held in plan("B").held_back] == ["E"]
    blocked = plan("B", "E")
    assert (blocked.route, blocked.blocked_by, blocked.cut_off) == (None, ("B", "E"), ("C", "F"))
    assert plan("F", sources=("A", "F")).route[0] == "A"
    assert "destination" in plan("C").no_route


def test_without_a_destination_it_is_the_forecast_alone(city_of, tmp_path):
    alone, whole = (water.plan(city_of(LOG), sources=["A"], destination=end, dangerous=["B"]) for end in (None, "C"))
    assert json.loads(to_json(alone)).keys() == json.loads(to_json(whole)).keys()
    assert (alone.forecast, alone.dangerous, alone.route, alone.isolate) == (whole.forecast, ("B",), None, None)
    assert "forecast alone" in alone.warnings[0] and "dangerous: B" in alone.warnings[1]
    assert write_report(alone, tmp_path / "out").read_text("utf-8").count("<img") == 1
    assert not (tmp_path / "out" / "isolate.csv").exists()


def test_the_learner_is_credited_only_with_what_it_learned(town, town_city):
    ends = {"sources": [town.source], "destination": town.destination}
    trained, idle = (water.plan(town_city, **ends, settings=water.Settings(epochs=epochs)) for epochs in (100, 0))
    assert (trained.learner_found_route, idle.learner_found_route, trained.route) == (True, False, idle.route)


def test_a_short_log_gets_a_plan_and_a_warning(city_of):
    plan = water.plan(city_of(LOG), sources=["A"], destination="A")
    assert plan.route == ("A",) and plan.next_year is None
    assert sum(row.expected for row in plan.forecast) == pytest.approx(30)
    assert "fewer than one window" in plan.warnings[0]


@pytest.mark.parametrize("by_name", [False, True])
def test_shuffling_the_rows_changes_nothing(town, town_city, tmp_path, by_name):
    table = pd.read_csv(town.log).assign(date=lambda rows: rows.date.str[:7] + "-01")  # many ties
    if by_name:
        table = pd.DataFrame({"date": table.date, "zone": town_city.zones.names.at(town_city.breaks.place)})
    table.to_csv(tmp_path / "sorted.csv", index=False)
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "shuffled.csv", index=False)
    assert advice(town, tmp_path / "shuffled.csv") == advice(town, tmp_path / "sorted.csv")


def test_a_log_saved_another_way_gives_the_same_plan(town, write):
    table = pd.read_csv(town.log, parse_dates=["date", "repair_date"]).rename(columns=str.upper)
    text = table.assign(RUE="Allée des Chênes").to_csv(sep=";", decimal=",", date_format="%d.%m.%Y %H:%M", index=False)
    assert advice(town, write("log.csv", f"Relevé des fuites\n\n{text};;;\n\n", "cp1252")) == advice(town, town.log)


def test_names_stay_text_in_every_file(grid, write, tmp_path):
    names = ["=1+1", "<script>alert(1)</script>", "Zoë $x^$"]
    city = water.read_city(write("log.csv", "date,lon,lat\n2020-01-01,10.015,50.005\n"), grid(names))
    page = write_plan(water.plan(city, sources=[names[0]], destination=names[2]), tmp_path / "out").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page
    assert page.count("<img") == 5 and "://" not in page
    assert pd.read_csv(tmp_path / "out" / "route.csv").zone.tolist() == ["'=1+1", *names[1:]]
    assert geopandas.read_file(tmp_path / "out" / "plan.geojson").sort_values("route_step").zone.tolist() == names
