from datetime import date, datetime, time, timedelta

import pandas as pd
import pytest

from qwarden import water
from qwarden.errors import InputError

LAST = date(2024, 12, 25)


@pytest.mark.parametrize(
    ("days", "reason"),
    [
        ([f"2142-03-0{n}" for n in range(1, 7)], "dated after today"),
        ([date.today() + timedelta(days=1)], "dated after today"),
        (["9999-12-31"] * 3, "dated after today"),
        (["2026-12-25"], "a stray date"),
        ([f"2026-03-0{n}" for n in range(1, 7)], "a stray date"),
        (["1900-01-01"] * 10, "a placeholder for a date"),
        (["1899-12-30", "0001-01-01", "1970-01-01"], "a placeholder for a date"),
        (["1999-09-09"] * 30, "a placeholder for a date"),
    ],
)
def test_a_date_that_cannot_be_is_left_out_and_counted(diamond, days, reason):
    city = diamond(*(f"{day},South" for day in days))
    assert (city.as_of, city.records.used) == (LAST, 51)
    assert city.records.dropped_rows == {reason: tuple(range(53, 53 + len(days)))}


def test_a_late_row_is_kept_where_it_is_vouched_for(diamond):
    assert "`as_of=2026-12-25`" in diamond("2026-12-25,South").warnings[0]
    assert diamond("2026-12-25,South", options={"as_of": date(2026, 12, 25)}).records.used == 52
    assert diamond(f"{date.today()},South,open", status="repaired").as_of == date.today()
    with pytest.raises(InputError, match="after today"):
        diamond(options={"as_of": date.today() + timedelta(days=1)})


def test_1970_is_a_real_date_in_a_log_that_runs_through_it(city_of):
    assert city_of("date,zone\n1969-12-20,A\n1970-01-01,A\n1970-02-10,A\n").records.used == 3


def test_a_time_column_completes_the_midnight_of_a_workbook(grid, tmp_path):
    rows = pd.DataFrame({"date": datetime(2020, 1, 1), "time": [time(13, 30), time(8)], "zone": ["A", "B"]})
    rows.to_excel(tmp_path / "log.xlsx", index=False)
    times = water.read_city(tmp_path / "log.xlsx", grid()).breaks.time.tolist()
    assert times == [datetime(2020, 1, 1, 8), datetime(2020, 1, 1, 13, 30)]


def test_a_date_under_another_name_is_pointed_to(city_of):
    with pytest.raises(InputError, match=r"`columns.date=finish_date`.*finish_date, zone"):
        city_of(",finish_date,zone\n0,2020-01-01,A\n")
