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
    import pandas as pd

    from qwarden.poisoning.mdp.columns import Columns
    from qwarden.poisoning.mdp.log import Log

World: TypeAlias = "Mdp | str | Path | pd.DataFrame | gymnasium.Env"
LogSource: TypeAlias = "Log | str | Path | pd.DataFrame"
"""A table of steps, or a Minari dataset: as an object, as its folder, or as `minari:ID`."""

_PAPER_WORLD = re.compile(r"(chain)(?::(-?\d{1,18}))?|(grid)(?::(-?\d{1,18})(?::(\d))?)?", re.IGNORECASE)
_FILE_SUFFIXES = (".npz", ".csv", ".tsv", ".txt", ".zip", ".xlsx", ".xls", ".ods")
_PICKLE_SUFFIXES = (".pkl", ".pickle")


def load_world(
    world: World,
    *,
    gamma: float | None = None,
    horizon: int | None = None,
    start: Label | Sequence[Label] | None = None,
    env_args: Mapping[str, Any] | None = None,
    layout: Layout | None = None,
    encoding: str | None = None,
    keep_flagged: bool = False,
) -> Mdp:
    """`chain:5`, `grid:10`, a Gymnasium id or environment, a table, a log, an `.npz` file, or a loaded world.

    An option left out keeps the world's own setting. A horizon of 0 means no limit. Jobs screen a log and
    leave out the rows that look tampered with, unless you vouch for them with `keep_flagged`.
    """
    starts = [] if start is None else list(start) if isinstance(start, list | tuple) else [start]
    mdp = _load(world, starts, env_args or {}, layout, encoding)
    if keep_flagged and mdp.log:
        mdp = replace(mdp, log=replace(mdp.log, keep_flagged=True))
    if gamma is not None:
        mdp = replace(mdp, gamma=float(gamma))
    if horizon is not None:
        mdp = replace(mdp, horizon=horizon or None)
    if isinstance(world, str | Path):
        options = (("env_arg", f"{key}={value!r}") for key, value in (env_args or {}).items())
        mdp = replace(mdp, source=str(world), source_options=tuple(options))
    if starts or layout or encoding:
        added = [("start", str(label)) for label in starts]
        added += [(key, str(value)) for key, value in (("layout", layout), ("encoding", encoding)) if value]
        kept = [option for option in mdp.source_options if not (starts and option[0] == "start")]
        mdp = replace(mdp, source_options=(*kept, *added))
    # No command line is made for vouched rows, as one without the vouching would give another result.
    return replace(mdp, source=None) if keep_flagged else mdp


def load_log(source: LogSource, columns: Mapping[str, str] | None = None, encoding: str | None = None) -> Log:
    """`columns` gives the heading for a role, as in `{"reward": "click"}`, where it is not a usual one."""
    from qwarden.poisoning.loaders.table import as_log
    from qwarden.poisoning.mdp.log import Log

    if isinstance(source, Log):
        return source
    steps, files = load_steps(source, columns, encoding)
    return replace(as_log(steps), files=files)


def load_steps(
    source: Any, columns: Mapping[str, str] | None = None, encoding: str | None = None
) -> tuple[Columns, tuple[Path, ...]]:
    """The table of a log, and the files that it came from."""
    from qwarden.common.tables import source_files
    from qwarden.poisoning.loaders.table import read_steps

    if _is_minari(source):
        from qwarden.poisoning.loaders.minari import minari_steps

        frame, name, files = minari_steps(source)
        return read_steps(frame)._replace(name=name), files
    if isinstance(source, str | Path):
        _refuse_pickle(Path(source))
    elif not hasattr(source, "columns"):
        raise InputError(f"A {type(source).__name__} is not a log. Give a table, a DataFrame or a Minari dataset.")
    return read_steps(source, columns, encoding), source_files(source)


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


def _load(
    world: World, starts: list[Any], env_args: Mapping[str, Any], layout: Layout | None, encoding: str | None
) -> Mdp:
    if isinstance(world, Mdp):
        mdp = world
    elif isinstance(world, str) and (match := _PAPER_WORLD.fullmatch(world)):
        numbers = [int(group) for group in match.group(2, 4, 5) if group]
        mdp = papers.chain(*numbers) if match[1] else papers.grid(*numbers)
    elif isinstance(world, str) and world.lower().startswith(("chain:", "grid:")):
        raise InputError(f"{world} needs a whole number after the colon, as in chain:5 or grid:10.")
    elif _is_minari(world):
        from qwarden.poisoning.mdp.log import estimate

        mdp = estimate(load_log(world))
    elif isinstance(world, str | Path) and names_a_file(world):
        mdp = _read_file(Path(world), layout, encoding)
    elif hasattr(world, "columns"):
        mdp = _read_table(world, encoding)
    else:
        return _from_gymnasium(world, starts, env_args)
    if env_args:
        raise InputError(f"Environment arguments are for a Gymnasium id, and {mdp.name} is not one.")
    return starting_in(mdp, starts) if starts else mdp


def names_a_file(world: str | Path) -> bool:
    return isinstance(world, Path) or world.lower().endswith(_FILE_SUFFIXES) or Path(world).is_file()


def _is_minari(source: object) -> bool:
    if not isinstance(source, str | Path):
        return hasattr(source, "iterate_episodes")
    metadata = (Path(source, *within, "metadata.json") for within in ((), ("data",)))
    return str(source).startswith("minari:") or any(path.is_file() for path in metadata)


def _read_file(path: Path, layout: Layout | None, encoding: str | None) -> Mdp:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    _refuse_pickle(path)
    if path.suffix.lower() == ".npz":
        return replace(npz.read_world(path, layout), files=(path,))
    return _read_table(path, encoding)


def _refuse_pickle(path: Path) -> None:
    if path.suffix.lower() in _PICKLE_SUFFIXES:
        raise InputError(f"{path.name} is a pickle, which could run code. Save it as .csv, or a world as .npz.")


def _read_table(source: Any, encoding: str | None) -> Mdp:
    from qwarden.poisoning.loaders import table

    return table.read_world(source, encoding)


def _from_gymnasium(world: Any, starts: list[Any], env_args: Mapping[str, Any]) -> Mdp:
    from qwarden.poisoning.loaders.gym import from_env, make_env

    if isinstance(world, str):
        with make_env(world, env_args) as env:
            return from_env(env, start=starts)
    if not hasattr(world, "unwrapped"):
        raise InputError(f"A {type(world).__name__} is not a world. For arrays, use qwarden.from_arrays.")
    return from_env(world, start=starts)
