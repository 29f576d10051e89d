"""HiGHS hears no Ctrl-C, nor does JAX while it compiles. So a thread does the work, and the caller stays alert."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, TypeVar

from qwarden.common.parallel import stop_if_called_off

Result = TypeVar("Result")


def interruptibly(call: Callable[[], Result]) -> Result:
    outcome: Future[Result] = Future()

    def work() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    while not wait([outcome], timeout=0.1).done:
        stop_if_called_off()
    return outcome.result()


def interruptible_at_first(function: Callable[..., Result]) -> Callable[..., Result]:
    """A jitted function whose first call, the one that compiles, can be left before it ends."""
    called = False

    def call(*arguments: Any) -> Result:
        nonlocal called
        if called:
            return function(*arguments)
        called = True
        return interruptibly(partial(function, *arguments))

    return call
