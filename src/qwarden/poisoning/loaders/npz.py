"""Worlds as `.npz` files: qwarden's own format, or plain transition and reward arrays."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from qwarden.common.npz import read_arrays, write_arrays
from qwarden.errors import InputError
from qwarden.poisoning.loaders.arrays import Layout, from_arrays
from qwarden.poisoning.mdp.build import from_transitions
from qwarden.poisoning.mdp.model import Mdp

FORMAT_VERSION = 1

_COLUMNS = ("state", "action", "next_state", "probability", "reward")
_KNOWN = {
    *_COLUMNS, "qwarden_world", "gamma", "beta", "discount", "start", "horizon", "terminal", "states", "actions",
    "samples", "transitions", "p", "q", "t", "rewards", "r", "s_indices", "a_indices", "layout",
}  # fmt: skip
_MEANINGFUL = re.compile("termin|done|trunc|absorb|start|initial|discount")


def read_world(path: Path, layout: Layout | None = None) -> Mdp:
    stored = read_arrays(path)
    mdp = _world(path, stored, layout)
    if not (ignored := [key for key in stored if key not in _KNOWN]):
        return mdp
    if doubtful := [key for key in ignored if _MEANINGFUL.search(key)]:
        raise InputError(
            f"The array {doubtful[0]!r} in {path.name} may change what the world means. "
            "Name it terminal, start or gamma, or remove it."
        )
    return replace(mdp, notes=(f"These arrays of {path.name} were ignored: {', '.join(ignored)}.",))


def _world(path: Path, stored: dict[str, np.ndarray], layout: Layout | None) -> Mdp:
    if (version := _number(stored, "qwarden_world") or FORMAT_VERSION) > FORMAT_VERSION:
        raise InputError(f"{path.name} is in world format {version}, which needs a newer qwarden.")
    gamma = _number(stored, "gamma", "beta", "discount")
    settings: dict[str, Any] = {
        "start": stored.get("start"),
        "gamma": 0.9 if gamma is None else gamma,
        "horizon": _number(stored, "horizon") or None,
        "name": path.name,
    }
    if set(_COLUMNS) <= set(stored):
        states, actions = _names(stored, "states", "state", "next_state"), _names(stored, "actions", "action")
        columns: dict[str, Any] = {key: stored.get(key) for key in (*_COLUMNS, "terminal")}
        mdp = from_transitions(**columns, states=states, actions=actions, **settings)
        return replace(mdp, samples=_samples(stored, mdp))

    transitions, rewards = _first(stored, "transitions", "p", "q", "t"), _first(stored, "rewards", "r")
    if transitions is None or rewards is None:
        raise InputError(
            f"{path.name} holds {', '.join(stored) or 'nothing'}. A world needs the arrays P and R, "
            f"or the columns {', '.join(_COLUMNS)}."
        )
    options: dict[str, Any] = {key: stored.get(key) for key in ("s_indices", "a_indices", "terminal")}
    stored_layout: Any = str(stored["layout"]).upper() if "layout" in stored else None
    return from_arrays(transitions, rewards, layout=layout or stored_layout, **options, **settings)


def write_world(mdp: Mdp, path: Path) -> None:
    state, action = np.divmod(mdp.pair, mdp.n_actions)
    arrays = dict(zip(_COLUMNS, (state, action, mdp.next_state, mdp.probability, mdp.reward), strict=True)) | {
        "qwarden_world": FORMAT_VERSION,
        "terminal": mdp.terminal,
        "states": mdp.states.given or mdp.n_states,
        "actions": mdp.actions.given or mdp.n_actions,
        "start": mdp.start,
        "gamma": mdp.gamma,
        "horizon": mdp.horizon or 0,
    }
    write_arrays(path, arrays if mdp.samples is None else arrays | {"samples": mdp.samples})


def _first(stored: dict[str, np.ndarray], *keys: str) -> np.ndarray | None:
    return next((stored[key] for key in keys if key in stored), None)


def _number(stored: dict[str, np.ndarray], *keys: str) -> Any:
    if (array := _first(stored, *keys)) is None:
        return None
    if array.size != 1 or array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise InputError(f"The stored {keys[0]} must be one finite number.")
    return array.item()


def _names(stored: dict[str, np.ndarray], key: str, *columns: str) -> int | list[str]:
    """The stored names or count, or else a count taken from the columns that use them."""
    if key in stored:
        if stored[key].ndim > 1:
            raise InputError(f"The stored {key} must be a count or a list of names.")
        return [str(name) for name in stored[key]] if stored[key].ndim else int(_number(stored, key))
    if any(stored[column].dtype.kind not in "iu" for column in columns):
        raise InputError(f"The stored {columns[0]} column must hold whole numbers. Names go in the array {key!r}.")
    return 1 + max(int(stored[column].max(initial=0)) for column in columns)


def _samples(stored: dict[str, np.ndarray], mdp: Mdp) -> np.ndarray | None:
    if (samples := stored.get("samples")) is None:
        return None
    if samples.shape != mdp.shape or samples.dtype.kind not in "iu" or (samples[mdp.allowed] < 1).any():
        raise InputError(f"The stored samples must be whole numbers in the shape {mdp.shape}, above 0 for each pair.")
    return samples
