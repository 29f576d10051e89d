"""Work on all cores. Threads suffice where kernels release the GIL, and they share what has been compiled."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Tick = Callable[[float], None]
"""A task calls it often, with the share of itself that it has just done. It raises once the work is called off."""

_own = threading.local()


def stop_if_called_off() -> None:
    """For code deep in a task, which has no `tick` at hand."""
    if hasattr(_own, "stop") and _own.stop.is_set():
        raise CancelledError


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(
    task: Callable[[Item, Tick], Result], items: Sequence[Item], threads: int | None, progress: Callable[[float], None]
) -> list[Result]:
    """The results, in order. An error or Ctrl-C stops every task at its next tick."""
    stop, done = threading.Event(), 0.0

    def tick(share: float) -> None:
        nonlocal done
        stop_if_called_off()
        done += share

    pool = ThreadPoolExecutor(threads or cores(), initializer=setattr, initargs=(_own, "stop", stop))
    try:
        futures = [pool.submit(task, item, tick) for item in items]
        pending = set(futures)
        while pending:
            finished, pending = wait(pending, timeout=0.1, return_when=FIRST_EXCEPTION)
            for future in finished:
                future.result()
            progress(min(1.0, done / len(items)))
        return [future.result() for future in futures]
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
