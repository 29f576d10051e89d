"""Files that are written whole or not at all, and never over an input."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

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
    """Stop if one of the outputs would take the place of an input."""
    sources = [source for source in inputs if source.exists()]
    for path in outputs:
        if path.exists() and any(map(path.samefile, sources)):
            raise InputError(f"{path} is one of the input files, and would be overwritten. Write somewhere else.")


def write_folder(folder: Path, files: Mapping[str, str | bytes], *, job: str, inputs: Iterable[Path] = ()) -> None:
    """One run's files, by their names in the folder. `job` is the command that they are from."""
    check_folder(folder, job=job)
    spare_inputs((folder / name for name in files), inputs)
    for name, content in files.items():
        with replacing(folder / name) as scratch:
            scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def check_folder(out: Path | None, *, job: str) -> None:
    """Better to fail now than after the work."""
    if out is not None and not (existing := next(path for path in (out, *out.parents) if path.exists())).is_dir():
        raise InputError(f"`out` names a folder, and {existing} is a file.")
