"""The few functions that a rule needs, to read the same for one run as for lanes."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin

from qwarden.poisoning.simulation.lanes.kinds import LANES, Lanes, element, has_lanes, typing_of


def where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Both sides are worked out, so each must be safe whatever the condition."""
    return chosen if condition else otherwise


def any_of(condition: Any) -> bool:
    return condition


def unsigned(number: Any) -> Any:
    """As a uint32. An unsigned index spares Numba a test for negative ones."""
    return np.uint32(number)


def lanes_from(first: int) -> Any:
    """This number in one lane, the next in the next, and so on. Plain Python has one lane."""
    return first


@typing_of(where)
def _type_where(context: Any, *given: Any) -> Any:
    kinds = types.boolean, *[context.unify_types(*map(element, given[1:]))] * 2
    condition, chosen, otherwise = map(Lanes, kinds) if has_lanes(*given) else kinds
    return chosen(condition, chosen, otherwise)


@lower_builtin(where, types.Any, types.Any, types.Any)
def _where(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    chosen = builder.select(*arguments)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))  # or LLVM may branch after all
    return chosen


@typing_of(any_of)
def _type_any_of(context: Any, condition: Any) -> Any:
    return types.boolean(condition)


@lower_builtin(any_of, types.Any)
def _any_of(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    bits = builder.bitcast(arguments[0], ir.IntType(LANES)) if has_lanes(*signature.args) else arguments[0]
    return cgutils.is_not_null(builder, bits)


@typing_of(unsigned)
def _type_unsigned(context: Any, number: Any) -> Any:
    kind = Lanes(types.uint32) if has_lanes(number) else types.uint32
    return kind(kind)


@lower_builtin(unsigned, types.Any)
def _unsigned(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return arguments[0]


@typing_of(lanes_from)
def _type_lanes_from(context: Any, first: Any) -> Any:
    return Lanes(types.intp)(Lanes(types.intp))


@lower_builtin(lanes_from, Lanes)
def _lanes_from(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.add(arguments[0], arguments[0].type(list(range(LANES))))
