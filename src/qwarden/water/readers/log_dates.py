"""When each break happened and was repaired, and which of those dates only stand for "unknown"."""

import numpy as np
import pandas as pd

from qwarden.common.tables import parse_dates, shown_day_first
from qwarden.common.tables.dates import parse_clock
from qwarden.water.model.breaks import DAY
from qwarden.water.readers.columns import Columns

_EARLIEST = np.datetime64("1901-01-02")  # what a blank becomes in most databases and spreadsheets lies before this
_OTHER_BLANKS = np.array(["1904-01-01", "1969-12-31", "1970-01-01", "1980-01-01"], dtype="datetime64[D]")


def read_times(table: pd.DataFrame, columns: Columns, day_first: bool | None) -> tuple[np.ndarray, np.ndarray]:
    """Of the breaks and of their repairs, or NaT."""
    dates = table[columns.date]
    repairs = table[columns.repair] if columns.repair else pd.Series("", index=table.index, dtype=object)
    if day_first is None:
        day_first = shown_day_first(pd.concat([dates, repairs]))
    time, repaired = (parse_dates(column, day_first=day_first).to_numpy() for column in (dates, repairs))
    if columns.time:
        # A spreadsheet stores a bare date as its midnight.
        clock, is_bare = parse_clock(table[columns.time]), time == time.astype("datetime64[D]")
        time = np.where(is_bare & ~np.isnat(clock), time + clock, time)
    # A repair long before its break is a placeholder, and must not close the leak.
    return time, np.where(repaired < time - 365 * DAY, np.datetime64("NaT"), repaired)


def placeholders(time: np.ndarray) -> np.ndarray:
    """Times on a day that software writes for a blank, unless the log really runs through that day."""
    day = time.astype("datetime64[D]")
    days, counts = np.unique(day[day >= _EARLIEST], return_counts=True)
    is_blank = np.isin(days, _OTHER_BLANKS)
    real, busiest = days[~is_blank], counts[~is_blank].max(initial=0)
    found = [
        blank
        for blank, count in zip(days[is_blank], counts[is_blank], strict=True)
        if len(real) and (np.abs(real - blank).min() > 365 * DAY or count > 3 * busiest)
    ]
    # Any day will do for "unknown": it shows as a pile of rows, years before all the others.
    if len(real) > 10 and counts[~is_blank][0] > 2:
        silence, *gaps = np.diff(real) / DAY
        found += [real[0]] if silence > max(3 * 365, 10 * max(gaps)) else []
    return (day < _EARLIEST) | np.isin(day, np.array(found, dtype=day.dtype))
