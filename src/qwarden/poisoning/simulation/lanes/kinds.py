"""Numba's types for what each lane has one of: a number, a view of an array, or a record."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    infer_getattr,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

LANES = 1 if config.DISABLE_JIT else 8  # type: ignore[attr-defined]


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = types.unliteral(dtype)
        super().__init__(f"lanes of {self.dtype}")

    def unify(self, context: Any, other: Any) -> Any:
        return Lanes(unified) if (unified := context.unify_pairs(self.dtype, element(other))) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return context.can_convert(element(other), self.dtype)


class Views(types.Type):
    """A C-ordered array, after each lane has indexed its first `depth` axes. `width` is its last length, if known."""

    def __init__(self, array: Any, depth: int = 0, width: int | None = None) -> None:
        self.array, self.depth, self.width = array, depth, width
        super().__init__(f"views of {array} at depth {depth} and width {width}")


class Records(types.Type):
    """A copy, which lasts as long as the function that took it."""

    def __init__(self, record: Any) -> None:
        self.record, self.fields = record, {name: Lanes(kind) for name, kind in record.members}
        super().__init__(f"lanes of {record}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager[kind.dtype].get_value_type(), LANES))


@register_model(Views)
class _ViewsModel(models.StructModel):
    def __init__(self, manager: Any, kind: Views) -> None:
        starts = types.UniTuple(types.CPointer(kind.array.dtype), LANES)
        super().__init__(manager, kind, [("whole", kind.array), ("starts", starts)])


@register_model(Records)
class _RecordsModel(models.StructModel):
    def __init__(self, manager: Any, kind: Records) -> None:
        super().__init__(manager, kind, [(name, types.CPointer(field)) for name, field in kind.fields.items()])


def element(kind: Any) -> Any:
    return kind.dtype if isinstance(kind, Lanes) else types.unliteral(kind)


def has_lanes(*kinds: Any) -> bool:
    return any(isinstance(kind, Lanes) for kind in kinds)


def typing_of(function: Callable[..., Any]) -> Callable[[Callable[..., Any]], None]:
    """Register what gives a call's signature, or None. Numba casts the arguments to it, and compiles nothing more."""

    def register(typer: Callable[..., Any]) -> None:
        @infer_global(function)
        class Template(AbstractTemplate):
            def generic(self, given: Any, named: Any) -> Any:
                return typer(self.context, *given)

    return register


@lower_cast(types.Number, Lanes)
@lower_cast(types.Boolean, Lanes)
@lower_cast(types.IntegerLiteral, Lanes)
@lower_cast(types.BooleanLiteral, Lanes)
def _spread(context: Any, builder: Any, given: Any, wanted: Lanes, value: Any) -> Any:
    empty = context.get_value_type(wanted)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, wanted.dtype), cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(cgutils.int32_t, LANES)(None))


@lower_cast(Lanes, Lanes)
def _convert(context: Any, builder: Any, given: Lanes, wanted: Lanes, value: Any) -> Any:
    vector, signed = context.get_value_type(wanted), getattr(given.dtype, "signed", False)
    if wanted.dtype == types.float64:
        return (builder.sitofp if signed else builder.uitofp)(value, vector)
    if vector.element.width < value.type.element.width:
        return builder.trunc(value, vector)
    return (builder.sext if signed else builder.zext)(value, vector)


@infer_getattr
class _Fields(AttributeTemplate):
    key = Records

    def generic_resolve(self, kind: Records, name: str) -> Any:  # type: ignore[override]
        return kind.fields.get(name)


@lower_getattr_generic(Records)
def read_field(context: Any, builder: Any, kind: Records, records: Any, name: str) -> Any:
    return builder.load(getattr(context.make_helper(builder, kind, records), name))


@lower_setattr_generic(Records)
def _write_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (kind, given), (records, value) = signature.args, arguments
    field = getattr(context.make_helper(builder, kind, records), name)
    builder.store(context.cast(builder, value, given, kind.fields[name]), field)
