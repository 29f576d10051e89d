"""Replace one set of files in a folder by another, all at once, while the folder and its other files stay put.

The new files are written aside, and the old ones get a second name there. Each name in the folder then becomes a
link through one pointer, which leads to the old set. A single rename turns the pointer to the new set, and the links
give way to the files. So after a kill at any moment, every name reads as the same set.

Windows and some drives have no such links. There the old files all leave before the first new one comes, so a kill
can leave part of one set, but never files of both.
"""

import errno
import os
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_WORK, _OLD, _NEW, _POINTER = ".qwarden-writing", "old", "new", "current"


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Wait for any other writer, and tidy up after one that was killed, and after ourselves."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # not every network drive has locks
                stack.callback(os.close, handle := os.open(folder, os.O_RDONLY))
                fcntl.flock(handle, fcntl.LOCK_EX)
        _settle(folder)
        stack.callback(_settle, folder)
        yield


def switch(folder: Path, old: Sequence[str], new: Mapping[str, bytes]) -> None:
    """Call it while `holding` the folder. Without links, the names that are listed first come first and leave last."""
    work = folder / _WORK
    for name, content in new.items():
        with _with_parents(work / _NEW / name).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # a full disk may show itself no sooner
    if not _point_at_old(folder, old):
        leaving = [(folder / name, work / _OLD / name) for name in reversed(old)]
        return _move_all([*leaving, *((work / _NEW / name, folder / name) for name in new)])
    for name in dict.fromkeys([*old, *new]):
        _link(_with_parents(folder / name), _through_pointer(name), work)
    _link(work / _POINTER, Path(_NEW), work)


def _point_at_old(folder: Path, old: Sequence[str]) -> bool:
    """False where there are no links."""
    if sys.platform == "win32":
        return False
    try:
        (folder / _WORK / _POINTER).symlink_to(_OLD)
        for name in old:
            _with_parents(folder / _WORK / _OLD / name).hardlink_to((folder / name).resolve())
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        shutil.rmtree(folder / _WORK / _OLD, ignore_errors=True)
        return False
    return True


def _through_pointer(name: str) -> Path:
    return Path(*[".."] * name.count("/"), _WORK, _POINTER, name)


def _link(path: Path, target: Path, work: Path) -> None:
    (work / "link").symlink_to(target)
    (work / "link").replace(path)


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """If one fails, as when a file is open in Excel, those before it are moved back."""
    with ExitStack() as undo:
        for source, target in moves:
            source.replace(_with_parents(target))
            undo.callback(target.replace, source)
        undo.pop_all()


def _settle(folder: Path) -> None:
    """Put in each link's place the file that it leads to, if any."""
    if not (work := folder / _WORK).exists():
        return
    for name in {
        path.relative_to(work / side).as_posix() for side in (_OLD, _NEW) for path in (work / side).rglob("*")
    }:
        if (path := folder / name).is_symlink() and path.readlink() == _through_pointer(name):
            if path.exists():
                (work / _POINTER / name).replace(path)
            else:
                path.unlink()
    shutil.rmtree(work)


def _with_parents(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
