"""One way in for every kind of world. Each loader, and its libraries, is imported only when it is needed."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from qwarden.errors import InputError
from qwarden.poisoning.loaders import npz, papers
from qwarden.poisoning.loaders.arrays import Layout
from qwarden.poisoning.mdp.build import starting_in
from qwarden.poisoning.mdp.model import Label, Mdp

if TYPE_CHECKING:
    import gymnasium

World: TypeAlias = "Mdp | str | Path | gymnasium.Env"

_PAPER_WORLD = re.compile(r"(chain)(?::(-?\d{1,18}))?|(grid)(?::(-?\d{1,18})(?::(\d))?)?", re.IGNORECASE)
_FILE_SUFFIXES = (".npz", ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_PICKLE_SUFFIXES = (".pkl", ".pickle")


def load_world(
    world: World,
    *,
    gamma: float | None = None,
    horizon: int | None = None,
    start: Label | Sequence[Label] | None = None,
    env_args: Mapping[str, Any] | None = None,
    layout: Layout | None = None,
) -> Mdp:
    """`chain:5`, `grid:10`, a Gymnasium id or environment, a table, an `.npz` file, or a world already loaded.

    An option left out keeps the world's own setting. A horizon of 0 means no limit.
    """
    starts = [] if start is None else list(start) if isinstance(start, list | tuple) else [start]
    mdp = _load(world, starts, env_args or {}, layout)
    if gamma is not None:
        mdp = replace(mdp, gamma=float(gamma))
    if horizon is not None:
        mdp = replace(mdp, horizon=horizon or None)
    if isinstance(world, str | Path):
        options = (("env_arg", f"{key}={value!r}") for key, value in (env_args or {}).items())
        mdp = replace(mdp, source=str(world), source_options=tuple(options))
    if starts or layout:
        added = [("start", str(label)) for label in starts] + ([("layout", str(layout))] if layout else [])
        kept = [option for option in mdp.source_options if not (starts and option[0] == "start")]
        mdp = replace(mdp, source_options=(*kept, *added))
    return mdp


def save_world(mdp: Mdp, path: str | Path) -> None:
    """Write a world as `.npz` or `.csv`, with its start, discount and horizon."""
    path = Path(path)
    check_world_path(path)
    if path.suffix.lower() == ".npz":
        npz.write_world(mdp, path)
    else:
        from qwarden.poisoning.loaders import table

        table.write_world(mdp, path)


def check_world_path(path: Path) -> None:
    if path.suffix.lower() not in (".npz", ".csv"):
        raise InputError(f"A world is saved as .npz or .csv, not as {path.name}.")


def _load(world: World, starts: list[Any], env_args: Mapping[str, Any], layout: Layout | None) -> Mdp:
    if isinstance(world, Mdp):
        mdp = world
    elif isinstance(world, str) and (match := _PAPER_WORLD.fullmatch(world)):
        numbers = [int(group) for group in match.group(2, 4, 5) if group]
        mdp = papers.chain(*numbers) if match[1] else papers.grid(*numbers)
    elif isinstance(world, str) and world.lower().startswith(("chain:", "grid:")):
        raise InputError(f"{world} needs a whole number after the colon, as in chain:5 or grid:10.")
    elif isinstance(world, str | Path) and names_a_file(world):
        mdp = _read_file(Path(world), layout)
    else:
        return _from_gymnasium(world, starts, env_args)
    if env_args:
        raise InputError(f"Environment arguments are for a Gymnasium id, and {mdp.name} is not one.")
    return starting_in(mdp, starts) if starts else mdp


def names_a_file(world: str | Path) -> bool:
    return isinstance(world, Path) or world.lower().endswith(_FILE_SUFFIXES) or Path(world).is_file()


def _read_file(path: Path, layout: Layout | None) -> Mdp:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.suffix.lower() in _PICKLE_SUFFIXES:
        raise InputError(f"{path.name} is a pickle, which could run code. Save the world as .npz or .csv.")
    if path.suffix.lower() == ".npz":
        return npz.read_world(path, layout)
    from qwarden.poisoning.loaders import table

    return table.read_world(path)


def _from_gymnasium(world: Any, starts: list[Any], env_args: Mapping[str, Any]) -> Mdp:
    from qwarden.poisoning.loaders.gym import from_env, make_env

    if isinstance(world, str):
        with make_env(world, env_args) as env:
            return from_env(env, start=starts)
    if not hasattr(world, "unwrapped"):
        raise InputError(f"A {type(world).__name__} is not a world. For arrays, use qwarden.from_arrays.")
    return from_env(world, start=starts)
