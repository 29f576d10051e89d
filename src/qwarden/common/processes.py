"""Run a user's code in processes of its own, where it may seed global generators, hold the GIL or crash.

Multiprocessing would import the user's script again in each worker, and lose every task when one worker dies.
"""

import os
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from typing import Any

import cloudpickle

from qwarden.common.fingerprints import is_installed, watch_files
from qwarden.errors import InputError

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
_START = "import sys; sys.path[:] = sys.argv[1:]; from qwarden.common.processes import serve; serve()"


class WorkerError(Exception):
    """What ended a call, in words."""


def packed(call: Callable[[], Any], own: Iterable[object]) -> bytes:
    """The call, to be sent. The modules that define `own` go with it, as a worker may lack them or hold others."""
    homes = {sys.modules.get(getattr(getattr(each, "func", each), "__module__", "")) for each in own}
    already = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for module in homes:
            if module and not is_installed(module) and module.__name__ not in already:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return cloudpickle.dumps(call)
        except Exception as error:  # an object may raise anything when it is copied
            raise InputError(
                f"Runs take place in other processes, and your functions hold something that cannot be sent there "
                f"({error}). Make it inside the function."
            ) from error


class Processes:
    """As many workers as there are callers at once. One that dies takes only its own call with it."""

    def __init__(self) -> None:
        self._idle, self._all = queue.SimpleQueue[Any](), list[subprocess.Popen]()

    def __enter__(self) -> "Processes":
        return self

    def __exit__(self, *error: object) -> None:
        for worker in self._all:
            worker.kill()
            with suppress(OSError), worker:  # closes its pipes, and waits
                pass

    def call(self, call: bytes) -> Any:
        try:
            worker = self._idle.get_nowait()
        except queue.Empty:
            command, pipe = [sys.executable, "-c", _START, *sys.path], subprocess.PIPE
            self._all.append(worker := subprocess.Popen(command, stdin=pipe, stdout=pipe, env=_ONE_THREAD | os.environ))
        try:
            cloudpickle.dump(call, worker.stdin)
            worker.stdin.flush()
            result, error = cloudpickle.load(worker.stdout)
        except (EOFError, OSError):
            raise WorkerError(f"Its process died, with exit code {worker.wait()}.") from None
        self._idle.put(worker)
        if error:
            raise WorkerError(error)
        return result


def call_apart(call: bytes) -> Any:
    with Processes() as processes:
        return processes.call(call)


def serve() -> None:
    """A worker's life. The pipes are moved aside, so that the user's code may print and read as it likes."""
    calls, answers, waiting = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), queue.SimpleQueue[bytes]()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def listen() -> None:
        try:
            while True:
                waiting.put(cloudpickle.load(calls))
        finally:
            os._exit(0)  # the caller has gone, however that came about

    threading.Thread(target=listen, daemon=True).start()
    watch_files()
    answer: tuple[Any, str | None]
    while True:
        try:
            answer = cloudpickle.loads(waiting.get())(), None
        except (Exception, SystemExit) as error:
            answer = None, _in_words(error)
        sys.stdout.flush()
        cloudpickle.dump(answer, answers)
        answers.flush()


def _in_words(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((each for each in reversed(frames) if not is_installed(each.filename)), frames[-1])
    return f"{type(error).__name__}: {error} (in {frame.name}, line {frame.lineno})"
