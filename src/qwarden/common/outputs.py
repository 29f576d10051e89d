"""Files that are written whole or not at all, and never over an input or another job's results."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from qwarden.common.manifest import MANIFEST, PAGE, Manifest, read_manifest
from qwarden.common.switching import holding, switch
from qwarden.common.writable import why_unwritable
from qwarden.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once the block ends, so a crash spares the old file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> Path:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return path


def spare_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """For files that are written singly: stop if one cannot be, or would replace an input or a part of a report."""
    inputs = list(inputs)
    for path in outputs:
        _spare_input(path, inputs)
        if (held := read_manifest(path.parent)) and path.name in held.files:
            raise InputError(f"{path} is one of the results of {held.job}. Write somewhere else.")
        if why := "it is a folder" if path.is_dir() else why_unwritable(path.parent):
            raise InputError(f"{path} cannot be written: {why}.")


def write_folder(folder: Path, files: Mapping[str, str | bytes], *, job: str, inputs: Iterable[Path] = ()) -> None:
    """One run's files, by their names in the folder, in place of the last run's. `job` is the command they are from."""
    inputs = list(inputs)
    _check_writable(folder)
    with holding(folder):
        last = _files_to_replace(folder, job, files, inputs)
        old = [name for name in (MANIFEST, *last) if (folder / name).exists() and not _is_input(folder / name, inputs)]
        # The page comes last and leaves first, so that it is only ever seen beside a whole run.
        names = sorted(files, key=PAGE.__eq__)
        new = {MANIFEST: Manifest(job, tuple(names)).to_json()} | {name: files[name] for name in names}
        encoded = {name: content.encode() if isinstance(content, str) else content for name, content in new.items()}
        switch(folder, sorted(old, key=PAGE.__eq__), encoded)


def check_folder(out: Path | None, *, job: str, names: Iterable[str] = (PAGE,), inputs: Iterable[Path] = ()) -> None:
    """Better to fail now than after the work. `names` are the files that are known to come."""
    if out is not None:
        _check_writable(out)
        _files_to_replace(out, job, names, list(inputs))


def _check_writable(folder: Path) -> None:
    if why := why_unwritable(folder):
        raise InputError(f"`out` names a folder to write in, and {folder} cannot be one: {why}.")


def _files_to_replace(folder: Path, job: str, names: Iterable[str], inputs: list[Path]) -> tuple[str, ...]:
    """Those of this job's last run. Nothing else may be in the way of `names`."""
    last = read_manifest(folder) or Manifest(job, ())
    if last.job != job:
        raise InputError(f"{folder} holds the results of {last.job}, which {job} would replace. Give another `out`.")
    for name in names:
        _spare_input(path := folder / name, inputs)
        if path.exists() and name not in last.files:
            raise InputError(f"{path} is not from an earlier {job}, and would be overwritten. Give another `out`.")
    return last.files


def _spare_input(path: Path, inputs: list[Path]) -> None:
    if _is_input(path, inputs):
        raise InputError(f"{path} is one of the input files, and would be overwritten. Write somewhere else.")


def _is_input(path: Path, inputs: list[Path]) -> bool:
    return path.exists() and any(source.exists() and path.samefile(source) for source in inputs)
