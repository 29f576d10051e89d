"""Dates in the spellings that exports use. The order of day and month is never guessed.

A time is taken as the clock showed it: an offset from UTC is dropped, not applied, since applying
it would move a date that was stored as midnight to the day before.

A column is read as a whole: its numbers all count one unit, and its two-digit years all lie in one span of a century.
"""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from enum import Enum, auto

import numpy as np
import pandas as pd
from dateutil import parser

from qwarden.errors import InputError

_CLOCK = re.compile(
    r"(?:[T\s,]|\bat\b)+(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:[A-Z]{1,4})?\s*(?:[+-]\d\d?:?(?:\d\d)?)?$",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/. ]+(\d\d?)[-/. ]+(\d\d?)\.?")
_YEAR_LAST = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d)\.?")
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_UNIX_EPOCH, _EXCEL_EPOCH = datetime(1970, 1, 1), datetime(1899, 12, 30)


class _Unit(Enum):
    """What a column's numbers count. Unix time is listed from its finest unit."""

    NANOSECONDS = auto()
    MICROSECONDS = auto()
    MILLISECONDS = auto()
    SECONDS = auto()
    DAYS = auto()  # a spreadsheet's
    DIGITS = auto()  # 20240131, or 20240131153000


_IN_A_SECOND = {_Unit.NANOSECONDS: 1e9, _Unit.MICROSECONDS: 1e6, _Unit.MILLISECONDS: 1e3, _Unit.SECONDS: 1.0}
_DIGITS = re.compile(r"(1[89]|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d([0-5]\d)?)?")


class _Calendar(parser.parserinfo):
    """Month names in English, French, German and Spanish, and a century that ends with `last_year`."""

    MONTHS = [  # noqa: RUF012
        tuple(spellings.split())
        for spellings in (
            "jan january janv janvier januar ene enero",
            "feb february fév févr février februar febrero",
            "mar march mars mär mrz märz marzo",
            "apr april avr avril abr abril",
            "may mai mayo",
            "jun june juin juni junio",
            "jul july juil juillet juli julio",
            "aug august août ago agosto",
            "sep sept september septembre septiembre",
            "oct october octobre okt oktober octubre",
            "nov november novembre noviembre",
            "dec december déc décembre dez dezember dic diciembre",
        )
    ]
    JUMP = [*parser.parserinfo.JUMP, "de"]  # noqa: RUF012

    def __init__(self, last_year: int) -> None:
        super().__init__()
        self.last_year = last_year

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified or year > 99 else self.last_year - (self.last_year - year) % 100


def parse_dates(column: pd.Series, *, day_first: bool | None = None, last_year: int | None = None) -> pd.Series:
    """Text cells as times to the second, with NaT where a cell is blank or no whole date.

    A two-digit year is the latest that is not after `last_year`, by default this one.
    """
    codes, cells = pd.factorize(column.to_numpy(dtype=object))
    parts = [_split_clock(cell) for cell in cells]
    day_codes, days = pd.factorize(np.array([day for day, _ in parts], dtype=object))
    if day_first is None:
        day_first = shown_day_first(column, required=True)
    calendar, unit = _Calendar(last_year or date.today().year), _shared_unit(filter(_NUMBER.fullmatch, days))
    midnights = np.array([_read_day(day, bool(day_first), calendar, unit) for day in days], dtype="datetime64[s]")
    times = midnights[day_codes] + np.array([seconds for _, seconds in parts], dtype="timedelta64[s]")
    return pd.Series(times[codes], index=column.index, name=column.name)


def parse_clock(column: pd.Series) -> np.ndarray:
    """Times of day, as 13:30, 1:30 pm, 1330 or a spreadsheet's share of a day. NaT where a cell holds none."""

    def read(cell: str) -> int | None:
        if re.fullmatch(r"0[.,]\d{3,}|0[.,]\d?5", cell):
            return round(float(cell.replace(",", ".")) * 86_400)
        spelt = re.sub(r"(?i)^(\d\d?)[.h]?(\d\d)(?=$| ?[ap])", r"\1:\2", cell)
        spelt = re.sub(r"(?i)^(\d\d?)(?= ?[ap]\.?m)", r"\1:00", spelt)
        rest, seconds = _split_clock(text := f"day {spelt}")
        return None if rest in ("", text) else seconds

    codes, cells = pd.factorize(column.to_numpy(dtype=object))
    return np.array([read(cell) for cell in cells], dtype="timedelta64[s]")[codes]


