"""Vectors as numba values, and operations on them written as LLVM instructions.

LLVM maps those to whichever vector instructions the processor has. Unlike an auto-vectorised loop,
they keep running sums in registers.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

I8, I32 = ir.IntType(8), ir.IntType(32)


class Vector(types.Type):  # type: ignore[misc]
    """The numba type of `count` integers of `bits` bits each, held as one LLVM vector."""

    def __init__(self, bits: int, count: int) -> None:
        self.bits, self.count = bits, count
        super().__init__(name=f"Vector({count} x {bits} bits)")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.IntType(vector.bits), vector.count))


register_model(Vector)(_VectorModel)


def operation(returns: Any = types.void) -> Callable[[Callable[..., Any]], Any]:
    """Turn a function that emits LLVM instructions into one that kernels can call.

    It receives arrays as pointers to their data, and integers widened to 64 bits.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            arguments = []
            for kind, value in zip(
                signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True
            ):
                if isinstance(kind, types.Array):
                    value = context.make_array(kind)(context, builder, value).data
                elif isinstance(kind, types.Integer):
                    value = context.cast(builder, value, kind, types.int64)
                arguments.append(value)
            result = emit(builder, *arguments)
            return context.get_dummy_value() if result is None else result

        def typing(_context: Any, *arguments: Any) -> Any:
            return returns(types.StarArgTuple.from_types(arguments)), generate

        typing.__name__ = emit.__name__
        return intrinsic(typing)

    return define


def broadcast(builder: Any, value: Any, vector: Any) -> Any:
    """Copy a number to every position of the type `vector`. A vector is returned as it is."""
    if value.type == vector:
        return value
    if value.type != vector.element:
        value = builder.trunc(value, vector.element)
    first = builder.insert_element(vector(None), value, I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, vector.count)(None))


def read(builder: Any, data: Any, start: Any, vector: Any) -> Any:
    """Load a value of the type `vector` from `data[start]` on, at any alignment."""
    return builder.load(builder.bitcast(builder.gep(data, [start]), vector.as_pointer()), align=1)


def write(builder: Any, data: Any, start: Any, values: Any) -> None:
    """Store a vector from `data[start]` on, at any alignment."""
    pointer = builder.bitcast(builder.gep(data, [start]), values.type.as_pointer())
    builder.store(values, pointer, align=1)


store = operation()(write)


@operation()
def prefetch(builder: Any, data: Any, start: Any) -> None:
    """Start loading a cache line. An address past the end of the array is harmless."""
    pointer = builder.gep(data, [start])
    signature = ir.FunctionType(ir.VoidType(), [pointer.type, I32, I32, I32])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [pointer, I32(0), I32(2), I32(1)])


@operation(types.int64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return builder.cttz(bits, ir.IntType(1)(0))
