"""A table whose number of actions is part of its type, so that every loop over a row is unrolled.

Numba optimises each small function before it inlines it. By then a loop of unknown length has lost its chance.
"""

from typing import Any

from numba import types
from numba.core.datamodel import models
from numba.extending import lower_builtin, overload, register_model, type_callable

from qwarden.poisoning.mdp.model import Floats
from qwarden.poisoning.simulation.parts import INLINED

Width = tuple[int, ...]
"""A zero for each action, or none if there are too many to unroll. A tuple's length is known while compiling."""

_MOST_UNROLLED = 8


def width_of(n_actions: int) -> Width:
    return (0,) * n_actions if n_actions <= _MOST_UNROLLED else ()


def actions_in(q: Floats) -> int:
    return q.shape[1]


def with_width(q: Floats, width: Width) -> Floats:
    return q


class _NarrowTable(types.Array):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(types.float64, 2, "C", name=f"table of {width} actions")

    @property
    def key(self) -> Any:
        return *super().key, self.width

    def can_convert_to(self, context: Any, other: Any) -> Any:
        return self.copy().can_convert_to(context, other)


register_model(_NarrowTable)(models.ArrayModel)


@overload(actions_in, jit_options=INLINED, strict=False)
def _actions_in(q: Any) -> Any:
    width = getattr(q, "width", None)
    return (lambda q: q.shape[1]) if width is None else (lambda q: width)


@type_callable(with_width)
def _with_width_type(context: Any) -> Any:
    return lambda q, width: _NarrowTable(len(width)) if len(width) else q


@lower_builtin(with_width, types.Array, types.BaseTuple)
def _with_width(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    if width := len(signature.args[1]):
        table.shape = builder.insert_value(table.shape, context.get_constant(types.intp, width), 1)
    return table._getvalue()
