import shutil
import sqlite3
from contextlib import closing, suppress
from random import Random

import pytest
from released.keys import FILES

from qwarden import water
from qwarden.errors import InputError

ROW = "'2020-01-01T00:00:00+00:00', 'clear', 'x', 'North', '', NULL, NULL"


@pytest.fixture
def released(tmp_path):
    return shutil.copyfile(FILES / "water" / "console.sqlite", tmp_path / "log.console.sqlite")


@pytest.mark.parametrize("row", [f"1, {ROW}, NULL, NULL", f"NULL, {ROW}, NULL, 'a'", f"NULL, {ROW}, 5, NULL"])
def test_a_log_of_the_release_keeps_its_entries_and_gains_a_guard_against_replace(released, row):
    before = water.Journal(released, create=False).entries()
    water.Journal(released)
    with closing(sqlite3.connect(released, isolation_level=None)) as database:
        with pytest.raises(sqlite3.IntegrityError, match="append only"):
            database.execute(f"INSERT OR REPLACE INTO entries VALUES ({row})")
        database.execute(f"INSERT INTO entries VALUES (NULL, {ROW}, NULL, NULL)")
    assert water.Journal(released).entries()[:-1] == before


@pytest.mark.parametrize("change", [("'clear'", "'risky'"), ("'2020-", "'soon-"), ("'x'", "x'ff'")])
def test_a_damaged_entry_is_named(released, change):
    with closing(sqlite3.connect(released, isolation_level=None)) as database:
        database.execute(f"INSERT INTO entries VALUES (NULL, {ROW.replace(*change)}, NULL, NULL)")
    with pytest.raises(OSError, match="entry 7 is damaged"):
        water.Journal(released).entries()


def test_damage_anywhere_is_refused_or_loses_no_entry(released):
    whole, random, read = released.read_bytes(), Random(0), []
    used = [place for place, byte in enumerate(whole) if byte]
    for trial in range(300):
        damaged = bytearray(whole[: random.randrange(len(whole))] if trial < 20 else whole)
        if trial >= 20:
            damaged[random.choice(used)] = random.randrange(256)
        released.write_bytes(damaged)
        with suppress(InputError, OSError):
            read.append(len(water.Journal(released, create=False).entries()))
    assert set(read) == {6} and len(read) < 250
