"""Operators on lanes. Each has the type that Numba gives it on one number, and the same result to the bit."""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin

from qwarden.poisoning.simulation.lanes.kinds import LANES, Lanes, element, has_lanes, typing_of

_INSTRUCTIONS = {  # for floats, and for whole numbers. Those that are shifted or divided are never negative.
    "add": ("fadd", "add"),
    "sub": ("fsub", "sub"),
    "mul": ("fmul", "mul"),
    "truediv": ("fdiv", None),
    "mod": (None, "urem"),
    "and": (None, "and_"),
    "or": (None, "or_"),
    "xor": (None, "xor"),
    "rshift": (None, "lshr"),
}
_SIGNS = {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}


def _teach(function: Callable[..., Any], emit: Callable[..., Any], how: Any) -> None:
    @typing_of(function)
    def _type(context: Any, *given: Any) -> Any:
        if not has_lanes(*given):
            return None
        scalar = context.resolve_function_type(context.resolve_value_type(function), [*map(element, given)], {})
        common = context.unify_types(*scalar.args) if scalar.return_type == types.boolean else scalar.return_type
        return Lanes(scalar.return_type)(*[Lanes(common)] * len(given))

    @lower_builtin(function, Lanes, types.VarArg(Lanes))
    def _lower(context: Any, builder: Any, signature: Any, vectors: Any) -> Any:
        return emit(how, builder, signature.args[0].dtype, *vectors)


def _calculate(names: tuple[str, str], builder: Any, dtype: Any, *vectors: Any) -> Any:
    return getattr(builder, names[dtype != types.float64])(*vectors)


def _compare(sign: str, builder: Any, dtype: Any, left: Any, right: Any) -> Any:
    if dtype == types.float64:
        return (builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered)(sign, left, right)
    return (builder.icmp_signed if getattr(dtype, "signed", False) else builder.icmp_unsigned)(sign, left, right)


def _prefer(sign: str, builder: Any, dtype: Any, first: Any, second: Any) -> Any:
    return builder.select(_compare(sign, builder, dtype, second, first), second, first)


def _call(name: str, builder: Any, dtype: Any, *vectors: Any) -> Any:
    kind = ir.FunctionType(vectors[0].type, [each.type for each in vectors])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64"), vectors)


for _name, _names in _INSTRUCTIONS.items():
    _teach(getattr(operator, f"__{_name}__"), _calculate, _names)
    _teach(getattr(operator, f"__i{_name}__"), _calculate, _names)
for _name, _sign in _SIGNS.items():
    _teach(getattr(operator, _name), _compare, _sign)
_teach(max, _prefer, ">")
_teach(min, _prefer, "<")
_teach(operator.neg, _calculate, ("fneg", "neg"))
_teach(abs, _call, "fabs")
_teach(math.exp, _call, "exp")
_teach(operator.pow, _call, "pow")
