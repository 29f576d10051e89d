"""Compile a function of the loop once for each combination of parts, and keep it on disk between runs."""

import gc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError

from qwarden.common.processes import Processes, packed
from qwarden.common.source import source_digest
from qwarden.errors import InputError

Signature = tuple[Any, ...]

_OPTIONS: Any = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_MOST_HELPERS = 3  # each repeats the work that the combinations share

_SIGNATURES: dict[object, Signature] = {}
_UNDER_WAY: dict[tuple[Any, Signature], Future[None]] = {}


def compiled(function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
    """`function`, compiled for exactly these types of argument. A call releases the GIL and checks no types."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)  # as in compiled code, the random bits wrap round in silence
    foreign = _foreign(arguments)
    try:
        return _compile(function, _signature(arguments), not foreign)
    except (NumbaError, ValueError) as error:
        if not foreign:
            raise
        raise InputError(
            f"Numba cannot compile {', '.join(sorted(foreign))}. A part holds numbers and arrays, and its method keeps "
            "to arithmetic, loops and indexing. The innermost error above names the line."
        ) from error


@contextmanager
def compiling_ahead(calls: Sequence[tuple[Any, ...]], helpers: int) -> Iterator[None]:
    """Numba compiles one thing at a time, so other processes put these on disk meanwhile, in order.

    A call is a function and its arguments. What a helper has not begun when it is needed, or fails at, is
    compiled here as usual.
    """
    if not helpers or numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        yield
        return
    wanted = [(function, _signature(tuple(arguments))) for function, *arguments in calls if not _foreign(arguments)]
    pool = ThreadPoolExecutor(min(helpers, _MOST_HELPERS))
    with Processes() as processes:
        for each in dict.fromkeys(wanted):
            if not _is_on_disk(*each):
                _UNDER_WAY[each] = pool.submit(processes.call, packed(partial(_put_on_disk, *each), ()))
        try:
            yield
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


@cache
def _compile(function: FunctionType, signature: Signature, on_disk: bool) -> Callable[..., Any]:
    if (helping := _UNDER_WAY.pop((function, signature), None)) and not helping.cancel():
        wait([helping])
    return _dispatcher(function, signature, on_disk).compile(signature)


def _put_on_disk(function: FunctionType, signature: Signature) -> None:
    gc.disable()  # a helper's life is short
    _compile(function, signature, True)


def _is_on_disk(function: FunctionType, signature: Signature) -> bool:
    dispatcher = _dispatcher(function, signature, True)
    return any(Path(dispatcher.stats.cache_path).glob(f"*{dispatcher.__qualname__}*.nbc"))


def _dispatcher(function: FunctionType, signature: Signature, on_disk: bool) -> Any:
    # Numba's cache misses edits to other files, so the name carries a digest of them all. A user's
    # part may call code that we cannot see, and is never cached.
    copy = FunctionType(function.__code__, function.__globals__, function.__name__)
    copy.__qualname__ = f"{function.__name__}_{sha256(f'{source_digest()}{signature}'.encode()).hexdigest()[:16]}"
    return numba.njit(copy, cache=on_disk, **_OPTIONS)


def _signature(arguments: tuple[Any, ...]) -> Signature:
    """Remembered, as asking Numba takes longer than a short simulation."""
    if (kind := _kind(arguments)) not in _SIGNATURES:
        _SIGNATURES[kind] = tuple(map(numba.typeof, arguments))
    return _SIGNATURES[kind]


def _kind(value: Any) -> object:
    """All that Numba's type depends on."""
    if isinstance(value, tuple):
        return type(value), *map(_kind, value)
    if type(value) is np.ndarray:
        return value.dtype, value.ndim, value.flags.num
    return type(value) if isinstance(value, float | bool) else numba.typeof(value)


def _foreign(values: Sequence[Any]) -> set[str]:
    """The names of the parts among these that are not qwarden's own."""
    within = {name for value in values if isinstance(value, tuple) for name in _foreign(value)}
    is_foreign = hasattr(values, "_fields") and not type(values).__module__.startswith("qwarden.")
    return within | {type(values).__name__} if is_foreign else within
