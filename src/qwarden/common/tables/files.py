"""Find the header of a CSV file or a workbook, and read the cells under it as text."""

import csv
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from io import StringIO
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from qwarden.common.tables.numbers import decimal_mark
from qwarden.errors import InputError, require_extra

IsHeader = Callable[[Sequence[str]], bool]
Rows = list[list[str]]

MAX_BYTES = 2**30
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SEPARATORS = ",;\t|"
_HEAD_ROWS = 100
# A few accents cannot tell the Latin code pages apart, so only the commonest of them is on offer.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252", "cp1251", "cp932", "cp949", "gb18030"]


def column_key(name: str) -> str:
    """A name without its case, accents, spaces and punctuation: "Next State" gives "nextstate"."""
    return "".join(letter for letter in unicodedata.normalize("NFKD", name).casefold() if letter.isalnum())


def read_table(path: Path, *, is_header: IsHeader, needs: str = "a column that is needed") -> pd.DataFrame:
    """The rows under the first one that `is_header` accepts, as stripped text, without the empty ones.

    The index holds the row numbers that a spreadsheet shows. `attrs` tells `parse_numbers` how the
    file as a whole writes its numbers. `needs` words what a file with no such row lacks.
    """
    check_file(path)
    read = _read_workbook if path.suffix.lower() in WORKBOOK_SUFFIXES else _read_delimited
    return read(path, is_header, needs)


def read_text(path: Path) -> str:
    check_file(path)
    decoded = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS).best()
    if decoded is None:
        raise InputError(f"{path.name} is not text in a known encoding. Save it as UTF-8.")
    return str(decoded).lstrip("\ufeff")


def find_headings(row: Sequence[str], usual: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """For each role, the heading in the row that comes first among its usual `column_key`s."""
    by_key = {column_key(name): name for name in row}
    return {role: by_key[key] for role, keys in usual.items() for key in reversed(keys) if key in by_key}


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file." if path.is_dir() else f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is larger than the limit of {MAX_BYTES // 2**30} GiB.")


def as_text(cells: pd.DataFrame) -> pd.DataFrame:
    """Typed cells, as a workbook or a map layer holds them, in the form that `read_table` returns."""
    text = cells.astype(object).where(cells.notna(), "").map(_cell_text)
    text.attrs["decimal"] = "."
    return text


def _cell_text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def _read_workbook(path: Path, is_header: IsHeader, needs: str) -> pd.DataFrame:
    require_extra("water", "python_calamine")
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    except CalamineError as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}") from None
    heads = {name: as_text(sheet.head(_HEAD_ROWS)).to_numpy().tolist() for name, sheet in sheets.items()}
    found = {name: row for name, head in heads.items() if (row := _header_row(head, is_header)) is not None}
    if not found:
        raise _no_header(path, heads.values(), needs)
    if len(found) > 1:
        raise InputError(
            f"{path.name} has such a table on {len(found)} sheets ({', '.join(map(str, found))}). "
            "Save the rows that you mean as one sheet."
        )
    ((name, row),) = found.items()
    table = _under_header(as_text(sheets[name].iloc[row:]), first_row=row + 1)
    table.attrs["decimal"] = "."
    return table


def _read_delimited(path: Path, is_header: IsHeader, needs: str) -> pd.DataFrame:
    stream = StringIO(read_text(path), newline=None)
    heads = {separator: list(_rows(path, stream, separator, _HEAD_ROWS)) for separator in _SEPARATORS}
    found = {mark: row for mark, head in heads.items() if (row := _header_row(head, is_header)) is not None}
    if not found:
        raise _no_header(path, heads.values(), needs)
    separator = max(found, key=lambda mark: len(heads[mark][found[mark]]))
    row, head = found[separator], heads[separator]

    _rows(path, stream, separator, row)  # leaves the stream at the header
    width = len(head[row])
    try:
        cells = pd.read_csv(
            stream,
            sep=separator,
            names=range(max(map(len, head[row:])) + 1),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"{path.name} has a broken row, counting from its header: {str(error).strip()}") from None
    cells = pd.DataFrame({column: [cell.strip() for cell in cells[column].tolist()] for column in cells}, dtype=object)
    if (overflowing := (cells.iloc[:, width:].to_numpy() != "").any(axis=1)).any():
        raise InputError(
            f"Row {row + 1 + overflowing.argmax()} of {path.name} has more cells than the header. "
            f"A cell that holds {separator!r} needs quotes around it."
        )
    table = _under_header(cells.iloc[:, :width], first_row=row + 1)
    table.attrs.update(separator=separator, decimal=decimal_mark(table.head(_HEAD_ROWS).to_numpy().ravel()))
    return table


def _rows(path: Path, stream: StringIO, separator: str, count: int) -> Rows:
    stream.seek(0)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    try:
        return [[cell.strip() for cell in row] for row in islice(reader, count)]
    except csv.Error as error:
        raise InputError(f"{path.name} cannot be read as a table at line {reader.line_num}: {error}.") from None


def _header_row(head: Rows, is_header: IsHeader) -> int | None:
    return next((number for number, row in enumerate(head) if any(row) and is_header(row)), None)


def _no_header(path: Path, heads: Iterable[Rows], needs: str) -> InputError:
    fullest = max(([cell for cell in row if cell] for head in heads for row in head), key=len, default=[])
    if not fullest:
        return InputError(f"{path.name} is empty.")
    return InputError(f"{path.name} lacks {needs}. Its columns are: {', '.join(fullest)[:600]}.")


def _under_header(cells: pd.DataFrame, *, first_row: int) -> pd.DataFrame:
    seen: Counter[str] = Counter()
    names = []
    for position, cell in enumerate(cells.iloc[0], start=1):
        name = cell or f"column {position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    body = cells.set_axis(names, axis="columns").set_axis(first_row + np.arange(len(cells))).iloc[1:]
    return body[(body.to_numpy() != "").any(axis=1)]
