from datetime import date

import pytest

from qwarden import water
from qwarden.errors import InputError

LOG = "date,zone\n2020-01-01,B\n2020-01-20,E\n2020-01-30,E\n"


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


@pytest.mark.parametrize("headings", ["Date marked,Valid until", "ValidFrom,ExpiryDate", "Effective date,valid_to"])
def test_a_marks_days_are_found_under_other_headings(city_of, write, headings):
    file = write("marks.csv", f"zone,mark,{headings}\nB,safe,1/20/20,12/31/85\n")
    [mark] = water.read_marks(file, city_of(LOG).zones.names)
    assert (mark.since, mark.until) == (date(2020, 1, 20), date(2085, 12, 31))


@pytest.mark.parametrize(
    ("heading", "cell", "cause"),
    [
        ("Bis", "2020-02-01", "'Bis'"),
        ("Active", "no", "'Active'"),
        ("Days", "7", "'Days'"),
        ("until", "1900-01-01", "blank"),
    ],
)
def test_what_could_end_a_mark_is_taken_or_refused(city_of, write, heading, cell, cause):
    with pytest.raises(InputError, match=cause):
        water.read_marks(write("marks.csv", f"zone,mark,{heading}\nB,dangerous,{cell}\n"), city_of(LOG).zones.names)
