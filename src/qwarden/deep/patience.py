"""JAX hears no Ctrl-C while it compiles, which takes seconds. So a thread compiles, and the caller stays alert."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def interruptible(function: Callable[..., Any]) -> Callable[..., Any]:
    """A jitted function whose first call, the one that compiles, can be left before it ends."""
    called = False

    def call(*arguments: Any) -> Any:
        nonlocal called
        if called:
            return function(*arguments)
        called, pool = True, ThreadPoolExecutor(1)
        try:
            return pool.submit(function, *arguments).result()
        finally:
            pool.shutdown(wait=False)

    return call
