"""Worlds and targets as tables with named states and actions."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from qwarden.common.outputs import write_text
from qwarden.common.spreadsheet import csv_text, unguarded
from qwarden.common.tables import column_key, parse_numbers, read_table
from qwarden.errors import InputError
from qwarden.poisoning.mdp.build import check_size, from_transitions
from qwarden.poisoning.mdp.model import Flags, Floats, Ints, Label, Mdp

_SPELLINGS = {
    "state": ("state", "s", "from", "fromstate", "obs", "observation"),
    "action": ("action", "a"),
    "next_state": ("nextstate", "next", "to", "tostate", "nextobs", "nextobservation"),
    "probability": ("probability", "prob", "p", "chance"),
    "reward": ("reward", "r"),
    "terminal": ("terminal", "terminated", "done", "isterminal"),
    "start": ("start",),
    "episode": ("episode",),
    "gamma": ("gamma",),
    "horizon": ("horizon",),
}
_ROLES = {spelling: role for role, spellings in _SPELLINGS.items() for spelling in spellings}
_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "1,0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0", "0,0", ""), False
)


def read_world(path: Path) -> Mdp:
    """A table of outcomes. Without a probability column it is a log of steps, and the world is estimated."""
    table = _read(path, ("state", "action", "next_state", "reward"))
    (state, next_state), states = _coded(table, "state", "next_state")
    (action,), actions = _coded(table, "action")
    check_size(len(states), len(actions))
    reward = _numbers(table, "reward")
    terminal = _flags(table["terminal"]) if "terminal" in table else None
    start = _start(table, state, len(states))

    samples = None
    if "probability" in table:
        probability = _numbers(table, "probability")
        if terminal is None and (ends := np.setdiff1d(next_state, state)).size:
            raise InputError(
                f"State {states[ends[0]]} has no rows. If it ends the episode, say so in a column named terminal. "
                "If not, mend its name."
            )
    else:
        pair = state * len(actions) + action
        samples = np.bincount(pair, minlength=len(states) * len(actions)).reshape(len(states), -1)
        # Nothing is known of a state that the log never leaves, so the estimate ends the episode there.
        terminal = None if terminal is None else terminal | (samples.sum(axis=1) == 0)[next_state]
        steps = pd.DataFrame({"pair": pair, "next": next_state, "reward": reward, "terminal": terminal})
        alike = steps.reset_index().groupby(list(steps), dropna=False)["index"].agg(["first", "size"])
        kept = alike["first"].to_numpy()
        probability = alike["size"].to_numpy() / samples.ravel()[pair[kept]]
        state, action, next_state, reward = state[kept], action[kept], next_state[kept], reward[kept]
        terminal = None if terminal is None else terminal[kept]

    # The order of the rows must not change a simulation's draws.
    order = np.lexsort((probability, reward, next_state, action, state))
    mdp = from_transitions(
        state[order],
        action[order],
        next_state[order],
        probability[order],
        reward[order],
        None if terminal is None else terminal[order],
        states=states,
        actions=actions,
        start=start,
        name=path.name,
    )
    gamma, horizon = _constant(table, "gamma"), _constant(table, "horizon")
    if horizon is not None and not horizon.is_integer():
        raise InputError(f"The horizon must be a whole number of steps, not {horizon}.")
    return replace(mdp, samples=samples, gamma=mdp.gamma if gamma is None else gamma, horizon=int(horizon or 0) or None)


def read_target(path: Path) -> dict[Label, list[Label]]:
    """A table of `state, action`, with one row for each wanted action."""
    table = _read(path, ("state", "action"))
    wishes: dict[Label, list[Label]] = {}
    for state, action in zip(_filled(table, "state"), _filled(table, "action"), strict=True):
        wishes.setdefault(_name(state), []).append(_name(action))
    return wishes


def write_world(mdp: Mdp, path: Path) -> None:
    state, action = np.divmod(mdp.pair, mdp.n_actions)
    columns: dict[str, Iterable[object]] = {
        "state": (mdp.states[s] for s in state),
        "action": (mdp.actions[a] for a in action),
        "next_state": (mdp.states[s] for s in mdp.next_state),
        "probability": mdp.probability.tolist(),
        "reward": mdp.reward.tolist(),
        "terminal": mdp.terminal.tolist(),
        "start": mdp.start[state].tolist(),
        "gamma": [mdp.gamma] * len(state),
        "horizon": [mdp.horizon] * len(state),
    }
    write_text(path, csv_text(columns, zip(*columns.values(), strict=True)))


def _read(path: Path, needed: Sequence[str]) -> pd.DataFrame:
    """The table, with each known column renamed to its role."""
    table = read_table(
        path,
        is_header=lambda cells: set(needed) <= {_ROLES.get(column_key(cell)) for cell in cells},
        needs=f"the columns {', '.join(needed)}",
    )
    if table.empty:
        raise InputError(f"{path.name} has a header and no rows.")
    columns: dict[str, str] = {}
    for column in table:
        # A repeated header comes back as "reward (2)".
        if role := _ROLES.get(column_key(str(column).removesuffix(" (2)"))):
            if role in columns:
                raise InputError(f"Both {columns[role]!r} and {column!r} could be the {role} column of {path.name}.")
            columns[role] = column
    # To pass over a misspelt one of these would quietly give another world.
    absent = [role for role in ("probability", "terminal") if role not in columns and "reward" in needed]
    for column in set(table) - set(columns.values()):
        key = column_key(column)
        if near := [role for role in absent if role[:4] in key] or get_close_matches(key, absent, cutoff=0.7):
            raise InputError(f"Is {column!r} in {path.name} the {near[0]} column? Name it {near[0]}, or remove it.")
    return table[list(columns.values())].set_axis(list(columns), axis="columns")


def _name(cell: str) -> str:
    return unicodedata.normalize("NFC", unguarded(cell))


def _filled(table: pd.DataFrame, role: str) -> np.ndarray:
    cells = table[role].to_numpy(dtype=object)
    if (blank := cells == "").any():
        raise InputError(f"Row {table.index[blank.argmax()]} has no {role}.")
    return cells


def _coded(table: pd.DataFrame, *roles: str) -> tuple[list[Ints], list[str]]:
    """The columns as positions in their sorted names: by value if all are whole numbers, else by text."""
    codes, cells = pd.factorize(np.concatenate([_filled(table, role) for role in roles]))
    try:
        values = np.array(cells, dtype=float)
        numbered = bool(((values == values.round()) & (np.abs(values) < 2**53)).all())
        # 1 and 1.0 are one state, but 01 is a name of its own.
        numbered &= not any(cell[0] == "0" and cell[1:2].isdigit() for cell in cells)
    except ValueError:
        numbered = False
    keys = values.astype(np.int64) if numbered else np.array([_name(cell) for cell in cells], dtype=object)
    names, position = np.unique(keys, return_inverse=True)
    spellings: dict[str, str] = {}
    for name in () if numbered else names:
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            raise InputError(f"Are {other!r} and {name!r} one {roles[0]}? Spell them alike, or less alike.")
    return np.split(position[codes], len(roles)), [str(name) for name in names.tolist()]


def _numbers(table: pd.DataFrame, role: str) -> Floats:
    values = parse_numbers(table[role])
    if values.isna().any():
        row = values.isna().idxmax()
        raise InputError(f"The {role} in row {row} is {table[role][row] or 'blank'}, which is not a finite number.")
    return values.to_numpy()


def _flags(column: pd.Series) -> Flags:
    codes, cells = pd.factorize(column.to_numpy(dtype=object))
    for cell in cells:
        if cell.casefold() not in _TRUTH:
            raise InputError(f"The terminal flag in row {(column == cell).idxmax()} is {cell!r}. Write true or false.")
    return np.array([_TRUTH[cell.casefold()] for cell in cells])[codes]


def _constant(table: pd.DataFrame, role: str) -> float | None:
    if role not in table or (filled := table[table[role] != ""]).empty:
        return None
    if len(values := np.unique(_numbers(filled, role))) > 1:
        raise InputError(f"The {role} column must hold one value, not both {values[0]:g} and {values[1]:g}.")
    return float(values[0])


def _start(table: pd.DataFrame, state: Ints, n_states: int) -> Floats | None:
    """From a column of start weights, or from the first row of each logged episode."""
    weights = np.zeros(n_states)
    if "start" in table:
        marks = table["start"].map(
            lambda cell: str(int(_TRUTH[cell.casefold()])) if cell.casefold() in _TRUTH else cell
        )
        given = _numbers(table.assign(start=marks), "start")
        if given.min() < 0 or not given.any():
            raise InputError("The start column must hold weights of 0 or more, at least one of them above 0.")
        (np.maximum if "probability" in table else np.add).at(weights, state, given)
    elif "episode" in table:
        np.add.at(weights, state[~table["episode"].duplicated().to_numpy()], 1)
    else:
        return None
    return weights / weights.sum()
