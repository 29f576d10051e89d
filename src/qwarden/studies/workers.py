"""Run a study's cells, here or on a cluster."""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from functools import partial

from qwarden.common.parallel import cores
from qwarden.common.workers import Endings, in_threads, on_cluster
from qwarden.studies.cell import Finished, run_cell
from qwarden.studies.study import Cell


def run_cells(cells: Sequence[Cell], scheduler: str | None, threads: int | None) -> Endings[Cell, Finished]:
    return on_cluster(run_cell, cells, scheduler) if scheduler else _run_locally(cells, threads or cores())


def _run_locally(cells: Sequence[Cell], threads: int) -> Endings[Cell, Finished]:
    """Threads suffice, as the kernels release the GIL, and they share what has been compiled."""
    stop = threading.Event()

    def heed_stop(stage: str, done: float) -> None:
        if stop.is_set():
            raise CancelledError

    task = partial(run_cell, threads=max(1, threads // len(cells)), progress=heed_stop)
    try:
        yield from in_threads(task, cells, threads)
    finally:
        stop.set()
