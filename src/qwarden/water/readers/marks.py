"""Read a table of an operator's marks."""

from collections.abc import Sequence
from datetime import date
from os import PathLike
from pathlib import Path

import pandas as pd

from qwarden.common.tables import column_key, find_headings, parse_dates, read_table, shown_day_first
from qwarden.errors import InputError, suggest
from qwarden.water.model.marks import Mark, Verdict
from qwarden.water.model.names import PlaceNames

_HEADINGS = {
    "zone": ("zone", "zonename", "name", "neighbourhood", "neighborhood", "district", "ward", "place", "node", "asset"),
    "mark": ("mark", "status", "verdict", "state", "kind", "type", "label"),
    "date": ("date", "since", "from", "start", "startdate", "markdate", "when"),
    "until": ("until", "expires", "expiry", "to", "end", "enddate"),
    "reason": ("reason", "note", "notes", "comment"),
}
_VERDICTS = {
    "dangerous": Verdict.DANGEROUS, "danger": Verdict.DANGEROUS, "unsafe": Verdict.DANGEROUS,
    "safe": Verdict.SAFE, "clear": Verdict.CLEAR, "cleared": Verdict.CLEAR,
}  # fmt: skip


def read_marks(file: str | PathLike[str], names: PlaceNames, *, day_first: bool | None = None) -> tuple[Mark, ...]:
    """A table of `zone` and `mark`, and if wanted `date`, `until` and `reason`. No row is ever skipped."""
    path = Path(file)
    table = read_table(path, is_header=lambda row: {"zone", "mark"} <= set(_headings(row)), needs="'zone' and 'mark'")
    found = {role: table[name] for role, name in _headings(list(table.columns)).items()}
    cells = {role: found.get(role, pd.Series("", index=table.index, dtype=object)) for role in _HEADINGS}
    if day_first is None:
        day_first = shown_day_first(pd.concat([cells["date"], cells["until"]]))
    since, until = (_days(cells[role], path, day_first) for role in ("date", "until"))

    def mark(row: int) -> Mark:
        where, word = f" (row {row} of {path.name})", cells["mark"][row]
        if column_key(word) not in _VERDICTS:
            raise InputError(f"{word!r} is not a mark{where}. {suggest(word, ['dangerous', 'safe', 'clear'])}")
        if (since[row] or date.min) > (until[row] or date.max):
            raise InputError(f"A mark ends before it begins{where}.")
        zone = names[names.find(cells["zone"][row], where)]
        return Mark(zone, _VERDICTS[column_key(word)], since[row], until[row], cells["reason"][row])

    return tuple(mark(row) for row in table.index)


def _headings(row: Sequence[str]) -> dict[str, str]:
    return find_headings(row, _HEADINGS)


def _days(column: pd.Series, path: Path, day_first: bool | None) -> dict[int, date | None]:
    times = parse_dates(column, day_first=day_first)
    if (unread := times.isna() & (column != "")).any():
        raise InputError(f"{column[unread].iloc[0]!r} is not a date (row {unread.idxmax()} of {path.name}).")
    return {row: None if pd.isna(time) else time.date() for row, time in times.items()}
