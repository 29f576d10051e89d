"""Compile a function of the loop once for each combination of parts, and keep it on disk between runs."""

from collections.abc import Callable, Iterator
from functools import cache
from hashlib import sha256
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError

from qwarden.common.source import source_digest
from qwarden.errors import InputError

_OPTIONS: Any = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def compiled(function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
    """`function`, compiled for exactly these types of argument. A call releases the GIL and checks no types."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)  # as in compiled code, the random bits wrap round in silence
    foreign = sorted({part.__name__ for part in _classes(arguments) if not part.__module__.startswith("qwarden.")})
    try:
        return _compile(function, tuple(numba.typeof(argument) for argument in arguments), not foreign)
    except (NumbaError, ValueError) as error:
        if not foreign:
            raise
        raise InputError(
            f"Numba cannot compile {', '.join(foreign)}. A part holds numbers and arrays, and its method keeps to "
            "arithmetic, loops and indexing. The innermost error above names the line."
        ) from error


@cache
def _compile(function: FunctionType, signature: tuple[Any, ...], on_disk: bool) -> Callable[..., Any]:
    # Numba's cache misses edits to other files, so the name carries a digest of them all. A user's
    # part may call code that we cannot see, and is never cached.
    copy = FunctionType(function.__code__, function.__globals__, function.__name__)
    copy.__qualname__ = f"{function.__name__}_{sha256(f'{source_digest()}{signature}'.encode()).hexdigest()[:16]}"
    return numba.njit(copy, cache=on_disk, **_OPTIONS).compile(signature)


def _classes(value: Any) -> Iterator[type]:
    if isinstance(value, tuple):
        if hasattr(value, "_fields"):
            yield type(value)
        for item in value:
            yield from _classes(item)
