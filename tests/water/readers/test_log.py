import shutil
from datetime import date

import geopandas
import numpy as np
import pandas as pd
import pytest

from qwarden import water
from qwarden.errors import InputError
from qwarden.water.model.breaks import Status
from qwarden.water.readers.repairs import parse_hours
from qwarden.water.readers.statuses import parse_status


def places(city):
    return "".join(city.zones.names.at(city.breaks.place))


def test_every_row_is_used_or_counted(city_of):
    city = city_of(
        "id,date,lon,lat,status\n"
        "1,2020-01-01,10.005,50.005,open\n"
        "1,2020-01-01,10.005,50.005,open\n"
        "2,soon,10.005,50.005,\n"
        "\n"
        "3,2020-01-02,0,0,\n"
        "4,2020-01-03,11,50,\n"
        "5,2020-01-04,10.005,50.005,Cancelled\n"
        "6,2021-01-01,10.005,50.005,\n",
        as_of=date(2020, 6, 1),
    )
    assert (city.records.read, city.records.used) == (7, 1)
    assert city.records.dropped_rows == {
        "repeated": (3,),
        "no readable date": (4,),
        "no location": (6,),
        "outside the zones": (7,),
        "cancelled": (8,),
        "after the as-of date": (9,),
    }


def test_rows_that_share_only_a_date_and_a_zone_are_separate_breaks(city_of):
    assert places(city_of("date,zone\n2020-01-01,a\n2020-01-01,a\n")) == "AA"


@pytest.mark.parametrize(
    "log",
    [
        "installed date,BreakDate,Longitude,Latitude\n1950-01-01,2020-01-02,10.015,50.015\n",
        "date,fullDate,X COORD,Y COORD\n2,1577923200000,10.015,50.015\n",
        'Reported,Location\n2 Jan 2020,"(50.015, 10.015)"\n',
        "date,the_geom\n2020-01-02,POINT (10.015 50.015)\n",
        "date,lon,lat,district\n2020-01-02,10.015,50.015,A\n",
    ],
)
def test_columns_are_found_by_their_usual_names(city_of, log):
    city = city_of(log)
    assert (places(city), city.as_of) == ("E", date(2020, 1, 2))


def test_a_row_without_a_point_falls_back_on_its_zone(city_of):
    assert places(city_of("date,time,x,y,zone\n2020-01-01,9:00,10.005,50.005,A\n2020-01-01,8:00,,,F\n")) == "FA"


def test_swapped_coordinates_are_turned_back(city_of):
    city = city_of("date,lon,lat\n2020-01-01,50.005,10.025\n")
    assert places(city) == "C"
    assert "swapped" in city.warnings[0]


def test_a_log_mostly_outside_gets_a_warning(city_of):
    city = city_of("date,lon,lat\n2020-01-01,10.005,50.005\n2020-01-02,11,50\n2020-01-03,12,50\n")
    assert "2 of 3 rows were left out (outside the zones)" in city.warnings[0]


@pytest.mark.parametrize(
    ("log", "options", "cause"),
    [
        ("date,lon,lat\n2020-01-01,20,30\n", {}, "No break lies inside"),
        ("date,x,y\n2020-01-01,572020,5539670\n", {}, "`crs=EPSG:32632`"),
        ("date,zone\n01/02/2020,A\n", {}, "`day_first=True`"),
        ("date,zone\n2020-01-01,Z\n", {}, "unknown zone 'Z'"),
        ("size,zone\n1,A\n", {}, "`columns.date`"),
        ("date,zone\n", {}, "0 records"),
        ("date,zone\n2020-01-01,A\n", {"columns": water.Columns(cost="price")}, "no column 'price'"),
        ("date,zone\n2020-01-01,A\n", {"crs": "EPSG:1"}, "not a known coordinate system"),
        ("date,zone\n2020-01-01,A\n", {"as_of": date(2019, 1, 1)}, "starts on 2020-01-01"),
    ],
)
def test_bad_input_names_its_cause(city_of, log, options, cause):
    with pytest.raises(InputError, match=cause):
        city_of(log, **options)


@pytest.mark.parametrize("form", ["geojson", "gpkg", "zip", "xlsx"])
def test_every_format_gives_the_same_breaks(town, town_city, tmp_path, form):
    table = pd.read_csv(town.log, usecols=["date", "lon", "lat"]).head(100)
    points = geopandas.points_from_xy(table.lon, table.lat, crs=4326).to_crs(32626)
    layer, path = geopandas.GeoDataFrame(table[["date"]], geometry=points), tmp_path / f"log.{form}"
    if form == "xlsx":
        table.astype({"date": "datetime64[s]"}).to_excel(path, index=False, startrow=2)
    elif form == "zip":
        (tmp_path / "export" / "inner").mkdir(parents=True)
        layer.to_file(tmp_path / "export" / "inner" / "log.shp")
        shutil.make_archive(tmp_path / "log", "zip", tmp_path / "export")
    else:
        layer.to_file(path)
    breaks = water.read_city(path, town.zones).breaks
    np.testing.assert_array_equal(breaks.time, town_city.breaks.time[:100])
    np.testing.assert_array_equal(breaks.place, town_city.breaks.place[:100])


def test_statuses_and_durations():
    cells = ["REPAIR COMPLETED", "Not repaired", "incomplete", "In Progress", "Closed - duplicate", "?"]
    assert [Status(code).name[:4] for code in parse_status(pd.Series(cells))] == [
        "COMP", "OPEN", "OPEN", "OPEN", "CANC", "UNKN",
    ]  # fmt: skip
    hours = parse_hours(pd.Series(["4-8 hours", "90 min", "2:30", "1,5", "", "long"], name="Repair days"))
    np.testing.assert_array_equal(hours, [6, 1.5, 2.5, 36, np.nan, np.nan])
