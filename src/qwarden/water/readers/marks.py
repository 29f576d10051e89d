"""Read a table of an operator's marks."""

import re
from collections.abc import Sequence
from datetime import date
from os import PathLike
from pathlib import Path

import pandas as pd

from qwarden.common.tables import (
    column_key,
    find_headings,
    parse_dates,
    parse_numbers,
    read_table,
    shown_day_first,
    source_name,
)
from qwarden.errors import InputError, suggest
from qwarden.water.model.marks import Mark, MarkTable, Verdict
from qwarden.water.model.names import PlaceNames, heading_words
from qwarden.water.readers.columns import holds_dates

_HEADINGS = {
    "zone": (
        "zone", "zonename", "name", "neighbourhood", "neighborhood", "district", "ward", "place", "node", "asset",
        "dma", "zones",
    ),
    "mark": ("mark", "marks", "status", "verdict", "state", "kind", "type", "label"),
    "date": ("date", "since", "from", "start", "startdate", "markdate", "when"),
    "until": ("until", "expires", "expiry", "to", "end", "enddate"),
    "reason": ("reason", "note", "notes", "comment", "reasons", "comments"),
}  # fmt: skip
# Failing those, patterns for a heading's words.
_UNTIL = r"\b(until|till|expir\w*|ends?|through|thru|lifted|last day|(valid|effective|date) to|to date)\b"
_SINCE = r"\b(since|from|starts?|begins?|effective|marked|issued|declared|created|timestamp|datetime)\b"
_ABOUT_THE_ROW = r"\b(updated?|modified|edited|exported|created|entered|review\w*|sampled?|tested)\b"
_COULD_END_A_MARK = (
    rf"{_UNTIL}|\b(valid\w*|active|enabled|in force|current|status|state|duration|days|hours|weeks|months|revoked"
    r"|withdrawn|cancell?ed|cleared|deleted|dangerous|verdict|mark)\b"
)
_VERDICTS = {
    "dangerous": Verdict.DANGEROUS, "danger": Verdict.DANGEROUS, "unsafe": Verdict.DANGEROUS,
    "safe": Verdict.SAFE, "clear": Verdict.CLEAR, "cleared": Verdict.CLEAR,
}  # fmt: skip
_LAST_PLACEHOLDER = pd.Timestamp("1970-01-02")


def read_marks(
    file: str | PathLike[str] | pd.DataFrame,
    names: PlaceNames,
    *,
    day_first: bool | None = None,
    encoding: str | None = None,
) -> MarkTable:
    """A table of `zone` and `mark`, and if wanted `date`, `until` and `reason`. No row is ever skipped."""
    source = file if isinstance(file, pd.DataFrame) else Path(file)
    table = read_table(source, is_header=_is_header, needs="'zone' and 'mark'", encoding=encoding)
    name = source_name(source)
    found = _find_columns(table, name)
    blank = pd.Series("", index=table.index, dtype=object)
    cells = {role: table[found[role]] if role in found else blank for role in _HEADINGS}
    if day_first is None:
        day_first = shown_day_first(pd.concat([cells["date"], cells["until"]]))
    since, until = (_days(cells[role], name, day_first) for role in ("date", "until"))

    def mark(row: int) -> Mark:
        where, word = f" (row {row} of {name})", cells["mark"][row]
        if column_key(word) not in _VERDICTS or "?" in word:
            raise InputError(f"{word!r} is not a mark{where}. {suggest(word, ['dangerous', 'safe', 'clear'])}")
        if (since[row] or date.min) > (until[row] or date.max):
            raise InputError(f"A mark ends before it begins{where}.")
        zone = names[names.find(cells["zone"][row], where)]
        return Mark(zone, _VERDICTS[column_key(word)], since[row], until[row], cells["reason"][row])

    marks = MarkTable(mark(row) for row in table.index)
    marks.ignored_columns = tuple(column for column in table.columns if column not in found.values())
    marks.notes = table.attrs["notes"]
    return marks


def _is_header(row: Sequence[str]) -> bool:
    return {"zone", "mark"} <= set(find_headings(row, _HEADINGS))


def _find_columns(table: pd.DataFrame, file: str) -> dict[str, str]:
    """Each role's column. One that is left over, and could change when a mark holds, is refused."""
    found = find_headings(list(table.columns), _HEADINGS)
    for column in [name for name in table.columns if name not in found.values() and (table[name] != "").any()]:
        spelt = heading_words(column)
        role = "until" if re.search(_UNTIL, spelt) else "date" if re.search(_SINCE, spelt) else None
        # Under any other heading, a bare number is a count or a code, and no spreadsheet's day.
        is_dated = holds_dates(table[column]) and (role or "date" in spelt or parse_numbers(table[column]).isna().all())
        if is_dated and role and role not in found:
            found[role] = column
        elif is_dated and "date" in found and re.search(_ABOUT_THE_ROW, spelt):
            continue
        elif is_dated or (re.search(_COULD_END_A_MARK, spelt) and not spelt.endswith(" by")):
            raise InputError(
                f"Column {column!r} of {file} could change when a mark holds, and is not understood. Call it 'date' "
                "for a mark's first day or 'until' for its last, or else remove it."
            )
    return found


def _days(column: pd.Series, file: str, day_first: bool | None) -> dict[int, date | None]:
    times = parse_dates(column, day_first=day_first, last_year=2099)
    if (unread := ~(times > _LAST_PLACEHOLDER) & (column != "")).any():
        raise InputError(
            f"{column[unread].iloc[0]!r} is not a date (row {unread.idxmax()} of {file}). Leave it blank for none."
        )
    return {row: None if pd.isna(time) else time.date() for row, time in times.items()}
