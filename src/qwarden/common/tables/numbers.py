"""Numbers with a decimal point or a decimal comma, and with or without thousands marks."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from qwarden.errors import InputError

_THOUSANDS = {".": ",", ",": "."}
_SPELLING = {
    decimal: re.compile(
        rf"[+-]?(?=[{decimal}]?\d)([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d*)([{decimal}]\d*)?([eE][+-]?\d+)?"
    )
    for decimal, group in _THOUSANDS.items()
}
_DECORATION = str.maketrans("−–(", "---", " '’$€£¥)")


def parse_numbers(column: pd.Series) -> pd.Series:
    """Text cells as floats, with NaN where a cell is blank or no finite number.

    A cell such as 1,234 is read as the rest of its column is, or failing that the rest of its file.
    """
    codes, distinct = pd.factorize(column.to_numpy(dtype=object), use_na_sentinel=False)
    values = _read_cells(list(map(str, distinct)), column)
    values[~np.isfinite(values)] = np.nan
    return pd.Series(values[codes], index=column.index, name=column.name)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, if the cells that can be read in only one way agree on it."""
    marks = {next(iter(readings)) for cell in cells if len(readings := _readings(cell)) == 1}
    return marks.pop() if len(marks) == 1 else None


def _read_cells(cells: list[str], column: pd.Series) -> np.ndarray:
    # Only where semicolons or decimal commas are in use might a point stand for thousands.
    point_is_decimal = column.attrs.get("separator") != ";" and column.attrs.get("decimal") != ","
    if point_is_decimal:
        with suppress(ValueError):
            return np.fromiter((float(cell or "nan") for cell in cells), float, len(cells))
    mark = decimal_mark(cells) or column.attrs.get("decimal")
    values = np.full(len(cells), np.nan)
    for position, cell in enumerate(cells):
        readings = _readings(cell)
        if len(set(readings.values())) == 1:
            values[position] = next(iter(readings.values()))
        elif readings and (mark or (point_is_decimal and "," not in cell)):
            values[position] = readings[mark or "."]
        elif readings:
            small, large = sorted(readings.values(), key=abs)
            raise InputError(
                f"In column {column.name!r}, row {(column == cell).idxmax()}, {cell!r} could be {small:g} or "
                f"{large:.0f}. Write it without a thousands mark, or with one more decimal."
            )
    return values


def _readings(cell: str) -> dict[str, float]:
    """The value of a cell under each decimal mark that it allows."""
    bare = unicodedata.normalize("NFKC", cell).translate(_DECORATION)
    scale = 100 if bare.endswith("%") else 1
    bare = bare.removesuffix("%")
    return {
        decimal: float(bare.replace(_THOUSANDS[decimal], "").replace(decimal, ".")) / scale
        for decimal, spelling in _SPELLING.items()
        if spelling.fullmatch(bare)
    }
