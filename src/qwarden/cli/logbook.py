"""Progress for a job that runs for minutes, where stderr may be a log file that can hold no bar."""

import sys
import time

from qwarden.progress import Progress

_SECONDS_A_LINE = 10.0


def with_log(progress: Progress) -> Progress:
    """On a terminal, the bar as it is. Elsewhere, a line now and then."""
    if sys.stderr.isatty():
        return progress
    due = 0.0

    def log(stage: str, done: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            print(f"{done:4.0%}  {stage}", file=sys.stderr, flush=True)
            due = time.monotonic() + _SECONDS_A_LINE

    return log
