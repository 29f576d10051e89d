"""Read a table of the links between zones."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qwarden.common.tables import TableSource, column_key, read_table, source_name
from qwarden.errors import InputError
from qwarden.water.model.graph import Graph, undirected
from qwarden.water.model.names import PlaceNames, heading_words, name_key

_ENDS = (
    ("from", "to"), ("fromzone", "tozone"), ("source", "target"), ("source", "destination"), ("start", "end"),
    ("zonea", "zoneb"), ("zone1", "zone2"), ("a", "b"), ("zone", "neighbour"), ("zone", "neighbor"),
)  # fmt: skip
_OPEN = {"open", "active", "inservice", "both", "bothways", "twoway", "bidirectional"}
# The columns that could close a link or make it one-way, each with the answers that do not.
_LIMITS = {
    r"\b(one ?way|directed|closed|shut|disabled|abandoned)\b": {"no", "n", "false", "0"},
    r"\b(two ?way|both ways|bidirectional|open|active|enabled|in service)\b": {"yes", "y", "true", "1"},
    r"\b(direction|status|state)\b": set(),
}


@dataclass(frozen=True)
class LinkTable:
    file: str
    ends: pd.DataFrame
    ignored_columns: tuple[str, ...]
    notes: tuple[str, ...]

    def names(self) -> PlaceNames:
        spellings = {name_key(name): name for name in sorted(set(self.ends.to_numpy().ravel()), reverse=True)}
        return PlaceNames(sorted(spellings.values()))

    def graph(self, names: PlaceNames) -> Graph:
        rows = self.ends.itertuples()
        pairs = [[names.find(end, f" (row {row} of {self.file})") for end in link] for row, *link in rows]
        return undirected(len(names), np.array(pairs, dtype=int).reshape(-1, 2))


def read_links(source: TableSource, encoding: str | None = None) -> LinkTable:
    file, needs = source_name(source), "the columns 'from' and 'to'"
    table = read_table(source, is_header=lambda row: bool(_end_columns(row)), needs=needs, encoding=encoding)
    ends = table[_end_columns(list(table.columns))]
    if (blank := (ends == "").any(axis="columns")).any():
        raise InputError(f"Row {blank.idxmax()} of {file} names only one end of its link.")
    ignored = tuple(name for name in table.columns if name not in ends.columns)
    for name in ignored:
        _check_all_open(table[name], file)
    return LinkTable(file, ends, ignored, table.attrs["notes"])


def _end_columns(header: Sequence[str]) -> list[str]:
    by_key = {column_key(name): name for name in header}
    return next(([by_key[a], by_key[b]] for a, b in _ENDS if a in by_key and b in by_key), [])


def _check_all_open(column: pd.Series, file: str) -> None:
    name = heading_words(str(column.name))
    harmless = next((answers for pattern, answers in _LIMITS.items() if re.search(pattern, name)), None)
    if harmless is not None and (limiting := ~column.map(column_key).isin({"", *_OPEN, *harmless})).any():
        raise InputError(
            f"Column {column.name!r} of {file} says {column[limiting].iloc[0]!r} in row {limiting.idxmax()}, but every "
            "link is taken as open both ways. Remove the column, and any link that is closed."
        )
