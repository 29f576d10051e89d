"""A table as people really save it, in; text cells, numbers and dates, out."""

from qwarden.tables.dates import parse_dates
from qwarden.tables.files import column_key, read_table
from qwarden.tables.numbers import parse_numbers

__all__ = ["column_key", "parse_dates", "parse_numbers", "read_table"]
