"""What operators and sensors have told the console: an SQLite log that is only ever added to."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple, dataclass, fields
from datetime import date, datetime
from enum import StrEnum
from os import PathLike
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from qwarden.errors import InputError

SCHEMA_VERSION = 2  # 1 has the same table, and no entry of the kind "stuck"
_APPLICATION_ID = int.from_bytes(b"qwdn")
_SCHEMA = (
    """CREATE TABLE entries (
        id INTEGER PRIMARY KEY, at TEXT NOT NULL, kind TEXT NOT NULL, who TEXT NOT NULL, place TEXT NOT NULL,
        reason TEXT NOT NULL, until TEXT, time TEXT, undoes INTEGER UNIQUE REFERENCES entries, key TEXT UNIQUE
    )""",
    *(
        f"CREATE TRIGGER no_{change} BEFORE {change} ON entries BEGIN SELECT RAISE(ABORT, 'append only'); END"
        for change in ("update", "delete")
    ),
    f"PRAGMA application_id = {_APPLICATION_ID}",
)
_UPGRADE = (
    # A REPLACE deletes without firing the trigger for that.
    """CREATE TRIGGER IF NOT EXISTS no_replace BEFORE INSERT ON entries
    WHEN EXISTS (SELECT 1 FROM entries WHERE id = NEW.id OR undoes = NEW.undoes OR key = NEW.key)
    BEGIN SELECT RAISE(ABORT, 'append only'); END""",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)


def journal_beside(log: Path) -> Path:
    """Where a break log's console keeps its entries, unless it is told otherwise."""
    return log.with_suffix(".console.sqlite")


class Kind(StrEnum):
    DANGEROUS = "dangerous"
    SAFE = "safe"
    CLEAR = "clear"
    LEAK = "leak"
    REPAIR = "repair"
    STUCK = "stuck"  # of a valve
    UNDO = "undo"


@dataclass(frozen=True)
class Post:
    """What someone says."""

    kind: Kind
    who: str
    place: str = ""
    reason: str = ""
    until: date | None = None  # a mark's last day in force
    time: datetime | None = None  # of a leak or repair, by the local clock; None for the moment of posting
    undoes: int | None = None
    key: str | None = None  # the sender's name for this event, by which a repeat is known


@dataclass(frozen=True)
class Entry:
    id: int
    at: datetime  # when it was written, with the offset of the local clock
    post: Post

    @property
    def time(self) -> datetime:
        return self.post.time or self.at.replace(tzinfo=None)


_STORED = TypeAdapter(Entry)
_SAID = tuple(each.name for each in fields(Post))


class ConflictError(InputError):
    """The post is well formed, but at odds with what the log holds."""


Admit = Callable[[Post, Sequence[Entry]], Entry | None]
"""Gives the entry that a post repeats, or None if it is new. Raises to refuse it."""


class Journal:
    """Any number of threads and processes may share one file. Without `create`, the file is never changed."""

    def __init__(self, file: str | PathLike[str], *, create: bool = True) -> None:
        self.path = Path(file)
        self._known: tuple[Entry, ...] = ()
        if not create and not self.path.is_file():
            raise InputError(f"There is no file {self.path}.")
        with self._connect(write=create) as database:
            owner, version = (
                database.execute(f"PRAGMA {key}").fetchone()[0] for key in ("application_id", "user_version")
            )
            if create and not owner and not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _SCHEMA:
                    database.execute(statement)
            elif owner != _APPLICATION_ID:
                raise InputError(f"{self.path} is not a console's log. Give another file with `db`.")
            elif not 1 <= version <= SCHEMA_VERSION:
                raise InputError(
                    f"{self.path} has schema version {version}, and this qwarden reads 1 to {SCHEMA_VERSION}."
                )
            _check_whole(database)
            if create and version < SCHEMA_VERSION:
                for statement in _UPGRADE:
                    database.execute(statement)

    def entries(self) -> tuple[Entry, ...]:
        with self._connect() as database:
            return self._catch_up(database)

    def add(self, post: Post, at: datetime, admit: Admit) -> tuple[Entry, bool]:
        """The entry, and whether it is new. By the time this returns, it is on the disk."""
        with self._connect(write=True) as database:
            if repeated := admit(post, self._catch_up(database)):
                return repeated, False
            values = [value.isoformat() if isinstance(value, date) else value for value in (at, *astuple(post))]
            cursor = database.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
        return Entry(cursor.lastrowid or 0, at, post), True

    def _catch_up(self, database: sqlite3.Connection) -> tuple[Entry, ...]:
        known = self._known
        rows = database.execute("SELECT * FROM entries WHERE id > ? ORDER BY id", (known[-1].id if known else 0,))
        if fresh := tuple(map(_entry, rows)):
            self._known = known = known + fresh
        return known

    @contextmanager
    def _connect(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as database:
                database.execute("PRAGMA synchronous = EXTRA")
                database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield database
                database.execute("COMMIT")
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise OSError(f"The console's log {self.path} cannot be used: {error}.") from None


def _check_whole(database: sqlite3.Connection) -> None:
    """SQLite reads past much damage, and a mark would be lost in silence."""
    if (finding := database.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
        raise sqlite3.DatabaseError(f"it is damaged ({finding.splitlines()[-1]})")
    if (_SCHEMA[0],) not in database.execute("SELECT sql FROM sqlite_master").fetchall():
        raise sqlite3.DatabaseError("its table of entries is damaged")


def _entry(row: tuple) -> Entry:
    number, at, *said = row
    post = dict(zip(_SAID, said, strict=True))
    with suppress(ValidationError):
        entry = _STORED.validate_python({"id": number, "at": at, "post": post})
        if entry.time.tzinfo is None:
            return entry
    raise sqlite3.DatabaseError(f"entry {number} is damaged")
