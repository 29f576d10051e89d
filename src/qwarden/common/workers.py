"""Two ways to run many tasks. Each yields a task's item as it ends, with its result or the error that ended it."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

from qwarden.common.parallel import cores
from qwarden.errors import InputError, require_extra

Item = TypeVar("Item")
Result = TypeVar("Result")
Endings = Generator[tuple[Item, Result | BaseException], None, None]

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 600


def in_threads(task: Callable[[Item], Result], items: Sequence[Item], threads: int | None) -> Endings[Item, Result]:
    """Closing it drops the tasks that have not begun, and does not wait for the others."""
    pool = ThreadPoolExecutor(threads or cores())
    try:
        futures = {pool.submit(task, item): item for item in items}
        for future in as_completed(futures):
            yield futures.pop(future), future.exception() or future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def on_cluster(task: Callable[[Item], Result], items: Sequence[Item], scheduler: str) -> Endings[Item, Result]:
    """Dask runs a lost worker's tasks again elsewhere."""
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
        futures = dict(zip(client.map(task, items, pure=False), items, strict=True))
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                ending = future.result()
            except Exception as error:
                ending = error
            yield futures.pop(future), ending
            future.release()
