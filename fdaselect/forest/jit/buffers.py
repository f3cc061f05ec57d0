"""A flat array within a kernel. It has a length, items and slices, but no negative indices."""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable


class Buffer(types.Type):  # type: ignore[misc]
    """The numba type of an address and a length."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Buffer({dtype})")


@register_model(Buffer)
class _BufferModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Buffer) -> None:
        members = [("data", types.CPointer(kind.dtype)), ("length", types.int64)]
        super().__init__(manager, kind, members)


def make_buffer(builder: Any, data: Any, length: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [data, length])


def pointer_to(context: Any, builder: Any, buffer: Any, start: Any, count: int = 1) -> Any:
    """The address of `count` items from `start`. With NUMBA_BOUNDSCHECK, they must exist."""
    if context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(count - 1))):
            cgutils.do_boundscheck(context, builder, index, builder.extract_value(buffer, 1))
    return builder.gep(builder.extract_value(buffer, 0), [start], inbounds=True)


@type_callable(len)  # type: ignore[untyped-decorator]
def _type_length(_context: Any) -> Any:
    return lambda buffer: types.int64 if isinstance(buffer, Buffer) else None


@lower_builtin(len, Buffer)  # type: ignore[untyped-decorator]
def _length(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)


@type_callable(operator.getitem)  # type: ignore[untyped-decorator]
def _type_item(_context: Any) -> Any:
    def signature(buffer: Any, index: Any) -> Any:
        if not isinstance(buffer, Buffer):
            return None
        if isinstance(index, types.SliceType):
            return buffer(buffer, types.slice2_type)
        return buffer.dtype(buffer, types.int64)

    return signature


@lower_builtin(operator.getitem, Buffer, types.int64)  # type: ignore[untyped-decorator]
def _item(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    return builder.load(pointer_to(context, builder, *values))


@lower_builtin(operator.getitem, Buffer, types.SliceType)  # type: ignore[untyped-decorator]
def _slice(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    data, length, start, stop = (builder.extract_value(v, k) for v in values for k in (0, 1))
    stop = builder.select(builder.icmp_signed("<", stop, length), stop, length)
    return make_buffer(builder, builder.gep(data, [start]), builder.sub(stop, start))


@type_callable(operator.setitem)  # type: ignore[untyped-decorator]
def _type_set_item(_context: Any) -> Any:
    def signature(buffer: Any, _index: Any, _value: Any) -> Any:
        return types.none(buffer, types.int64, buffer.dtype) if isinstance(buffer, Buffer) else None

    return signature


@lower_builtin(operator.setitem, Buffer, types.int64, types.Number)  # type: ignore[untyped-decorator]
def _set_item(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    buffer, index, value = values
    builder.store(value, pointer_to(context, builder, buffer, index))
    return context.get_dummy_value()
