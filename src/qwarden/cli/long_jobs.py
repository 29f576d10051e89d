"""What a command that trains for minutes needs beyond the others: a log, and a quick way out."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

from qwarden.cli.terminal import running
from qwarden.progress import Progress

_SECONDS_A_LINE = 10.0
_SECONDS_TO_TIDY = 0.5
_INTERRUPTED = 130


@contextmanager
def running_long(*, logged: bool = True) -> Iterator[Progress]:
    """`running`, but where stderr can hold no bar it gets a line now and then."""
    with _sure_to_stop(), running() as progress:
        yield _log() if logged and not sys.stderr.isatty() else progress


@contextmanager
def _sure_to_stop() -> Iterator[None]:
    """JAX's garbage-collection hook can swallow a KeyboardInterrupt, and Python's exit waits for its compiler."""

    def stop(number: int, frame: FrameType | None) -> None:
        deadline = threading.Timer(_SECONDS_TO_TIDY, os._exit, [_INTERRUPTED])
        deadline.daemon = True
        deadline.start()
        raise KeyboardInterrupt

    with ExitStack() as stack:
        in_charge = threading.current_thread() is threading.main_thread()
        if in_charge and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, stop))
        yield


def _log() -> Progress:
    due = 0.0

    def log(stage: str, done: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            print(f"{done:4.0%}  {stage}", file=sys.stderr, flush=True)
            due = time.monotonic() + _SECONDS_A_LINE

    return log
