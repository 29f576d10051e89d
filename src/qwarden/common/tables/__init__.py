"""A table as people really save it, in; text cells, numbers and dates, out."""

from qwarden.common.tables.dates import parse_dates, shown_day_first
from qwarden.common.tables.files import as_text, check_file, column_key, find_headings, read_table, read_text
from qwarden.common.tables.numbers import parse_numbers

__all__ = [
    "as_text", "check_file", "column_key", "find_headings", "parse_dates", "parse_numbers", "read_table", "read_text",
    "shown_day_first",
]  # fmt: skip
