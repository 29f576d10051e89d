"""Two ways to run cells. Each yields a cell as it ends, with its result or the error that ended it."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed

from qwarden.common.parallel import cores
from qwarden.errors import InputError, require_extra
from qwarden.studies.cell import Finished, run_cell
from qwarden.studies.study import Cell

Endings = Generator[tuple[Cell, Finished | BaseException], None, None]

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 600


def run_locally(cells: Sequence[Cell], threads: int | None) -> Endings:
    """Threads suffice, as the kernels release the GIL, and they share what has been compiled."""
    threads, stop = threads or cores(), threading.Event()

    def heed_stop(stage: str, done: float) -> None:
        if stop.is_set():
            raise CancelledError

    pool = ThreadPoolExecutor(threads)
    try:
        futures = {pool.submit(run_cell, cell, max(1, threads // len(cells)), heed_stop): cell for cell in cells}
        for future in as_completed(futures):
            yield futures.pop(future), future.exception() or future.result()
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


def run_on_cluster(cells: Sequence[Cell], scheduler: str) -> Endings:
    """Dask runs a lost worker's cells again elsewhere."""
    require_extra("cluster", "distributed")
    import distributed

    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"No worker joined the scheduler at {scheduler} in {_FIRST_WORKER_SECONDS} s.") from None
        futures = dict(zip(client.map(run_cell, cells, pure=False), cells, strict=True))
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                ending = future.result()
            except Exception as error:
                ending = error
            yield futures.pop(future), ending
            future.release()
