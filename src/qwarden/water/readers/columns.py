"""Which column of a break log is which, going by the names that utilities give them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from qwarden.common.tables import column_key, parse_dates
from qwarden.common.tables.dates import parse_clock
from qwarden.errors import InputError, suggest
from qwarden.water.model.names import heading_words, some
from qwarden.water.readers.statuses import is_leak_status


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The name of the column for each role. What a caller leaves as None is looked for."""

    date: str | None = None
    time: str | None = None  # of day, where it has a column of its own
    x: str | None = None
    y: str | None = None
    point: str | None = None  # both in one cell: POINT (lon lat), or (lat, lon)
    zone: str | None = None
    link: str | None = None  # the ID of a pipe
    status: str | None = None
    repair: str | None = None  # the date of the repair; one that holds no dates is taken as its duration
    duration: str | None = None  # of the repair
    cost: str | None = None

    def taken(self) -> dict[str, str]:
        return {role.name: name for role in fields(self) if (name := getattr(self, role.name))}


POINT_TEXT = r"(?i)(point\s*z?\s*\()?(-?\d+\.\d+)(?:,\s*|\s+)(-?\d+\.\d+)"

_DATE = r"(date|datum|fecha|time|\b(dt|data|day|when|on|at)\b)"
_EVENT = r"(break|burst|leak|incident|failure|event|occur)"
_REPORT = r"(report|rpt|discover|detect|found|open|start|receiv|call|logged|creat)"
_REPAIR = r"(repair|fix|complet|clos|resol|restor|return|finish|\bend)"
_LENGTH = r"(hour|\bhrs?\b|duration|days|minutes|\bmins?\b|\bh\b)"
_OTHER_DATE = rf"{_REPAIR}|updat|edit|modif|status|instal|built|laid|test|due|export|{_LENGTH}"
_ZONE = r"(zone|dma|district|neighbou?rhood|ward|suburb|borough|sector|quartier|barrio)"


def _all(*patterns: str, without: str = "$^") -> str:
    return "".join(f"(?=.*{pattern})" for pattern in patterns) + f"(?!.*({without}))"


def _axis(letter: str, degrees: str, metres: str) -> list[str]:
    return [_all(rf"\b({degrees})\b"), rf"({letter}|{metres})$", _all(rf"\b({letter}|{letter}coord\w*|{metres})\b")]


# For each role, patterns for a name's words, the likeliest first.
_USUAL = {
    "date": [
        _all(_EVENT, "date", without=_OTHER_DATE),
        "date$",
        _all(_REPORT, "date", without=_OTHER_DATE),
        _all("date", without=_OTHER_DATE),
        _all(_DATE, without=_OTHER_DATE),
        _all(rf"({_REPORT}|occur)\w*ed\b", without=rf"{_OTHER_DATE}|\bby\b"),
    ],
    "time": [rf"({_EVENT}\w* ?|{_REPORT}\w* ?)?time( of day)?$"],
    "x": _axis("x", "lon|lng|longitude|longitud|long$", "easting"),
    "y": _axis("y", "lat|latitude|latitud", "northing"),
    "point": [r"(the |geo ?)?(geom|geometry|wkt|point|location|coord|position|gps|lat ?lo?ng?)"],
    "zone": [rf"{_ZONE}( ?name)?$", _all(rf"\b{_ZONE}", without="time"), "area( ?name)?$"],
    "link": [r"(model |epanet )?(pipe|link) ?(id|name|no|nr|number|ref)?$"],
    "status": [
        _all(f"({_EVENT}|repair|work|job|ticket)", "stat(us|e)", without=_DATE),
        "status$",
        _all("stat(us|ut)", without=f"{_DATE}|road|geocod|match|valve|hydrant|permit|bill|invoice|pay"),
        r"(current )?(state|stage|outcome|resolution|progress)$",
    ],
    "repair": [
        _all(_REPAIR, _DATE, without=f"{_LENGTH}|due|plan|sched|target"),
        r"(repair|fix|complet|clos|resolv)ed$|return(ed)? to (normal|service)",
    ],
    "duration": [
        _all("(repair|fix)", _LENGTH),
        rf"(duration|hours|hrs)( {_LENGTH}s?)?$",
        "repair ?time$|time ?to ?repair",
    ],
    "cost": ["(total |repair )?costs?$", _all("(cost|expense)", without="cent(er|re)|code|type")],
}


