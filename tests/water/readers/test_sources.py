from zipfile import ZipFile

import geopandas
import pandas as pd
import pytest

from qwarden import water
from qwarden.errors import InputError

LOG = pd.DataFrame({"date": pd.to_datetime(["2020-01-01", "2020-01-02"]), "zone": ["B", "E"], "crew": "x"})
POINT = "date,lon,lat\n2020-01-01,10.005,50.005\n"


def places(city):
    return "".join(city.zones.names.at(city.breaks.place))


def test_frames_and_zipped_tables_stand_for_files(grid, tmp_path):
    links = pd.DataFrame({"from": ["A", "B"], "to": ["B", "E"], "metres": 5})
    marks = pd.DataFrame({"zone": ["B"], "mark": "dangerous", "people": 25_000})
    zipped = [tmp_path / f"{number}.csv.zip" for number in range(3)]
    for table, path in zip((LOG, links, marks), zipped, strict=True):
        table.to_csv(path, index=False)
    for (log, joined, marked), zones in (((LOG, links, marks), geopandas.read_file(grid())), (zipped, grid())):
        city = water.read_city(log, zones, links=joined)
        plan = water.plan(city, sources="A", destination="E", marks=water.read_marks(marked, city.layout.names))
        assert (places(city), plan.blocked_by) == ("BE", ("B",))
        assert plan.ignored_columns == {"log": ("crew",), "links": ("metres",), "marks": ("people",)}


@pytest.mark.parametrize(("name", "saved", "given"), [("St John’s", "cp1252", None), ("Заречье", "cp1251", "cp1251")])
def test_tables_in_a_code_page(write, name, saved, given):
    log = write("log.csv", "date,zone,status\n" + "2024-01-01,Oak,closed\n" * 400 + f"2024-02-01,{name},open\n", saved)
    city = water.read_city(log, links=write("links.csv", f"from,to\nOak,{name}\n", saved), encoding=given)
    marks = water.read_marks(write("marks.csv", f"zone,mark\n{name},safe\n", saved), city.layout.names, encoding=given)
    plan = water.plan(city, sources="Oak", destination="Oak", marks=marks)
    assert [step.zone for step in plan.isolate] == list(plan.safe) == [name]
    assert sum("Windows-1252" in warning for warning in plan.warnings) == (0 if given else 3)


@pytest.mark.parametrize(
    ("name", "saved", "given", "notes"),
    [("Côte Sud", "utf-8", None, 0), ("Côte d’Or", "cp1252", None, 1), ("Заречье", "cp1251", "cp1251", 0)],
)
def test_a_shapefile_that_names_no_encoding(grid, write, tmp_path, name, saved, given, notes):
    geopandas.read_file(grid([name, "B"])).to_file(tmp_path / "zones.shp", encoding=saved)
    (tmp_path / "zones.cpg").unlink()
    city = water.read_city(write("log.csv", POINT), tmp_path / "zones.shp", encoding=given)
    assert (places(city), len(city.warnings)) == (name, notes)


def test_two_layers_of_one_name_are_asked_about(grid, write, tmp_path):
    with ZipFile(tmp_path / "zones.zip", "w") as archive:
        for year, names in (("2015", "AB"), ("2024", "CD")):
            geopandas.read_file(grid(names)).to_file(tmp_path / "wards.shp")
            for part in tmp_path.glob("wards.*"):
                archive.write(part, f"{year}/{part.name}")
    files = write("log.csv", POINT), tmp_path / "zones.zip"
    with pytest.raises(InputError, match="2015/wards, 2024/wards"):
        water.read_city(*files)
    assert places(water.read_city(*files, zones_layer="2015/wards")) == "A"


def test_a_few_swapped_rows_are_turned_back_and_named(city_of):
    city = city_of(POINT + "2020-01-02,10.005,50.005\n2020-01-03,50.005,10.025\n2020-01-04,11,50\n")
    assert (places(city), city.records.dropped_rows) == ("AAC", {"outside the zones": (5,)})
    assert "swapped in row 4" in city.warnings[0]


@pytest.mark.parametrize("column", ["status\nA,B,open\nB,E,closed", "One way\nA,B,no\nB,E,yes"])
def test_a_link_that_is_not_open_both_ways_is_refused(write, column):
    with pytest.raises(InputError, match="in row 3"):
        water.read_city(LOG, links=write("links.csv", f"from,to,{column}\n"))
