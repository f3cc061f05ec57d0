"""Arrays and whole numbers that a kernel reaches through one pointer."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

from .buffers import Buffer, make_buffer

_WORD = ir.IntType(64)


@dataclass(frozen=True, eq=False)
class Struct:
    """The base of frozen dataclasses whose fields a kernel can read.

    A field is a whole number, or a C-contiguous array, which the kernel sees as a flat buffer.
    """

    _kind: Any = field(init=False, repr=False)
    _table: Any = field(init=False, repr=False)  # by field: the address or the number, and a size
    _address: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        words, dtypes = list[int](), []
        for name, value in vars(self).items():
            is_array = isinstance(value, np.ndarray)
            if is_array and not value.flags.c_contiguous:
                raise ValueError(f"The array {name} is not contiguous.")
            words += (value.ctypes.data, value.size) if is_array else (value, 0)
            dtypes.append((name, value.dtype if is_array else None))
        table, kind = np.array(words, np.int64), _struct_type(tuple(dtypes))
        vars(self).update(_kind=kind, _table=table, _address=table.ctypes.data)


class _StructType(types.Type):  # type: ignore[misc]
    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields
        super().__init__(name=f"Struct({fields})")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return "Struct", ()


@cache
def _struct_type(dtypes: tuple[tuple[str, Any], ...]) -> _StructType:
    return _StructType(
        {name: types.int64 if each is None else Buffer(from_dtype(each)) for name, each in dtypes}
    )


@register_model(_StructType)
class _StructModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _StructType) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@typeof_impl.register(Struct)  # type: ignore[untyped-decorator]
def _type_of(struct: Struct, _context: Any) -> Any:
    return struct._kind


@unbox(_StructType)  # type: ignore[untyped-decorator]
def _from_python(_kind: _StructType, struct: Any, call: Any) -> Any:
    number = call.pyapi.object_getattr_string(struct, "_address")
    address = call.pyapi.long_as_longlong(number)
    call.pyapi.decref(number)
    return NativeValue(call.builder.inttoptr(address, _WORD.as_pointer()))


@infer_getattr
class _FieldTypes(AttributeTemplate):  # type: ignore[misc]
    key = _StructType

    def generic_resolve(self, kind: _StructType, name: str) -> Any:
        return kind.fields.get(name)


@lower_getattr_generic(_StructType)  # type: ignore[untyped-decorator]
def _read_field(context: Any, builder: Any, kind: _StructType, table: Any, name: str) -> Any:
    def read(position: int, of_type: Any) -> Any:
        pointer = builder.gep(table, [_WORD(2 * list(kind.fields).index(name) + position)])
        word = builder.load(builder.bitcast(pointer, of_type.as_pointer()))
        # No kernel writes to the table, so LLVM may move this load out of loops.
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word

    if not isinstance(own := kind.fields[name], Buffer):
        return read(0, _WORD)
    data = read(0, context.get_data_type(own.dtype).as_pointer())
    return make_buffer(builder, data, read(1, _WORD))
