"""Worlds and logs as tables with named states and actions."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qwarden.common.outputs import write_text
from qwarden.common.spreadsheet import csv_text
from qwarden.common.tables import TableSource, parse_numbers, source_files
from qwarden.errors import InputError
from qwarden.poisoning.loaders import cells
from qwarden.poisoning.mdp.build import check_size, from_transitions
from qwarden.poisoning.mdp.columns import Columns, read_columns
from qwarden.poisoning.mdp.log import Log, estimate
from qwarden.poisoning.mdp.model import Floats, Ints, Mdp, Names

ONLY_STATE = "all"
"""The state of a bandit log that names none."""

_SAMPLED_CELLS = 50
_BANDIT = "{} has no next_state column, so it was read as a bandit's: no action changes what comes next."


def read_world(source: TableSource, encoding: str | None = None) -> Mdp:
    """A table of outcomes. Without a probability column it is a log of steps, and the world is estimated."""
    columns = read_steps(source, encoding=encoding)
    mdp = _outcomes(columns) if columns.has("probability") else estimate(as_log(columns))
    return replace(mdp, files=source_files(source))


def read_steps(source: TableSource, named: Mapping[str, str] | None = None, encoding: str | None = None) -> Columns:
    columns = read_columns(source, ("action", "reward"), named=named, encoding=encoding)
    absent = [role for role in ("probability", "state", "next_state") if not columns.has(role)]
    if not columns.has("terminal"):
        absent += ["truncated"] * (columns.has("done") and not columns.has("truncated"))
        absent += ["terminal"] * (not columns.has("done") and columns.has("next_state"))
    columns.refuse_look_alikes(absent)
    if columns.has("next_state") and not columns.has("state"):
        raise InputError(f"{columns.name} has a next_state column, and none named state.")
    return columns


def as_log(columns: Columns) -> Log:
    if columns.has("probability"):
        raise InputError(
            f"{columns.headings['probability']!r} makes {columns.name} a world, and not a log with one row for each "
            "step. If it is a log, remove that column."
        )
    is_bandit = not columns.has("next_state")
    state, action, next_state, states, actions = _places(columns)
    pair, terminal = state * len(actions) + action, cells.endings(columns)
    _refuse_unnamed_probability(columns, pair)
    if is_bandit:
        _refuse_episodes(columns)
        terminal = np.ones(len(pair), bool)
    begins = np.ones(len(pair)) if is_bandit else _beginnings(columns)
    return Log(
        name=columns.name,
        states=Names("state", len(states), states),
        actions=Names("action", len(actions), actions),
        row=columns.table.index.to_numpy(),
        pair=pair,
        next_state=next_state,
        reward=cells.numbers(columns.cells("reward"), "reward"),
        terminal=terminal,
        start=None if begins is None else np.bincount(state, begins, len(states)) / begins.sum(),
        starts_seen=0 if begins is None else int(np.count_nonzero(begins)),
        is_bandit=is_bandit,
        notes=columns.notes + (_BANDIT.format(columns.name),) * is_bandit,
        **_settings(columns),
    )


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


def _outcomes(columns: Columns) -> Mdp:
    if not columns.has("next_state"):
        raise InputError(f"{columns.name} has the column {columns.headings['probability']!r}, and no next_state.")
    state, action, next_state, states, actions = _places(columns)
    reward, probability = (cells.numbers(columns.cells(role), role) for role in ("reward", "probability"))
    terminal = cells.endings(columns)
    if terminal is None and (ends := np.setdiff1d(next_state, state)).size:
        raise InputError(
            f"State {states[ends[0]]} has no rows. If it ends the episode, say so in a column named terminal. "
            "If not, mend its name."
        )
    start = np.zeros(len(states))
    if (begins := _beginnings(columns)) is not None:
        np.maximum.at(start, state, begins)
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
        start=start / start.sum() if start.any() else None,
        name=columns.name,
        **_settings(columns),
    )
    return replace(mdp, notes=columns.notes)


def _places(columns: Columns) -> tuple[Ints, Ints, Ints, tuple[str, ...], tuple[str, ...]]:
    """Each row's state, action and next state, and then the names of the states and of the actions."""
    (action,), actions = cells.coded(columns, "action")
    roles = [role for role in ("state", "next_state") if columns.has(role)]
    visited, states = cells.coded(columns, *roles) if roles else ([np.zeros_like(action)], (ONLY_STATE,))
    check_size(len(states), len(actions))
    return visited[0], action, visited[-1], states, actions


def _settings(columns: Columns) -> dict[str, Any]:
    gamma, horizon = cells.constant(columns, "gamma"), cells.constant(columns, "horizon")
    if horizon is not None and not horizon.is_integer():
        raise InputError(f"The horizon must be a whole number of steps, not {horizon}.")
    return {"horizon": int(horizon or 0) or None} | ({} if gamma is None else {"gamma": gamma})


def _beginnings(columns: Columns) -> Floats | None:
    """Each row's weight as a start: from a column of weights, or 1 for the first row of each episode."""
    if columns.has("start"):
        return cells.weights(columns, "start")
    return 1.0 * ~columns.cells("episode").duplicated().to_numpy() if columns.has("episode") else None


def _refuse_episodes(columns: Columns) -> None:
    goes_on = {role: not cells.flags(columns, role).all() for role in ("terminal", "done") if columns.has(role)}
    goes_on["episode"] = columns.has("episode") and columns.cells("episode").duplicated().any()
    if role := next((role for role, found in goes_on.items() if found), None):
        raise InputError(
            f"{columns.name} has no next_state column, and {columns.headings[role]!r} shows episodes of several steps. "
            "Add next_state. If no action changes what comes next, remove that column."
        )


def _refuse_unnamed_probability(columns: Columns, pair: Ints) -> None:
    """Whatever its heading, a column that shares out 1 or 100 among each pair's rows is a chance."""
    if (rows := np.bincount(pair)).max() == 1:
        return
    for heading in columns.ignored:
        column = columns.table[heading]
        if _as_shares(column.head(_SAMPLED_CELLS)).between(0, 100).all():
            shares = _as_shares(column)
            sums = np.bincount(pair, shares)[rows > 0]
            if any(np.allclose(sums, whole, rtol=0.02) and (shares % whole).any() for whole in (1, 100)):
                raise columns.doubt(heading, "probability")


def _as_shares(column: pd.Series) -> pd.Series:
    plain = column.str.replace(",", ".")
    plain.attrs = {"decimal": "."}
    return parse_numbers(plain)
