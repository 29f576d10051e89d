"""A table whose number of actions is part of its type, so that every loop over a row is unrolled.

Numba optimises each small function before it inlines it. By then a loop of unknown length has lost its chance.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core.datamodel import models
from numba.extending import lower_builtin, register_model

from qwarden.poisoning.simulation.lanes.kinds import Views, typing_of

Width = tuple[int, ...]
"""A zero for each action, or none if there are too many to unroll. A tuple's length is known while compiling."""

_MOST_UNROLLED = 8


def width_of(n_actions: int) -> Width:
    return (0,) * n_actions if n_actions <= _MOST_UNROLLED else ()


def actions_in(table: np.ndarray) -> int:
    return table.shape[1]


def with_width(table: np.ndarray, width: Width) -> np.ndarray:
    return table


class _NarrowTable(types.Array):
    def __init__(self, dtype: Any, width: int) -> None:
        self.width = width
        super().__init__(dtype, 2, "C", name=f"table of {width} {dtype}")

    @property
    def key(self) -> Any:
        return *super().key, self.width

    def can_convert_to(self, context: Any, other: Any) -> Any:
        return self.copy().can_convert_to(context, other)


register_model(_NarrowTable)(models.ArrayModel)


@typing_of(actions_in)
def _type_actions_in(context: Any, table: Any) -> Any:
    return types.intp(table)


@lower_builtin(actions_in, types.Any)
def _actions_in(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (kind,), (table,) = signature.args, arguments
    if width := getattr(kind, "width", None):
        return context.get_constant(types.intp, width)
    if isinstance(kind, Views):
        kind, table = kind.array, context.make_helper(builder, kind, table).whole
    return builder.extract_value(context.make_array(kind)(context, builder, table).shape, kind.ndim - 1)


@typing_of(with_width)
def _type_with_width(context: Any, table: Any, width: Any) -> Any:
    if isinstance(table, Views):
        return Views(table.array, table.depth, len(width) or None)(table, width)
    return (_NarrowTable(table.dtype, len(width)) if len(width) else table)(table, width)


@lower_builtin(with_width, types.Any, types.BaseTuple)
def _with_width(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if not isinstance(kind := signature.return_type, _NarrowTable):
        return arguments[0]
    table = context.make_array(kind)(context, builder, arguments[0])
    table.shape = builder.insert_value(table.shape, context.get_constant(types.intp, kind.width), 1)
    return table._getvalue()
