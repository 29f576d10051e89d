"""Find the header of a CSV file, a workbook or a DataFrame, and read the cells under it as text."""

import csv
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from io import BytesIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import TextIO, TypeAlias

import numpy as np
import pandas as pd

from qwarden.common.tables.numbers import decimal_mark
from qwarden.common.tables.text import check_file, decode_file
from qwarden.errors import InputError, require_extra

TableSource: TypeAlias = Path | str | pd.DataFrame
IsHeader = Callable[[Sequence[str]], bool]
Needs = str | Callable[[Sequence[str]], str]
Rows = list[list[str]]

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SEPARATORS = ",;\t|"
_HEAD_ROWS = 100


def column_key(name: str) -> str:
    """A name without its case, accents, spaces and punctuation: "Next State" gives "nextstate"."""
    return "".join(letter for letter in unicodedata.normalize("NFKD", name).casefold() if letter.isalnum())


def source_name(source: TableSource) -> str:
    """What a message calls a table."""
    return "the DataFrame" if isinstance(source, pd.DataFrame) else Path(source).name


def source_files(*sources: TableSource | None) -> tuple[Path, ...]:
    """The files among some tables, which no output may overwrite."""
    return tuple(Path(source) for source in sources if isinstance(source, Path | str))


def read_table(
    source: TableSource, *, is_header: IsHeader, needs: Needs = "a column that is needed", encoding: str | None = None
) -> pd.DataFrame:
    """The rows under the first one that `is_header` accepts, as stripped text, without the empty ones.

    The index holds the row numbers that a spreadsheet shows: a DataFrame's first row is 2. `attrs["notes"]` holds
    sentences for the user, and the rest of `attrs` tells `parse_numbers` how the table writes its numbers.
    `needs` words what a table with no such row lacks, and may be a function of its likely headings.
    """
    if isinstance(source, pd.DataFrame):
        return _read_frame(source, is_header, needs)
    path = Path(source)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _read_workbook(path, is_header, needs)
    return _read_delimited(path, is_header, needs, encoding)


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode_file(path, encoding).text


def find_headings(row: Sequence[str], usual: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """For each role, the heading in the row that comes first among its usual `column_key`s."""
    by_key = {column_key(name): name for name in row}
    return {role: by_key[key] for role, keys in usual.items() for key in reversed(keys) if key in by_key}


def as_text(cells: pd.DataFrame) -> pd.DataFrame:
    """Typed cells, as a workbook or a map layer holds them, in the form that `read_table` returns."""
    text = _side_by_side([_column_text(column) for _, column in cells.items()], cells.index)
    text.columns = cells.columns
    text.attrs = {"decimal": ".", "notes": ()}
    return text


def _side_by_side(columns: Sequence[np.ndarray], index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(columns)), index=index, dtype=object, copy=False)


def _column_text(column: pd.Series) -> np.ndarray:
    # Each distinct value is spelt once. Among objects, though, True would pass for 1, and a list cannot be looked up.
    codes, values = (np.arange(len(column)), column) if column.dtype == object else pd.factorize(column)
    spelt = np.array([*map(_cell_text, values.tolist()), ""], dtype=object)
    return spelt[np.where(column.isna(), -1, codes)]


def _cell_text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def _read_frame(frame: pd.DataFrame, is_header: IsHeader, needs: Needs) -> pd.DataFrame:
    if named_levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named_levels)
    header = [_cell_text(name) for name in frame.columns]
    if not is_header(header):
        raise _no_header(source_name(frame), [[header]], needs)
    return _under_header(header, as_text(pd.DataFrame(frame)), header_row=1, decimal=".", notes=())


