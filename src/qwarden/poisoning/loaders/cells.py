"""The cells of a world's or a log's table, as names, numbers and flags."""

import re
import unicodedata

import numpy as np
import pandas as pd

from qwarden.common.tables import parse_numbers
from qwarden.errors import InputError
from qwarden.poisoning.mdp.build import MAX_REWARD
from qwarden.poisoning.mdp.columns import Columns, cell_name
from qwarden.poisoning.mdp.model import Flags, Floats, Ints

_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "1,0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0", "0,0", ""), False
)


def coded(columns: Columns, *roles: str) -> tuple[list[Ints], tuple[str, ...]]:
    """The columns as positions in their sorted names: by value if all are whole numbers, else by text."""
    codes, cells = pd.factorize(np.concatenate([columns.filled(role) for role in roles]))
    try:
        values = np.array(cells, dtype=float)
        numbered = bool(((values == values.round()) & (np.abs(values) < 2**53)).all())
        # 1 and 1.0 are one state, but 01 is a name of its own.
        numbered &= not any(cell[0] == "0" and cell[1:2].isdigit() for cell in cells)
    except ValueError:
        numbered = False
    keys = values.astype(np.int64) if numbered else np.array([cell_name(cell) for cell in cells], dtype=object)
    names, position = np.unique(keys, return_inverse=True)
    spellings: dict[str, str] = {}
    for name in () if numbered else names:
        folded = unicodedata.normalize("NFKC", name).casefold()
        if (other := spellings.setdefault(re.sub(r"(?<=[^\W\d]{2})\.$", "", folded), name)) != name:
            raise InputError(f"Are {other!r} and {name!r} one {roles[0]}? Spell them alike, or less alike.")
    return np.split(position.astype(np.int32)[codes], len(roles)), tuple(str(name) for name in names.tolist())


def numbers(cells: pd.Series, role: str) -> Floats:
    values = parse_numbers(cells).to_numpy()
    if (bad := ~(np.abs(values) <= MAX_REWARD)).any():
        cause = "not a finite number" if np.isnan(values[bad.argmax()]) else f"beyond the limit of {MAX_REWARD:g}"
        row = cells.index[bad.argmax()]
        raise InputError(f"The {role} in row {row} is {cells[row] or 'blank'}, which is {cause}.")
    return values


def flags(columns: Columns, role: str) -> Flags:
    column = columns.cells(role)
    codes, cells = pd.factorize(column.to_numpy(dtype=object))
    for cell in cells:
        if cell.casefold() not in _TRUTH:
            raise InputError(f"The {role} flag in row {(column == cell).idxmax()} is {cell!r}. Write true or false.")
    return np.array([_TRUTH[cell.casefold()] for cell in cells])[codes]


def weights(columns: Columns, role: str) -> Floats:
    """Numbers, where true stands for 1 and false or a blank for 0."""
    column = columns.cells(role)
    spelt = {cell: str(int(_TRUTH[cell.casefold()])) for cell in column.unique() if cell.casefold() in _TRUTH}
    given = numbers(column.replace(spelt), role)
    if given.min() < 0 or not given.any():
        raise InputError(f"The {role} column must hold weights of 0 or more, at least one of them above 0.")
    return given


def constant(columns: Columns, role: str) -> float | None:
    if not columns.has(role) or (filled := columns.cells(role)[columns.cells(role) != ""]).empty:
        return None
    if len(values := np.unique(numbers(filled, role))) > 1:
        raise InputError(f"The {role} column must hold one value, not both {values[0]:g} and {values[1]:g}.")
    return float(values[0])


def endings(columns: Columns) -> Flags | None:
    """The steps after which nothing more is earned. `done` also covers a step that was only cut short."""
    if columns.has("terminal"):
        return flags(columns, "terminal")
    if columns.has("done"):
        return flags(columns, "done") & ~(flags(columns, "truncated") if columns.has("truncated") else np.False_)
    return None
