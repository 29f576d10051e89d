import json
import subprocess
import sys
from dataclasses import replace
from datetime import date

import geopandas
import pandas as pd
import pytest
from typer.testing import CliRunner

from qwarden import water
from qwarden.cli import app
from qwarden.common.results import to_json
from qwarden.errors import InputError
from qwarden.report.water.plan import write_plan

LOG = "date,zone\n2020-01-01,B\n2020-01-20,E\n2020-01-30,E\n"


def run(*arguments):
    return CliRunner().invoke(app, ["water", *map(str, arguments)])


def advice(town, log):
    plan = water.plan(water.read_city(log, town.zones), sources=[town.source], destination=town.destination)
    return to_json(replace(plan, columns={}))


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


def test_a_short_log_gets_a_plan_and_a_warning(city_of):
    plan = water.plan(city_of(LOG), sources=["A"], destination="A")
    assert plan.route == ("A",) and plan.next_year is None
    assert sum(row.expected for row in plan.forecast) == pytest.approx(30)
    assert "fewer than one window" in plan.warnings[0]


def test_dated_marks_come_and_go(city_of, write):
    file = write(
        "marks.csv",
        "Zone;Mark;Date;Until\nB;Dangerous;2020-01-02;\nB;safe;2020-01-25;\nD;dangerous;;2020-01-05\nF;danger;2020-03-01;\n",
    )

    def plan(**options):
        city = city_of(LOG, **options)
        marks = water.read_marks(file, city.zones.names)
        return water.plan(city, sources=["A"], destination="C", marks=marks, settings=water.Settings(window=1))

    assert plan(as_of=date(2020, 1, 3)).dangerous == ("B", "D")
    assert plan(as_of=date(2020, 2, 1)).history.dangerous.tolist() == [1, 1, 0]
    assert (plan().dangerous, plan().safe) == (("F",), ("B",))  # a danger newer than the log is not missed


@pytest.mark.parametrize(
    ("row", "cause"), [("B,dangrous,", "Did you mean 'dangerous'"), ("Q,safe,", "row 2"), ("B,safe,soon", "not a date")]
)
def test_no_mark_is_skipped(city_of, write, row, cause):
    with pytest.raises(InputError, match=cause):
        water.read_marks(write("marks.csv", f"zone,mark,date\n{row}\n"), city_of(LOG).zones.names)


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


def test_the_example_from_file_to_report(tmp_path):
    town = json.loads(run("example", tmp_path, "--json").stdout)
    files = (town["log"], "--zones", town["zones"], "--source", town["source"], "--destination", town["destination"])
    plan = json.loads(run("plan", *files, "--marks", town["marks"], "--out", tmp_path / "plan", "--json").stdout)
    assert (plan["records"]["used"], len(plan["forecast"])) == (1816, 119)
    assert plan["isolate"][0]["zone"] == plan["dangerous"][0] and plan["dangerous"][0] not in plan["route"]
    assert plan == json.loads((tmp_path / "plan" / "plan.json").read_text("utf-8"))
    assert "drawn at random" in run("plan", *files, "--random-operator", "--operator", "pruning").stdout

    assert "fewest_hops" in run("backtest", *files, "--forecasts", tmp_path / "forecasts.csv").stdout
    totals = pd.read_csv(tmp_path / "forecasts.csv").groupby("window").expected.sum()
    assert totals.round(6).to_dict() == dict.fromkeys(range(60), 30)


def test_links_alone_give_a_report_without_maps(write, tmp_path):
    files = (write("log.csv", LOG), "--links", write("links.csv", "from,to\nA,B\nC,E\n"), "--out", tmp_path / "out")
    assert "No chain of borders or links" in run("plan", *files, "--source", "A", "--destination", "E").stdout
    assert (tmp_path / "out" / "report.html").read_text("utf-8").count("<img") == 3


def test_bad_input_exits_with_2_and_loses_nothing(town, write, tmp_path):
    mistyped = run("plan", town.log, "--zones", town.zones, "--source", "Oak Hil", "--destination", "Elm Park")
    assert mistyped.exit_code == 2 and "Did you mean 'Oak Hill'" in mistyped.stderr
    log = write("breaks.csv", town.log.read_text() + "\n")
    assert run("example", tmp_path).exit_code == 2
    assert run("backtest", log, "--zones", town.zones, "--forecasts", log).exit_code == 2
    assert log.read_text() == town.log.read_text() + "\n"


def test_a_missing_extra_prints_the_install_line(tmp_path):
    script = "import sys; sys.modules['geopandas'] = None; from qwarden.cli import app; app()"
    result = subprocess.run(
        [sys.executable, "-c", script, "water", "example", tmp_path], capture_output=True, text=True
    )
    assert result.returncode == 2 and 'pip install ".[water]"' in result.stderr