def _read_workbook(path: Path, is_header: IsHeader, needs: Needs) -> pd.DataFrame:
    check_file(path)
    require_extra("water", "python_calamine")
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    except CalamineError as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}") from None
    heads = {name: as_text(sheet.head(_HEAD_ROWS)).to_numpy().tolist() for name, sheet in sheets.items()}
    found = {name: row for name, head in heads.items() if (row := _header_row(head, is_header)) is not None}
    if not found:
        raise _no_header(path.name, heads.values(), needs)
    if len(found) > 1:
        raise InputError(
            f"{path.name} has such a table on {len(found)} sheets ({', '.join(map(str, found))}). "
            "Save the rows that you mean as one sheet."
        )
    ((name, row),) = found.items()
    cells = as_text(sheets[name].iloc[row + 1 :])
    return _under_header(heads[name][row], cells, header_row=row + 1, decimal=".", notes=())


def _read_delimited(path: Path, is_header: IsHeader, needs: Needs, encoding: str | None) -> pd.DataFrame:
    text, notes = decode_file(path, encoding)
    stream = TextIOWrapper(BytesIO(text.encode(errors="replace")), "utf-8")  # a quarter of the size of a StringIO
    del text
    heads = {separator: list(_rows(path, stream, separator, _HEAD_ROWS)) for separator in _SEPARATORS}
    found = {mark: row for mark, head in heads.items() if (row := _header_row(head, is_header)) is not None}
    if not found:
        raise _no_header(path.name, heads.values(), needs)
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
    stream.close()
    stripped = [np.fromiter(map(str.strip, cells.pop(column).to_numpy()), object, len(cells)) for column in list(cells)]
    cells = _side_by_side(stripped, cells.index)
    if (overflowing := _any_filled(cells.iloc[:, width:])).any():
        raise InputError(
            f"Row {row + 1 + overflowing.argmax()} of {path.name} has more cells than the header. "
            f"A cell that holds {separator!r} needs quotes around it."
        )
    table = _under_header(head[row], cells.iloc[1:, :width], header_row=row + 1, separator=separator, notes=notes)
    table.attrs["decimal"] = decimal_mark(table.head(_HEAD_ROWS).to_numpy().ravel())
    return table


def _rows(path: Path, stream: TextIO, separator: str, count: int) -> Rows:
    stream.seek(0)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    try:
        return [[cell.strip() for cell in row] for row in islice(reader, count)]
    except csv.Error as error:
        raise InputError(f"{path.name} cannot be read as a table at line {reader.line_num}: {error}.") from None


def _header_row(head: Rows, is_header: IsHeader) -> int | None:
    return next((number for number, row in enumerate(head) if any(row) and is_header(row)), None)


def _no_header(name: str, heads: Iterable[Rows], needs: Needs) -> InputError:
    headings = max(map(_likely_headings, heads), key=len, default=[])
    if not headings:
        return InputError(f"{name} is empty.")
    lacking = needs if isinstance(needs, str) else needs(headings)
    return InputError(f"{name} lacks {lacking}. Its columns are: {', '.join(headings)[:600]}.")


def _likely_headings(head: Rows) -> list[str]:
    """The first row that reaches as far right as most do. A title falls short, and a blank first heading does not."""
    rows = [(max(place for place, cell in enumerate(row) if cell), row) for row in head if any(row)]
    usual = mode(reach for reach, _ in reversed(rows)) if rows else 0
    return next(([cell for cell in row if cell] for reach, row in rows if reach >= usual), [])


def _under_header(header: Sequence[str], cells: pd.DataFrame, *, header_row: int, **attrs: object) -> pd.DataFrame:
    seen: Counter[str] = Counter()
    names = []
    for position, cell in enumerate(header, start=1):
        name = cell or f"column {position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    body = cells.set_axis(names, axis="columns").set_axis(header_row + 1 + np.arange(len(cells)))
    table = body if (filled := _any_filled(body)).all() else body[filled]
    table.attrs.update(attrs.items())
    return table


def _any_filled(cells: pd.DataFrame) -> np.ndarray:
    filled = np.zeros(len(cells), bool)
    for position in range(cells.shape[1]):  # pandas 2 would keep the columns of `items`, with stale `attrs`
        filled[~filled] = cells.iloc[:, position].to_numpy()[~filled] != ""
    return filled
