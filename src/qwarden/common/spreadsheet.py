"""CSV that a spreadsheet opens as it was meant: in UTF-8, and with no text run as a formula."""

import csv
import re
from collections.abc import Iterable
from decimal import Decimal
from io import StringIO
from typing import Any

_NEEDS_GUARD = ("=", "+", "-", "@", "\t", "\r", "'")
_NEGATIVE = re.compile(r"-\d+(\.\d+)?")


def csv_text(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    text = StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([f"'{cell}" if _needs_guard(cell) else cell for cell in row] for row in rows)
    # Excel reads accents rightly only after a byte-order mark.
    return text.getvalue() if text.getvalue().isascii() else "\ufeff" + text.getvalue()


def frame_text(frame: Any) -> str:
    """A DataFrame whose cells may have been read as text. A negative number stays a number."""
    rows = frame.itertuples(index=False, name=None)
    return csv_text(frame.columns, (map(_number_or_cell, row) for row in rows))


def _number_or_cell(cell: object) -> object:
    return Decimal(cell) if isinstance(cell, str) and _NEGATIVE.fullmatch(cell) else cell


def unguarded(cell: str) -> str:
    """The text that `csv_text` was given."""
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell


def _needs_guard(cell: object) -> bool:
    return isinstance(cell, str) and cell.startswith(_NEEDS_GUARD)
