"""What every command shares: errors, progress, and the choice between words and JSON."""

import atexit
import ctypes
import gc
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from io import TextIOWrapper
from types import FrameType
from typing import Annotated, Any

import typer

from qwarden.cli.flags import with_flags
from qwarden.cli.spelling import SPELT_OUT
from qwarden.common.progress import Progress, silent
from qwarden.common.results import to_json
from qwarden.errors import InputError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else, on stdout.")]

_SECONDS_TO_TIDY = 0.5
_INTERRUPTED = 130
_OBJECTS_A_COLLECTION = 100_000
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _App(typer.Typer):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if "numba" not in sys.modules:
            os.environ.pop("NUMBA_DISABLE_JIT", None)  # left over from debugging, it would turn seconds into days
        # Imports and the compiler make millions of lasting objects. Searching them for garbage is wasted time.
        gc.set_threshold(_OBJECTS_A_COLLECTION)
        atexit.register(gc.freeze)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, TextIOWrapper):
                stream.reconfigure(errors=SPELT_OUT)  # for the help, which Typer prints
        return super().__call__(*arguments, **options)


def new_app(summary: str) -> typer.Typer:
    # Plain help spares the import of Rich, which would double the time of --help.
    return _App(
        help=summary, no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
    )


@contextmanager
def running() -> Iterator[Progress]:
    """Wrap a command's work, and draw its progress on stderr."""
    with refusing_bad_input(), _sure_to_stop(), _stdout_kept_clean(), _progress_bar() as progress:
        yield progress


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        print(_printable(f"Error: {error}"), file=sys.stderr)
        raise typer.Exit(2) from None


def show(result: Any, words: str, *, as_json: bool) -> None:
    print(to_json(result) if as_json else _printable(words))


def _printable(text: str) -> str:
    """Names come from users' files, and must not drive the terminal. Nor may a narrow encoding lose the result."""
    encoding = sys.stdout.encoding or "utf-8"
    harmless = _CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", with_flags(text))
    return harmless.encode(encoding, SPELT_OUT).decode(encoding)


@contextmanager
def _sure_to_stop() -> Iterator[None]:
    """JAX's garbage-collection hook can swallow Ctrl-C, and Python's exit waits for compilers and threads."""

    def stop(number: int, frame: FrameType | None) -> None:
        # Once the work has unwound, leave at once: a solver's thread would abort an orderly exit.
        stack.callback(os._exit, _INTERRUPTED)
        deadline = threading.Timer(_SECONDS_TO_TIDY, os._exit, [_INTERRUPTED])
        deadline.daemon = True
        deadline.start()
        raise KeyboardInterrupt

    with ExitStack() as stack:
        in_charge = threading.current_thread() is threading.main_thread()
        if in_charge and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, stop))
        yield


@contextmanager
def _stdout_kept_clean() -> Iterator[None]:
    """HiGHS and some environments print as they work. That goes to stderr, and cannot spoil the JSON."""
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)
        os.dup2(original, 1)
        os.close(original)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=1.0)
        yield lambda stage, done: bar.update(task, description=stage, completed=done)
