"""A file's bytes as text."""

import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from charset_normalizer import from_bytes

from qwarden.errors import InputError

MAX_BYTES = 2**30
ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)
"""What reading a damaged or locked zip file can raise."""

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
# A few accents cannot tell code pages apart, and each further one on offer garbles some UTF-8 files.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class Decoded(NamedTuple):
    text: str
    notes: tuple[str, ...]  # sentences for the user


def decode_file(path: Path, encoding: str | None = None) -> Decoded:
    """The text of a file, or of the one table in a `.zip`. With no `encoding`: UTF-8, UTF-16 or Windows-1252."""
    check_file(path)
    data = _unzipped(path) if path.suffix.lower() == ".zip" else path.read_bytes()
    if encoding is not None:
        try:
            return Decoded(data.decode(encoding).lstrip("\ufeff"), ())
        except LookupError:
            raise InputError(f"`encoding` {encoding!r} is unknown. Try a name such as cp1251 or shift_jis.") from None
        except UnicodeError as error:
            raise InputError(f"{path.name} is not in the `encoding` {encoding}: {error}.") from None
    # Names and codes look like noise to a judge of prose, so the first encoding that fits wins, whatever its score.
    fitting = from_bytes(data, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    match = min(fitting, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Name its `encoding`.")
    note = f"{path.name} is not UTF-8, and was taken as Windows-1252. If its names look wrong, name its `encoding`."
    return Decoded(str(match).lstrip("\ufeff"), (note,) if match.encoding == "cp1252" and not data.isascii() else ())


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file." if path.is_dir() else f"There is no file {path}.")
    _check_size(path, path.stat().st_size)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path.name} is larger than the limit of {MAX_BYTES // 2**30} GiB.")


def _unzipped(path: Path) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            table = _only_table(path, archive.namelist())
            _check_size(path, archive.getinfo(table).file_size)
            return archive.read(table)
    except InputError:
        raise
    except ARCHIVE_ERRORS as error:
        raise InputError(f"{path.name} cannot be read as a zip file: {error}.") from None


def _only_table(path: Path, members: list[str]) -> str:
    # macOS adds a hidden twin of each file.
    files = [name for name in members if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")]
    tables = [name for name in files if name.lower().endswith(_TABLE_SUFFIXES)] or files
    tables = [name for name in tables if not name.lower().endswith(".txt")] or tables  # a readme beside the table
    if len(tables) != 1:
        listed = f" ({', '.join(tables)[:600]})" if tables else ""
        raise InputError(f"{path.name} must hold one CSV file, and holds {len(tables)} files{listed}.")
    return tables[0]
