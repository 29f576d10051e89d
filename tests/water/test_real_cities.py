"""Checks on public break logs, which are not part of the project."""

from functools import cache

import pytest

from qwarden import water
from qwarden.errors import InputError

TORONTO = ("toronto/WatermainBreaks_wgs84.zip", "toronto/neighbourhoods.geojson", None)
TORONTO_WORKBOOK = ("toronto/TO_WatermainBreaks.xlsx", "toronto/neighbourhoods.geojson", "EPSG:7991")
SYRACUSE = ("syracuse/Water_Main_Breaks.csv", "syracuse/neighbourhoods.geojson", None)
KITCHENER = ("kitchener/breaks_2023_lonlat.csv", "kitchener/wards.geojson", None)
KITCHENER_UTM = ("kitchener/breaks_utm_a.csv", "kitchener/wards.geojson", "EPSG:26917")
LOS_ANGELES = ("los_angeles/main_leaks_2010_to_partial_2014.csv", "los_angeles/neighbourhoods.geojson", None)


@cache
def read(folder, log, zones, crs):
    return water.read_city(folder / log, folder / zones, crs=crs)


@pytest.mark.parametrize(
    ("files", "usable", "rows", "borders"),
    [
        (TORONTO, 35_465, 35_465, 352),
        (TORONTO_WORKBOOK, 35_389, 35_465, 352),
        (SYRACUSE, 3_001, 3_042, 74),
        (KITCHENER, 2_752, 2_766, 16),
        (KITCHENER_UTM, 2_796, 2_809, 16),
        (LOS_ANGELES, 4_852, 5_238, 264),
    ],
)
def test_logs_load_as_they_are(real, files, usable, rows, borders):
    city = read(real, *files)
    records = city.records
    assert records.used + records.dropped.get("cancelled", 0) + records.dropped.get("repeated", 0) == usable
    assert records.used + sum(records.dropped.values()) == records.read == rows
    assert len(city.zones.graph.head) == 2 * borders


@pytest.mark.parametrize("files", [TORONTO_WORKBOOK, KITCHENER_UTM])
def test_an_undeclared_system_is_asked_for_with_the_right_one_first(real, files):
    with pytest.raises(InputError, match=f"inside the zones:\n  `crs={files[2]}` "):
        read(real, *files[:2], None)


@pytest.mark.parametrize(
    ("files", "counts", "mixture"), [(TORONTO, 0.483, 0.549), (LOS_ANGELES, 0.495, 0.521), (SYRACUSE, 0.182, 0.184)]
)
def test_the_forecast_beats_counting_and_a_mixture_of_decayed_counts(real, files, counts, mixture):
    models = water.backtest(read(real, *files), settings=water.Settings(epochs=0)).models
    assert models["counts"].bits == pytest.approx(counts, abs=0.005)
    assert models["default"].bits > mixture
