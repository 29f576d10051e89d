"""What the release stored for a water utility opens whole, and its JSON keys remain."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

import pytest

pytest.importorskip("geopandas", reason="needs the water extra")

from qwarden import water
from qwarden.common.results import to_plain
from qwarden.water import Kind, Post

FILES = Path(__file__).parent / "files" / "water"


def keys(value, path=()):
    """The path to every key, with the items of a list taken together."""
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in {(*path, key)} | keys(item, (*path, key))}
    return {found for item in value for found in keys(item, path)} if isinstance(value, list) else set()


def test_the_console_log_opens_whole(tmp_path):
    entries = water.Journal(shutil.copy(FILES / "console.sqlite", tmp_path)).entries()
    assert [entry.id for entry in entries] == [1, 2, 3, 4, 5, 6]
    assert {entry.at.isoformat() for entry in entries} == {"2027-01-02T16:18:27+00:00"}
    assert [entry.post for entry in entries] == [
        Post(Kind.DANGEROUS, "night shift", "North", "Low chlorine", key="a"),
        Post(Kind.SAFE, "day shift", "South", "Flushed", until=date(2099, 1, 1)),
        Post(Kind.LEAK, "sensor", "South", time=datetime(2025, 3, 1, 8)),
        Post(Kind.REPAIR, "crew", "South", time=datetime(2025, 3, 2, 9)),
        Post(Kind.CLEAR, "day shift", "North", "Retested"),
        Post(Kind.UNDO, "night shift", undoes=5),
    ]


def test_the_console_log_is_upgraded_only_by_a_console_and_keeps_every_row(tmp_path):
    path = shutil.copyfile(FILES / "console.sqlite", tmp_path / "console.sqlite")

    def stored():
        with closing(sqlite3.connect(path)) as database:
            return [database.execute(query).fetchall() for query in ("PRAGMA user_version", "SELECT * FROM entries")]

    version, rows = stored()
    water.Journal(path, create=False).entries()
    assert version == [(1,)] and path.read_bytes() == (FILES / "console.sqlite").read_bytes()
    with closing(
        water.Desk(water.read_city(FILES / "log.csv", links=FILES / "links.csv"), water.Journal(path))
    ) as desk:
        marks = desk.situation(water.View()).marks
    assert stored() == [[(2,)], rows]
    assert {(mark.place, mark.mark, mark.who) for mark in marks} == {
        ("North", "dangerous", "night shift"),
        ("South", "safe", "day shift"),
    }


def test_every_key_of_a_plan_remains():
    city = water.read_city(FILES / "log.csv", links=FILES / "links.csv")
    plan = water.plan(city, sources=["Works"], destination="Clinic", dangerous=["North"])
    assert keys(json.loads((FILES / "plan.json").read_text(encoding="utf-8"))) <= keys(to_plain(plan))
