import pandas as pd
import pytest

from qwarden import water
from qwarden.water.model.breaks import Status
from qwarden.water.readers.statuses import parse_status

OPEN = [
    "being repaired", "Open - valve closed", "not fully repaired", "cannot be repaired", "In progress - main closed",
    "Active - void under road",
]  # fmt: skip
WORDS = {
    Status.OPEN: [
        *OPEN, "Valve closed", "can't be fixed", "Repaired?", "temporarily repaired", "Repair failed",
        "Closed - still leaking", "not cancelled", "possible duplicate", "Re-opened", "Unresolved", "No repair yet",
        "Water restored, repair pending", "Partially complete", "Not started", "to be completed",
    ],
    Status.COMPLETED: [
        "REPAIR COMPLETED", "Closed", "Repaired - no leak", "Completed, no further action", "Fixed under warranty",
        "Repaired, road reopened", "Repaired - valve closed", "Complete - new pipe laid",
    ],
    Status.CANCELLED: ["Void", "CANCELLED", "Closed - no leak found", "Not a leak", "False alarm"],
    Status.UNKNOWN: ["", "?", "N/A", "Unknown", "not known", "Void found"],
}  # fmt: skip


def leaks(city):
    plan = water.plan(city, sources="Works", destination="Clinic", settings=water.Settings(epochs=0))
    return sum(row.open_leaks for row in plan.forecast), len(plan.stale_rows)


@pytest.mark.parametrize("status", WORDS)
def test_doubt_beats_completion(status):
    cells = pd.Series(WORDS[status])
    assert cells[parse_status(cells) != status].tolist() == []


def test_six_ways_to_be_open(diamond):
    assert leaks(diamond(status=["repaired"] * 45 + OPEN)) == (6, 0)


@pytest.mark.parametrize(
    "column",
    [
        {"status": ["ACTIVE", "ACTIVE", "RETIRED"] * 17},
        {"status": "Active"},
        {"Pipe status": "Open"},
        {"state": "Ontario"},
    ],
)
def test_a_status_of_something_else_opens_no_leak(diamond, column):
    city = diamond(**column)
    assert leaks(city) == (0, 0) and city.ignored_columns["log"] == tuple(column)


def test_the_leaks_own_status_is_found_beside_the_pipes(diamond):
    assert leaks(diamond(status="ACTIVE", leak_status=["closed"] * 50 + ["open"])) == (1, 0)


def test_columns_of_yes_and_no_are_taken(diamond):
    city = diamond(Repaired=["Y"] * 49 + ["N"] * 2, is_duplicate=[False] * 50 + [True])
    assert leaks(city) == (1, 0) and city.records.dropped_rows == {"cancelled": (52,)}


@pytest.mark.parametrize(
    ("blank", "filler", "expected"),
    [(range(15), "", (0, 0)), ([20, 49], "", (1, 1)), ([49, 50], "1900-01-01", (2, 0)), (range(25, 51), "", (0, 2))],
)
def test_a_blank_repair_date_counts_where_its_neighbours_have_one(diamond, blank, filler, expected):
    days = pd.date_range("2021-01-06", periods=51, freq="29D").strftime("%Y-%m-%d")
    assert leaks(diamond(repair_date=[filler if n in blank else day for n, day in enumerate(days)])) == expected


def test_a_backlog_is_open_though_its_neighbours_are_blank(diamond):
    days = pd.date_range("2021-01-05", periods=51, freq="29D")
    assert leaks(diamond(*["2024-12-28,South,"] * 40, repair_date=days)) == (40, 0)


def test_a_stale_record_is_named_and_closes_nothing(diamond):
    plan = water.plan(diamond(status=["open"] + ["closed"] * 50), sources="Works", destination="Clinic")
    assert (plan.stale_rows, plan.isolate) == ((2,), ()) and "row 2 (South)" in plan.warnings[0]