def shown_day_first(column: pd.Series, *, required: bool = False) -> bool | None:
    """Whether the cells put the day before the month, or None where they do not show it.

    If it is `required`, a column whose meaning hangs on the order is refused.
    """
    witnesses: dict[bool | None, str] = {}
    for cell in column.unique():
        if match := _YEAR_LAST.match(cell):
            first, second = int(match[1]), int(match[2])
            if first != second and min(first, second) <= 12 and max(first, second) <= 31:
                witnesses.setdefault(True if first > 12 else False if second > 12 else None, cell)

    def cite(order: bool | None) -> str:
        return f"{witnesses[order]!r} (row {(column == witnesses[order]).idxmax()})"

    if (True in witnesses) != (False in witnesses):
        return True in witnesses
    if not (required and witnesses):
        return None
    cause = (
        f"{cite(True)} has the day first and {cite(False)} the month"
        if True in witnesses
        else f"{cite(None)} could have the day or the month first"
    )
    raise InputError(f"In column {column.name!r}, {cause}. Give `day_first=True` or `day_first=False`.")


def _split_clock(cell: str) -> tuple[str, int]:
    """The text of the day, and the seconds since its midnight."""
    if ":" not in cell or not (clock := _CLOCK.search(cell)):
        return cell, 0
    hour, minute, second = int(clock[1]), int(clock[2]), int(clock[3] or 0)
    if hour > 24 or minute > 59 or second > 60:
        return "", 0
    if clock[4]:
        hour = hour % 12 + (12 if clock[4] in "pP" else 0)
    return cell[: clock.start()], 3600 * hour + 60 * minute + second


def _read_day(text: str, day_first: bool, calendar: _Calendar, unit: _Unit | None) -> datetime | None:
    try:
        if match := _YEAR_FIRST.fullmatch(text):
            year, month, day = map(int, match.groups())
            return datetime(year, month, day)
        if match := _YEAR_LAST.fullmatch(text):
            day, month = (int(match[1]), int(match[2])) if day_first else (int(match[2]), int(match[1]))
            return datetime(calendar.convertyear(int(match[3]), len(match[3]) == 4), month, day)
        if _NUMBER.fullmatch(text):
            return unit and _from_number(text, unit)
        return _from_words(text, calendar) if any(letter.isalpha() for letter in text) else None
    except (ValueError, OverflowError):
        return None


def _shared_unit(numbers: Iterable[str]) -> _Unit | None:
    """The unit that most of the numbers suggest."""
    votes = Counter(filter(None, map(_suggested_unit, numbers)))
    # Near 1970 a fine unit gives small numbers, which pass for a coarser one. So it needs no majority.
    fine = (unit for unit in _IN_A_SECOND if votes[unit] > votes.total() / 3)
    return next(fine, max(votes, key=lambda unit: (votes[unit], -unit.value), default=None))


def _suggested_unit(text: str) -> _Unit | None:
    number = float(text.replace(",", "."))
    if _DIGITS.fullmatch(text):
        return _Unit.DIGITS
    if 10_000 <= number < 80_000:
        return _Unit.DAYS
    if abs(number) < 1e8:
        return None
    return next((unit for unit in reversed(_IN_A_SECOND) if abs(number) < 4e9 * _IN_A_SECOND[unit]), None)


def _from_number(text: str, unit: _Unit) -> datetime | None:
    number = float(text.replace(",", "."))
    if unit is _Unit.DIGITS:
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S") if _DIGITS.fullmatch(text) else None
    if unit is _Unit.DAYS:
        # A bare year would pass for a day in 1905.
        return None if 1800 <= number <= 2200 else _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    return _UNIX_EPOCH + timedelta(seconds=number / _IN_A_SECOND[unit])


def _from_words(text: str, calendar: _Calendar) -> datetime | None:
    # dateutil fills a missing year, month or day from a default. Two defaults expose that.
    defaults = (datetime(2000, 1, 1), datetime(2004, 3, 2))
    one, other = (parser.parse(text, calendar, default=default, ignoretz=True) for default in defaults)
    return one if one == other else None
