from datetime import date

import pytest

from qwarden.water.model.breaks import end_of_day


@pytest.mark.parametrize(
    ("log", "as_of", "still_open", "recent"),
    [
        ("date,zone\n2020-01-03,A\n2020-01-04,B\n2020-01-10,C\n", None, "", "BC"),
        ("date,zone,status\n2019-02-01,A,open\n2020-01-10,B,completed\n", None, "A", ""),
        ("date,zone,repaired\n2020-01-01,A,\n2020-01-02,B,2020-01-03\n2020-01-04,C,2020-02-01\n", None, "AC", ""),
        ("date,zone,repaired\n2019-01-01,A,\n2019-01-02,B,2019-01-03\n2020-01-04,C,\n", None, "", "C"),
        ("date,zone,repaired,status\n2020-01-01,A,2020-03-01,completed\n", None, "", ""),
        ("date,zone,repaired,status\n2020-01-01,A,2020-03-01,completed\n", date(2020, 2, 1), "A", ""),
    ],
)
def test_which_leaks_are_open(city_of, log, as_of, still_open, recent):
    city = city_of(log, as_of=as_of)
    leaks = city.breaks.leaks_at(end_of_day(city.as_of))
    assert ["".join(city.zones.names.at(city.breaks.place[which])) for which in leaks] == [still_open, recent]
