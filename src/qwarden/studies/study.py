"""Read a study. A list is an axis of the grid, and any other value is fixed. Each `[[grid]]` adds a grid of its own."""

import json
import math
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import JsonValue, TypeAdapter, ValidationError

from qwarden.common.options import options_of
from qwarden.common.source import source_digest
from qwarden.common.tables.files import read_text
from qwarden.errors import InputError, suggest
from qwarden.poisoning.options import LearnerOptions, Limits
from qwarden.studies.worlds import BuiltWorld, WorldFile, worlds_of

MAX_CELLS = 100_000
MAX_STUDY_BYTES = 2**20

_NUMBER, _LABEL, _TABLE = float, int | str, dict[str, JsonValue]
WORLD_KEYS = {"gamma": _NUMBER, "horizon": int, "start": _LABEL, "env_args": _TABLE, "layout": str}
EFFORT_KEYS = dict.fromkeys(("runs", "steps", "seed"), int)
_LEARNER_KEYS, _LIMIT_KEYS = (
    {each.name: each.kind for each in options_of(kind).values()} for kind in (LearnerOptions, Limits)
)
_ALWAYS: dict[str, Any] = {"job": str, "world": str, "target": _TABLE, "budget": _NUMBER} | WORLD_KEYS | _LEARNER_KEYS
_JOB_KEYS: dict[str, dict[str, Any]] = {
    "certify": _ALWAYS,
    "audit": _ALWAYS | {"margin": _NUMBER} | EFFORT_KEYS,
    "attack": _ALWAYS | {"attack": str, "defence": str, "margin": _NUMBER} | _LIMIT_KEYS | EFFORT_KEYS,
    "train": _ALWAYS | {"attack": str, "updates": int} | EFFORT_KEYS,
}
_KINDS = {key: kind for keys in _JOB_KEYS.values() for key, kind in keys.items()}
_KIND_NAMES = {
    str: "text",
    int: "a whole number",
    _TABLE: "a table of text and numbers",
    _NUMBER: "a number",
    _LABEL: "a name or a number",
}


@dataclass(frozen=True, eq=False)
class Cell:
    """One job. It carries its world, so that a worker needs no disk in common with us, and runs what the key says."""

    settings: dict[str, Any]
    code: str
    world: WorldFile | BuiltWorld | None  # None if it cannot be built, which running the cell will report

    @cached_property
    def key(self) -> str:
        """A digest of all that the result depends on. A result is reused only under the same key."""
        world = self.world and self.world.digest
        return sha256(json.dumps([self.settings, self.code, world], sort_keys=True).encode()).hexdigest()[:24]


def read_study(path: Path) -> list[Cell]:
    shared = _parsed(path)
    grids = shared.pop("grid", [{}])
    if not isinstance(grids, list) or not grids or not all(isinstance(grid, dict) for grid in grids):
        raise InputError("Begin each grid of a study with [[grid]], in double brackets.")
    # A grid's own step, of either kind, replaces the shared one.
    steps = {"alpha", "alpha_decay"}
    merged = [{k: v for k, v in shared.items() if not (k in steps and steps & set(grid))} | grid for grid in grids]
    axes = [{key: _values(key, value) for key, value in grid.items()} for grid in merged]
    if (count := sum(math.prod(map(len, grid.values())) for grid in axes)) > MAX_CELLS:
        raise InputError(f"The study has {count:,} cells, and the limit is {MAX_CELLS:,}.")

    all_settings = [settings for grid in axes for settings in _expanded(grid)]
    if unused := {key for grid in axes for key in grid} - {key for settings in all_settings for key in settings}:
        raise InputError(f"No job of this study takes the setting {min(unused)!r}.")
    worlds = worlds_of(path.parent, all_settings)
    cells = (Cell(settings, code_digest(), world) for settings, world in zip(all_settings, worlds, strict=True))
    return list({cell.key: cell for cell in cells}.values())


@cache
def code_digest() -> str:
    """qwarden's own source, and the version of the library that defines the Gymnasium worlds."""
    return f"{source_digest()} {version('gymnasium')}"


def _parsed(path: Path) -> dict[str, Any]:
    if not path.is_file() or path.stat().st_size > MAX_STUDY_BYTES:
        raise InputError(f"There is no file {path}, or it is over the limit of {MAX_STUDY_BYTES // 2**20} MiB.")
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from None


def _values(key: str, value: Any) -> list[Any]:
    if key not in _KINDS:
        raise InputError(f"A study has no setting {key!r}. {suggest(key, _KINDS)}")
    if not (values := value if isinstance(value, list) else [value]):
        raise InputError(f"The list for {key} is empty.")
    try:
        values = _checker(_KINDS[key]).validate_python(values)
        json.dumps(values, allow_nan=False)
    except ValidationError as error:
        wrong = values[int(error.errors()[0]["loc"][0])]
        raise InputError(f"Each {key} must be {_KIND_NAMES[_KINDS[key]]}, and {wrong!r} is not.") from None
    except ValueError:
        raise InputError(f"The {key} {value!r} must hold only text and finite numbers.") from None
    return [each.lower() for each in values] if key in ("job", "attack", "defence", "learner") else values


@cache
def _checker(kind: Any) -> TypeAdapter[list[Any]]:
    return TypeAdapter(list[kind], config={"strict": True})


def _expanded(grid: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
    for values in product(*grid.values()):
        settings = dict(zip(grid, values, strict=True))
        job = settings.setdefault("job", "attack")
        if job not in _JOB_KEYS:
            raise InputError(f"There is no job {job!r}. {suggest(job, _JOB_KEYS)}")
        needed = ("world", "attack", "budget") if "attack" in _JOB_KEYS[job] else ("world",)
        if missing := [key for key in needed if key not in settings]:
            raise InputError(f"The job {job} needs a setting for {' and '.join(missing)}.")
        yield {key: settings[key] for key in _JOB_KEYS[job] if key in settings}
