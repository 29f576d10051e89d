"""A table as people really save it, in; text cells, numbers and dates, out."""

from qwarden.common.tables.dates import parse_dates, shown_day_first
from qwarden.common.tables.files import (
    TableSource,
    as_text,
    column_key,
    find_headings,
    read_table,
    read_text,
    source_files,
    source_name,
)
from qwarden.common.tables.numbers import parse_numbers
from qwarden.common.tables.text import check_file, decode_file

__all__ = [
    "TableSource", "as_text", "check_file", "column_key", "decode_file", "find_headings", "parse_dates",
    "parse_numbers", "read_table", "read_text", "shown_day_first", "source_files", "source_name",
]  # fmt: skip
