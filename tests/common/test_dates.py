from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

from qwarden.common.tables import parse_dates
from qwarden.common.tables.dates import parse_clock


def days(*cells, **options):
    return (
        parse_dates(pd.Series(cells, dtype=object), **options).to_numpy().astype("datetime64[D]").astype(str).tolist()
    )


def test_a_column_around_1970_has_one_unit():
    cells = ("-441676800000", "-5270400000", "-1036800000", "0", "777600000", "3456000000", "31536000000")
    assert days(*cells) == [
        "1956-01-03", "1969-11-01", "1969-12-20", "1970-01-01", "1970-01-10", "1970-02-10", "1971-01-01",
    ]  # fmt: skip


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("years", [(1950, 2025), (1965, 1976), (2020, 2021)])
def test_unix_time_of_any_unit_and_era(unit, years):
    first, last = (np.datetime64(f"{year}-01-01").astype(int) for year in years)
    times = np.random.default_rng(0).integers(first, last, 60).astype("datetime64[D]")
    assert days(*map(str, times.astype(f"datetime64[{unit}]").astype(np.int64))) == times.astype(str).tolist()


def test_a_number_of_another_unit_is_no_date():
    assert days("45000", "45001", "1700000000000", "2011") == ["2023-03-15", "2023-03-16", "NaT", "NaT"]
    assert days("20240131", "202402011530", "45000") == ["2024-01-31", "2024-02-01", "NaT"]


@pytest.mark.parametrize("spelling", ["%m/%d/%y", "%d-%b-%y", "%B %d, %y"])
def test_two_digit_years_are_never_ahead(spelling):
    real = [date(year, 7, 26) for year in range(date.today().year - 99, date.today().year + 1)]
    assert days(*(day.strftime(spelling) for day in real)) == list(map(str, real))
    assert days(date(2095, 7, 26).strftime(spelling), last_year=2099) == ["2095-07-26"]


def test_times_of_day():
    cells = pd.Series(["13:30", "13:30:00", "1:30 PM", "1330", "13h30", "0.5625", str(datetime(1899, 12, 30, 13, 30))])
    assert parse_clock(cells).astype(int).tolist() == [48_600] * 7
    assert np.isnat(parse_clock(pd.Series(["", "noonish", "25:61", "5"]))).all()
