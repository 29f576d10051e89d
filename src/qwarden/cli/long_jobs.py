"""What a command that trains for minutes needs beyond the others: a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from qwarden.cli.terminal import running
from qwarden.common.progress import Progress

_SECONDS_A_LINE = 10.0


@contextmanager
def running_long(*, logged: bool = True) -> Iterator[Progress]:
    """`running`, but where stderr can hold no bar it gets a line now and then."""
    with running() as progress:
        yield _log() if logged and not sys.stderr.isatty() else progress


def _log() -> Progress:
    due = 0.0

    def log(stage: str, done: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            print(f"{done:4.0%}  {stage}", file=sys.stderr, flush=True)
            due = time.monotonic() + _SECONDS_A_LINE

    return log
