"""Where we can write, and what to do for Numba's and Matplotlib's caches when that is almost nowhere."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

_MATPLOTLIB, _NUMBA = "MPLCONFIGDIR", "NUMBA_CACHE_DIR"


def why_unwritable(folder: Path) -> str | None:
    """None if the folder can be written, or made. Only an attempt tells: permissions miss full and read-only disks."""
    try:
        existing = next(path for path in (folder, *folder.parents) if path.exists() or path.is_symlink())
        if not existing.is_dir():
            return f"{existing} is a file"
        with tempfile.TemporaryFile(dir=existing, buffering=0) as probe:
            probe.write(b"?")
    except OSError as error:
        return error.strerror or str(error)
    return None


def provide_caches() -> None:
    """With no home folder, the caches get one until we exit. It is private, as Numba runs what it finds there."""
    if _can_write(_user_caches()):
        return
    needed = [_MATPLOTLIB] if _can_write(Path(__file__).with_name("__pycache__")) else [_MATPLOTLIB, _NUMBA]
    if not (homeless := [variable for variable in needed if not _can_write(os.getenv(variable, ""))]):
        return
    try:
        scratch = tempfile.mkdtemp(prefix="qwarden-")
    except OSError:
        if _NUMBA in homeless:
            _compile_in_memory()
        return
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    os.environ.update(dict.fromkeys(homeless, scratch))
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()


def _user_caches() -> str:
    """Where Numba turns if it cannot write beside the source."""
    if sys.platform == "win32":
        return os.getenv("LOCALAPPDATA", "")
    usual = os.path.expanduser("~/Library/Caches" if sys.platform == "darwin" else "~/.cache")  # noqa: PTH111
    folder = usual if sys.platform == "darwin" else os.getenv("XDG_CACHE_HOME", usual)
    return "" if folder.startswith("~") else folder


def _can_write(folder: Path | str) -> bool:
    return bool(folder) and why_unwritable(Path(folder)) is None


def _compile_in_memory() -> None:
    """Numba has no setting for this, and refuses to define a cached function if it can write nowhere at all."""
    from numba.core.dispatcher import Dispatcher

    Dispatcher.enable_caching = lambda self: None  # type: ignore[method-assign]