def candidates(header: Sequence[str], role: str) -> list[str]:
    """The columns whose names suit a role, the likeliest first."""
    spelled = {name: heading_words(name) for name in header}
    return list(dict.fromkeys(name for usual in _USUAL[role] for name in header if re.match(usual, spelled[name])))


def lacking(headings: Sequence[str]) -> str:
    """What to say of a table in which `is_log_header` finds no row."""
    likely = [name for name in headings if "date" in heading_words(name)]
    date = f"`columns.date={likely[0]}`" if likely else "`columns.date`"
    return f"a date and a place by usual names (see {date}, `columns.x`, `columns.y`, `columns.zone`, `columns.link`)"


def is_log_header(row: Sequence[str], given: Columns) -> bool:
    """Whether a row names a date and a place. One that the caller named is enough, so a slip in another gets help."""
    if {column_key(name) for name in given.taken().values()} & {column_key(cell) for cell in row}:
        return sum(map(bool, row)) > 1
    dates = candidates(row, "date") or candidates(row, "repair")
    roles = ("zone", "link", "point", "x") if candidates(row, "y") else ("zone", "link", "point")
    places = [name for role in roles for name in candidates(row, role)]
    return bool(dates and places) and len({*dates, *places}) > 1


def named_column(table: pd.DataFrame, name: str) -> str:
    if name in table.columns:
        return name
    for column in table.columns:
        if column_key(column) == column_key(name):
            return column
    raise InputError(f"There is no column {name!r}. {suggest(name, table.columns)}")


def find_columns(table: pd.DataFrame, given: Columns) -> Columns:
    """The caller's choices, completed by the usual names. A date column must also hold dates."""
    found = {role: named_column(table, name) for role, name in given.taken().items()}
    if "repair" in found and "duration" not in found and not _holds("repair", table[found["repair"]]):
        found["duration"] = found.pop("repair")
    for role in _USUAL:
        if role not in found:
            free = [name for name in table.columns if name not in found.values()]
            if name := next((name for name in candidates(free, role) if _holds(role, table[name])), None):
                found[role] = name
    columns = Columns(**found)
    if columns.date is None:
        likely = [f"`columns.date={name}`" for name in table.columns if holds_dates(table[name])][:3]
        raise InputError(
            f"No column is named as the date of a break. Give {' or '.join(likely) or '`columns.date`'}. "
            f"The columns are: {some(table.columns, 30)}."
        )
    if (columns.x is None) != (columns.y is None):
        if given.x or given.y:
            raise InputError("Give both `columns.x` and `columns.y`.")
        return replace(columns, x=None, y=None)
    return columns


def _holds(role: str, column: pd.Series) -> bool:
    if role in ("date", "repair"):
        return holds_dates(column)
    if role == "status":
        return is_leak_status(column)
    cells = pd.Series(column[column != ""].unique(), dtype=object)
    if role == "time":
        return bool(2 * np.count_nonzero(~np.isnat(parse_clock(cells))) > len(cells))
    if role == "point":
        return bool(cells.str.count(POINT_TEXT).gt(0).mean() > 0.5)
    return not cells.empty


def holds_dates(column: pd.Series) -> bool:
    cells = pd.Series(column[column != ""].unique(), dtype=object)
    sample = cells.sort_values().iloc[:: len(cells) // 200 + 1]
    readable = parse_dates(sample, day_first=True).notna() | parse_dates(sample, day_first=False).notna()
    return bool(readable.mean() >= 0.5)
