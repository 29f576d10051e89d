"""The world of each cell, with a digest of its content: a file's bytes, or the table that an environment gives."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from qwarden.errors import InputError
from qwarden.poisoning.loaders.load import load_world, names_a_file
from qwarden.poisoning.mdp.model import Mdp, Names

MAX_WORLD_BYTES = 2**30


@dataclass(frozen=True)
class WorldFile:
    digest: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class BuiltWorld:
    digest: str
    mdp: Mdp = field(repr=False)


def worlds_of(folder: Path, cells: Sequence[dict[str, Any]]) -> Iterator[WorldFile | BuiltWorld | None]:
    """One for each cell's settings, with each world read once. A file is named from the study's own folder."""
    known: dict[str, WorldFile | BuiltWorld | None] = {}
    for settings in cells:
        is_file = names_a_file(str(folder / settings["world"]))
        taken = ("world",) if is_file else ("world", "start", "env_args", "layout")
        options = {key: settings[key] for key in taken if key in settings}
        if (key := json.dumps(options)) not in known:
            known[key] = _read(folder / settings["world"]) if is_file else _build(options)
        yield known[key]


def _read(path: Path) -> WorldFile:
    if not path.is_file() or path.stat().st_size > MAX_WORLD_BYTES:
        raise InputError(f"There is no world file {path}, or it is over the limit of {MAX_WORLD_BYTES // 2**30} GiB.")
    content = path.read_bytes()
    return WorldFile(sha256(content).hexdigest(), content)


def _build(options: dict[str, Any]) -> BuiltWorld | None:
    try:
        mdp = load_world(**options)
    except Exception:  # an environment may raise anything, and that must fail its own cells alone
        return None
    digest = sha256()
    for value in (getattr(mdp, each.name) for each in fields(mdp)):
        if isinstance(value, Names):
            value = (value.count, list(value.given or ()))
        digest.update(sha256(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()).digest())
    return BuiltWorld(digest.hexdigest(), mdp)
