"""Dates in the spellings that exports use. The order of day and month is never guessed.

A time is taken as the clock showed it: an offset from UTC is dropped, not applied, since applying
it would move a date that was stored as midnight to the day before.
"""

import re
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from dateutil import parser

from qwarden.errors import InputError

_CLOCK = re.compile(
    r"(?:[T\s,]|\bat\b)+(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:[A-Z]{1,4})?\s*(?:[+-]\d\d?:?(?:\d\d)?)?$",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/. ]+(\d\d?)[-/. ]+(\d\d?)\.?|((?:19|20)\d\d)(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d)\.?")
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_UNIX_EPOCH, _EXCEL_EPOCH = datetime(1970, 1, 1), datetime(1899, 12, 30)


class _Calendar(parser.parserinfo):
    """Month names in English, French, German and Spanish."""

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


_CALENDAR = _Calendar()


def parse_dates(column: pd.Series, *, day_first: bool | None = None) -> pd.Series:
    """Text cells as times to the second, with NaT where a cell is blank or no whole date."""
    codes, cells = pd.factorize(column.to_numpy(dtype=object))
    parts = [_split_clock(cell) for cell in cells]
    day_codes, days = pd.factorize(np.array([day for day, _ in parts], dtype=object))
    if day_first is None:
        day_first = shown_day_first(column, required=True)
    midnights = np.array([_read_day(day, bool(day_first)) for day in days], dtype="datetime64[s]")
    times = midnights[day_codes] + np.array([seconds for _, seconds in parts], dtype="timedelta64[s]")
    return pd.Series(times[codes], index=column.index, name=column.name)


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


def _read_day(text: str, day_first: bool) -> datetime | None:
    try:
        if match := _YEAR_FIRST.fullmatch(text):
            year, month, day = (int(part) for part in match.groups() if part)
            return datetime(year, month, day)
        if match := _YEAR_LAST.fullmatch(text):
            day, month = (int(match[1]), int(match[2])) if day_first else (int(match[2]), int(match[1]))
            return datetime(_CALENDAR.convertyear(int(match[3])), month, day)
        if _NUMBER.fullmatch(text):
            return _from_number(float(text.replace(",", ".")))
        return _from_words(text) if any(letter.isalpha() for letter in text) else None
    except (ValueError, OverflowError):
        return None


def _from_number(number: float) -> datetime | None:
    """A spreadsheet's count of days, digits run together, or Unix time. Their sizes tell them apart."""
    if 10_000 <= number < 80_000:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    if 1.9e13 <= number < 2.1e13:
        return datetime.strptime(f"{number:.0f}", "%Y%m%d%H%M%S")
    if 1e8 <= number < 4e9:
        return _UNIX_EPOCH + timedelta(seconds=number)
    if 4e9 <= abs(number) < 4e12:
        return _UNIX_EPOCH + timedelta(milliseconds=number)
    return None


def _from_words(text: str) -> datetime | None:
    # dateutil fills a missing year, month or day from a default. Two defaults expose that.
    defaults = (datetime(2000, 1, 1), datetime(2004, 3, 2))
    one, other = (parser.parse(text, _CALENDAR, default=default, ignoretz=True) for default in defaults)
    return one if one == other else None
