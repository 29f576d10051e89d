"""What each column of a world, a log or a target means. One that might change the meaning is never passed over."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd

from qwarden.common.spreadsheet import unguarded
from qwarden.common.tables import TableSource, column_key, read_table, source_name
from qwarden.errors import InputError, suggest

# Each may also be a plural.
_SPELLINGS = {
    "state": "state s from fromstate obs observation",
    "action": "action a",
    "next_state": "nextstate next to tostate nextobs nextobservation newstate newobs statenext obsnext snext sprime s2",
    "probability": "probability probabilities prob p pr proba chance likelihood transitionprobability",
    "reward": "reward r",
    "terminal": "terminal terminated termination isterminal",
    "done": "done isdone",
    "truncated": "truncated truncation istruncated trunc timeout timelimittruncated",
    "start": "start isfirst episodestart",
    "episode": "episode episodeid epsid",
    "gamma": "gamma",
    "horizon": "horizon",
}
_ROLES = {word + end: role for end in ("s", "") for role, words in _SPELLINGS.items() for word in words.split()}
# These serve only where no column has the role already.
_STAND_INS = {
    "context": "state", "act": "action", "arm": "action", "itemid": "action", "rew": "reward", "click": "reward",
}  # fmt: skip

# The words of a heading that hint at a role.
_HINTS = {
    "probability": r"prob|chance|likel|\b(odds|weights?|counts?|freq\w*|n|pct|percent\w*)\b",
    "terminal": r"termin|done|absorb|\b(term|end(s|ed|ing)?|final|finished|last|over|masks?|discounts?|continues?)\b",
    "truncated": r"trunc|time ?(out|limit)|timed out|cut ?off",
    "next_state": r"next|succ|state|\bobs",
    "state": r"state|\bobs",
}
_OF_THE_POLICY = re.compile(r"action|propensity|behaviou?r|policy|log ?prob")
_NAMES_LISTED = 12


class Columns(NamedTuple):
    table: pd.DataFrame  # as it was read
    headings: dict[str, str]  # by role
    name: str

    def has(self, role: str) -> bool:
        return role in self.headings

    def cells(self, role: str) -> pd.Series:
        return self.table[self.headings[role]]

    def filled(self, role: str) -> np.ndarray:
        cells = self.cells(role).to_numpy(dtype=object)
        if (blank := cells == "").any():
            raise InputError(f"Row {self.table.index[blank.argmax()]} has no {role}.")
        return cells

    @property
    def ignored(self) -> list[str]:
        unused = (heading for heading in self.table if heading not in self.headings.values())
        return [heading for heading in unused if (self.table[heading].to_numpy() != "").any()]

    @property
    def notes(self) -> tuple[str, ...]:
        if not (ignored := self.ignored):
            return self.table.attrs["notes"]
        more = f", and {len(ignored) - _NAMES_LISTED} more" if len(ignored) > _NAMES_LISTED else ""
        listed = ", ".join(ignored[:_NAMES_LISTED])
        return (*self.table.attrs["notes"], f"These columns of {self.name} were ignored: {listed}{more}.")

    def refuse_look_alikes(self, roles: Collection[str]) -> None:
        """Stop at an ignored column that may have one of these roles, as to pass over it would give another world."""
        for heading in self.ignored:
            words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", heading).casefold()
            for role in roles:
                hinted = re.search(_HINTS[role], words) or get_close_matches(column_key(heading), [role], cutoff=0.75)
                if hinted and not (role == "probability" and _OF_THE_POLICY.search(words)):
                    raise self.doubt(heading, role)

    def doubt(self, heading: str, role: str) -> InputError:
        return InputError(f"Is {heading!r} in {self.name} the {role} column? Name it {role}, or remove it.")


def read_columns(
    source: TableSource,
    needed: Sequence[str],
    *,
    roles: Collection[str] = _SPELLINGS,
    named: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Columns:
    """A table, and the heading of each of the `roles` that it has. `named` holds the user's own choices."""
    name, named = source_name(source), named or {}
    for role in named:
        if role not in roles:
            raise InputError(f"No column has the role {role!r}. {suggest(role, roles)}")

    def is_header(row: Sequence[str]) -> bool:
        keys = set(map(column_key, row))
        found = {(_ROLES | _STAND_INS).get(key) for key in keys} | set(named)
        return set(needed) <= found and keys >= set(map(column_key, named.values()))

    needs = f"the columns {', '.join(dict.fromkeys(named.get(role, role) for role in (*needed, *named)))}"
    table = read_table(source, is_header=is_header, needs=needs, encoding=encoding)
    if table.empty:
        raise InputError(f"{name} has a header and no rows.")
    headings = {role: next(h for h in table if column_key(h) == column_key(given)) for role, given in named.items()}
    for usual in (_ROLES, _STAND_INS):
        open_roles = set(roles) - set(headings)
        for heading in [each for each in table if each not in headings.values()]:
            if (role := usual.get(_key(heading), "")) in open_roles:
                if role in headings:
                    raise InputError(f"Both {headings[role]!r} and {heading!r} could be the {role} column of {name}.")
                headings[role] = heading
    if missing := [role for role in needed if role not in headings]:
        raise InputError(f"{name} lacks a column for the {missing[0]}.")
    return Columns(table, headings, name)


def cell_name(cell: str) -> str:
    return unicodedata.normalize("NFC", unguarded(cell))


def _key(heading: str) -> str:
    # A repeated heading comes back as "reward (2)", and s′ is the state after s.
    key = column_key(heading.removesuffix(" (2)"))
    return "next" if heading.endswith(("'", "′", "’")) and _ROLES.get(key) == "state" else key
