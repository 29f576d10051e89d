"""Indexing by lanes, as NumPy indexes by arrays. No index is negative, and no array holds 2³² elements.

Each lane loads for itself, since gather instructions are slower than that on many processors.
"""

import operator
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, lower_cast, register_model

from qwarden.poisoning.simulation.lanes.kinds import LANES, Lanes, Records, Views, has_lanes, read_field, typing_of

_PLACES = Lanes(types.uint32)


class _Index(types.Type):
    """A tuple of indices that Numba's own indexing will not take up."""

    def __init__(self, kinds: Any) -> None:
        self.kinds = kinds
        super().__init__(f"index by {kinds}")


register_model(_Index)(lambda manager, index: manager[index.kinds])


@lower_cast(types.Any, _Index)
def _as_index(context: Any, builder: Any, given: Any, wanted: _Index, index: Any) -> Any:
    if not isinstance(given, types.BaseTuple):
        given, index = types.UniTuple(given, 1), cgutils.pack_array(builder, [index])
    return context.cast(builder, index, given, wanted.kinds)


def _as_views(kind: Any) -> Views:
    return kind if isinstance(kind, Views) else Views(kind)


def _typed(array: Any, index: Any) -> tuple[Any, _Index, Any] | None:
    """The types of the array, the index and what it picks. A slice of views only moves their starts."""
    given: Any = index.kinds if isinstance(index, _Index) else index if isinstance(index, types.BaseTuple) else [index]
    if not (isinstance(array, Views) or (getattr(array, "layout", None) == "C" and has_lanes(*given))):
        return None
    kinds = [_PLACES if has_lanes(each) else each if each == types.slice2_type else types.intp for each in given]
    views = _as_views(array)
    dtype, depth = views.array.dtype, views.depth + len(kinds) - kinds.count(types.slice2_type)
    one = Records(dtype) if isinstance(dtype, types.Record) else Lanes(dtype)
    picked = Views(views.array, depth, views.width) if depth < views.array.ndim else one
    return array, _Index(types.Tuple(kinds)), picked


@typing_of(operator.getitem)
def _type_getitem(context: Any, array: Any, index: Any) -> Any:
    return (kinds := _typed(array, index)) and kinds[2](*kinds[:2])


@typing_of(operator.setitem)
def _type_setitem(context: Any, array: Any, index: Any, value: Any) -> Any:
    return (kinds := _typed(array, index)) and types.none(*kinds)


@lower_builtin(operator.getitem, types.Any, _Index)
def _getitem(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, (whole, addresses) = signature.return_type, _addresses(context, builder, signature, arguments)
    if isinstance(kind, Lanes):
        return _gather(context, builder, kind.dtype, addresses)
    picked = context.make_helper(builder, kind)
    if isinstance(kind, Views):
        picked.whole, picked.starts = whole, cgutils.pack_array(builder, addresses)
    else:
        for name, dtype, places in _fields(context, builder, kind, addresses):
            setattr(picked, name, cgutils.alloca_once_value(builder, _gather(context, builder, dtype, places)))
    return picked._getvalue()


@lower_builtin(operator.setitem, types.Array, _Index, types.Any)
@lower_builtin(operator.setitem, Views, _Index, types.Any)
def _setitem(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    kind, value, (_, addresses) = signature.args[2], arguments[2], _addresses(context, builder, signature, arguments)
    if isinstance(kind, Lanes):
        _scatter(context, builder, kind.dtype, addresses, value)
    else:
        for name, dtype, places in _fields(context, builder, kind, addresses):
            _scatter(context, builder, dtype, places, read_field(context, builder, kind, value, name))


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, list[Any]]:
    """The whole array, and where each lane's index leads in it."""
    views, whole = _as_views(signature.args[0]), arguments[0]
    if views.depth:
        whole, starts = cgutils.unpack_tuple(builder, whole)
    array = context.make_array(views.array)(context, builder, whole)
    starts = cgutils.unpack_tuple(builder, starts) if views.depth else [array.data] * LANES

    own, shared = context.get_value_type(_PLACES)(None), cgutils.intp_t(0)
    indices, strides = cgutils.unpack_tuple(builder, arguments[1]), _strides(builder, views, array)
    for kind, index, stride in zip(signature.args[1].kinds, indices, strides, strict=False):
        if kind == _PLACES:
            own = builder.add(own, builder.mul(index, context.cast(builder, stride, types.intp, _PLACES)))
        else:
            first = index if kind == types.intp else context.make_helper(builder, kind, index).start
            shared = builder.add(shared, builder.mul(first, stride))
    if has_lanes(*signature.args[1].kinds):
        offsets = [builder.zext(each, cgutils.intp_t) for each in _apart(builder, own)]
        starts = [builder.gep(start, [offset]) for start, offset in zip(starts, offsets, strict=True)]
    return whole, [builder.gep(start, [shared]) for start in starts]  # last, so that a row's loads share the rest


def _strides(builder: Any, views: Views, array: Any) -> list[Any]:
    """In elements, of the axes that are left."""
    lengths = cgutils.unpack_tuple(builder, array.shape)
    if views.width:
        lengths[-1] = cgutils.intp_t(views.width)
    return [*accumulate(lengths[: views.depth : -1], builder.mul, initial=cgutils.intp_t(1))][::-1]


def _fields(context: Any, builder: Any, kind: Records, addresses: list[Any]) -> Iterator[tuple[str, Any, list[Any]]]:
    for name, dtype in kind.record.members:
        offset, data = kind.record.offset(name), context.get_data_type(dtype)
        yield name, dtype, [cgutils.get_record_member(builder, address, offset, data) for address in addresses]


def _gather(context: Any, builder: Any, dtype: Any, addresses: list[Any]) -> Any:
    vector = ir.VectorType(context.get_data_type(dtype), LANES)(ir.Undefined)
    for lane, address in enumerate(addresses):
        vector = builder.insert_element(vector, builder.load(address), cgutils.int32_t(lane))
    return builder.icmp_unsigned("!=", vector, vector.type(None)) if dtype == types.boolean else vector


def _scatter(context: Any, builder: Any, dtype: Any, addresses: list[Any], vector: Any) -> None:
    if dtype == types.boolean:
        vector = builder.zext(vector, ir.VectorType(context.get_data_type(dtype), LANES))
    for address, value in zip(addresses, _apart(builder, vector), strict=True):
        builder.store(value, address)


def _apart(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, cgutils.int32_t(lane)) for lane in range(LANES)]
