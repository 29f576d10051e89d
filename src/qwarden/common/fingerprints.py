"""Tell whether a user's code would do as it did before, so that a saved result is never served for changed code.

A fingerprint covers the code and every value that it refers to. The files that it reads are known only once it has
run, so those are watched. Any doubt counts as a change.
"""

import os
import sys
import sysconfig
from functools import cache
from hashlib import file_digest, sha256
from importlib.metadata import distributions
from io import BytesIO
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from qwarden.common.source import source_digest

_INSTALLED = (Path(sysconfig.get_path("stdlib")), Path(__file__).parents[1], *map(Path, ("/proc", "/sys", "/dev")))
_NOT_THE_USERS = {"site-packages", "dist-packages", "__pycache__"}
_BOOKKEEPING = {"__dict__", "__doc__", "__weakref__", "__slotnames__", "__firstlineno__", "_abc_impl"}

_read: dict[str, str | None] = {}  # by path, the digest at its first opening; None for a file that was written first


def is_installed(source: ModuleType | str | None) -> bool:
    """Whether a module or a file belongs to Python, to a package or to qwarden, all of which have versions."""
    if isinstance(source, ModuleType):
        if (file := getattr(source, "__file__", None)) is None:
            return source.__name__ != "__main__"
        source = file
    if source is None:
        return False
    return not _NOT_THE_USERS.isdisjoint((path := Path(source)).parts) or any(map(path.is_relative_to, _INSTALLED))


def fingerprint(thing: object) -> str:
    stream = BytesIO()
    try:
        _Describer(stream).dump((_versions(), thing))
    except Exception:  # what cannot be described matches nothing
        stream.write(os.urandom(16))
    return sha256(stream.getvalue()).hexdigest()[:24]


class _Describer(cloudpickle.Pickler):
    """Writes what a thing is, without the addresses, orders and line numbers that differ between sessions."""

    def __init__(self, stream: BytesIO) -> None:
        super().__init__(stream)
        self._seen: dict[int, tuple[int, object]] = {}

    def persistent_id(self, thing: Any) -> Any:
        if type(thing) is str:  # it may name a variable of the environment
            return f"{thing!r} {os.environ.get(thing) if thing.isidentifier() else None!r}"
        if type(thing) in (set, frozenset):
            return sorted(map(fingerprint, thing))
        if isinstance(thing, ModuleType):
            return [thing.__name__]
        if isinstance(thing, CodeType):
            names = thing.co_names, thing.co_varnames, thing.co_freevars
            return [thing.co_code, thing.co_exceptiontable, repr(names), list(thing.co_consts)]
        if not isinstance(thing, FunctionType | type) or _is_library(thing):
            return None
        if id(thing) in self._seen:
            return self._seen[id(thing)][0]
        self._seen[id(thing)] = len(self._seen), thing
        if isinstance(thing, type):
            members = {key: value for key, value in vars(thing).items() if key not in _BOOKKEEPING}
            return [thing.__qualname__, thing.__bases__, members]
        used = {name: thing.__globals__[name] for name in _names(thing.__code__) if name in thing.__globals__}
        held = [cell.cell_contents for cell in thing.__closure__ or ()]
        settings = [_settings_of(each, thing.__code__) for each in (*used.values(), *held)]
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, vars(thing), used, held, settings]


def _is_library(thing: FunctionType | type) -> bool:
    return "<" not in thing.__qualname__ and is_installed(sys.modules.get(thing.__module__))


def _names(code: CodeType) -> list[str]:
    inner = (name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each))
    return sorted({*code.co_names, *inner})


def _settings_of(module: object, code: CodeType) -> dict[str, Any]:
    """What the code may take from one of the user's own modules, as in `config.RATE`."""
    if not isinstance(module, ModuleType) or is_installed(module):
        return {}
    return {name: vars(module)[name] for name in _names(code) if name in vars(module)}


@cache
def _versions() -> str:
    """A package's record lists the digests of its files, which change even when its version does not."""
    packages = sorted({each.read_text("RECORD") or f"{each.name} {each.version}" for each in distributions()})
    return sha256(repr((sys.version, source_digest(), packages)).encode()).hexdigest()


def watch_files() -> None:
    """From now on, note each of the user's files that this process imports or opens. It cannot be undone."""

    def notice(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            _note(os.fsdecode(arguments[0]), written=bool(arguments[2] & (os.O_WRONLY | os.O_TRUNC)))
        elif event == "exec" and not (name := getattr(arguments[0], "co_filename", "<")).startswith("<"):
            _note(name, written=False)

    sys.addaudithook(notice)


def _note(name: str, *, written: bool) -> None:
    if (path := str(Path(name).absolute())) not in _read:
        _read[path] = None  # first, since taking the digest opens the file again
        if not written and not is_installed(path):
            _read[path] = _digest(path)


def files_read() -> dict[str, str]:
    return {path: digest for path, digest in dict(_read).items() if digest}


def are_unchanged(files: dict[str, str]) -> bool:
    return all(_digest(path) == digest for path, digest in files.items())


def _digest(path: str) -> str:
    try:
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return file_digest(file, "sha256").hexdigest()
    except OSError:
        pass
    return "absent"
