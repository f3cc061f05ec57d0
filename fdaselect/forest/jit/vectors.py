"""Vectors of a fixed length within a kernel, with NumPy's operators and a few of its functions.

LLVM maps them to whichever vector instructions the processor has. Unlike an auto-vectorised loop,
they keep running sums in registers. A number beside a vector takes its type. Products and sums are
never fused: that rounds differently, and only some processors can do it.

Kernels call each function without its first argument. A `count` must be a constant, and a power of
two: LLVM takes any other vector apart, which is ten times as slow.
"""

import operator
from collections.abc import Callable, Iterable
from functools import partial, wraps
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .buffers import pointer_to

_INDEX = ir.IntType(32)
_COMPARISONS = {operator.lt: "<", operator.gt: ">"}
# LLVM's instructions for whole numbers, and for floats.
_ARITHMETIC = {
    operator.add: ("add", "fadd"),
    operator.iadd: ("add", "fadd"),
    operator.sub: ("sub", "fsub"),
    operator.mul: ("mul", "fmul"),
    operator.truediv: ("", "fdiv"),
    operator.and_: ("and_", ""),
    operator.or_: ("or_", ""),
    operator.xor: ("xor", ""),
    operator.rshift: ("ashr", ""),
}


class Vector(types.Type):  # type: ignore[misc]
    """The numba type of `count` numbers, or truth values, held as one LLVM vector."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Vector({count} x {dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


class Operand(NamedTuple):
    kind: Any  # numba's type
    value: Any  # LLVM's value


class Emitter(NamedTuple):
    """Writes the LLVM instructions of one operation, whose value has the type `result`."""

    context: Any
    builder: Any
    result: Any

    def spread(self, operand: Operand, kind: Vector) -> Any:
        """A number in every lane of this `kind` of vector. A vector is returned as it is."""
        if isinstance(operand.kind, Vector):
            return operand.value
        number = self.context.cast(self.builder, operand.value, operand.kind, kind.dtype)
        empty = ir.VectorType(number.type, 1)(None)
        return self.pick([0] * kind.count, self.builder.insert_element(empty, number, _INDEX(0)))

    def pick(self, lanes: Iterable[int], first: Any, second: Any = None) -> Any:
        """These lanes of two vectors in a row. The second is by default all zeros."""
        order = list(lanes)
        positions = ir.VectorType(_INDEX, len(order))(order)
        return self.builder.shuffle_vector(first, second or first.type(None), positions)

    def fold(self, combine: Callable[[Any, Any], Any], value: Any, count: int) -> Any:
        """Combine the two halves of a vector, until `count` lanes are left."""
        while (half := value.type.count // 2) >= count:
            value = combine(*(self.pick(range(first, first + half), value) for first in (0, half)))
        return value

    def compare(self, symbol: str, dtype: Any, a: Any, b: Any) -> Any:
        if isinstance(dtype, types.Float):
            return self.builder.fcmp_ordered(symbol, a, b)
        compare = self.builder.icmp_signed if dtype.signed else self.builder.icmp_unsigned
        return compare(symbol, a, b)

    def extreme(self, symbol: str, dtype: Any, a: Any, b: Any) -> Any:
        return self.builder.select(self.compare(symbol, dtype, a, b), a, b)

    def address(self, buffer: Operand, start: Operand, kind: Vector) -> Any:
        """Where a vector of this `kind` lies in the buffer, from `start` on."""
        first = self.context.cast(self.builder, start.value, start.kind, types.int64)
        pointer = pointer_to(self.context, self.builder, buffer.value, first, kind.count)
        return self.builder.bitcast(pointer, self.context.get_value_type(kind).as_pointer())


def operation(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Turn a function of an `Emitter` and `Operand`s into one that kernels can call.

    `result` gives the type of its value from the types of its arguments.
    """

    def define(emit: Callable[..., Any]) -> Any:
        @wraps(emit)
        def typing(_context: Any, *kinds: Any) -> Any:
            return result(*kinds)(*kinds), partial(_generate, emit)

        return intrinsic(prefer_literal=True)(typing)

    return define


def _generate(
    emit: Callable[..., Any], context: Any, builder: Any, signature: Any, values: Any
) -> Any:
    emitter = Emitter(context, builder, signature.return_type)
    return emit(emitter, *map(Operand, signature.args, values)) or context.get_dummy_value()


def _vector_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Vector)), None)


def _define_operator(function: Callable[[Any, Any], Any]) -> None:
    def result(a: Any, b: Any) -> Any:
        kind = _vector_among(a, b)
        return Vector(types.boolean, kind.count) if kind and function in _COMPARISONS else kind

    def emit(emitter: Emitter, *operands: Operand) -> Any:
        kind = _vector_among(*(each.kind for each in operands))
        a, b = (emitter.spread(each, kind) for each in operands)
        if function in _COMPARISONS:
            return emitter.compare(_COMPARISONS[function], kind.dtype, a, b)
        instruction = _ARITHMETIC[function][isinstance(kind.dtype, types.Float)]
        return getattr(emitter.builder, instruction)(a, b)

    type_callable(function)(lambda _context: result)
    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *kinds)(partial(_generate, emit))


for _function in (*_ARITHMETIC, *_COMPARISONS):
    _define_operator(_function)


@operation(lambda buffer, _start, count: Vector(buffer.dtype, count.literal_value))
def load(emitter: Emitter, buffer: Operand, start: Operand, _count: Operand) -> Any:
    """`buffer[start : start + count]`."""
    return emitter.builder.load(emitter.address(buffer, start, emitter.result), align=1)


@operation(lambda *_: types.none)
def store(emitter: Emitter, buffer: Operand, start: Operand, vector: Operand) -> None:
    """Write the vector to `buffer`, from `start` on."""
    emitter.builder.store(vector.value, emitter.address(buffer, start, vector.kind), align=1)


@operation(lambda *_: types.none)
def prefetch(emitter: Emitter, buffer: Operand, start: Operand) -> None:
    """Start loading a cache line. A `start` past the end of the buffer is harmless."""
    builder = emitter.builder
    pointer = builder.gep(builder.extract_value(buffer.value, 0), [start.value])
    signature = ir.FunctionType(ir.VoidType(), [pointer.type, _INDEX, _INDEX, _INDEX])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=signature)
    builder.call(function, [pointer, _INDEX(0), _INDEX(2), _INDEX(1)])


@operation(lambda count, _value, dtype: Vector(dtype.instance_type, count.literal_value))
def full(emitter: Emitter, _count: Operand, value: Operand, _dtype: Operand) -> Any:
    return emitter.spread(value, emitter.result)


@operation(lambda count: Vector(types.int32, count.literal_value))
def arange(emitter: Emitter, _count: Operand) -> Any:
    return emitter.context.get_value_type(emitter.result)(list(range(emitter.result.count)))


@operation(lambda vector, count: Vector(vector.dtype, count.literal_value))
def resize(emitter: Emitter, vector: Operand, _count: Operand) -> Any:
    """The vector, repeated until it has `count` lanes."""
    return emitter.pick((k % vector.kind.count for k in range(emitter.result.count)), vector.value)


@operation(lambda vector, dtype: Vector(dtype.instance_type, vector.count))
def widen(emitter: Emitter, vector: Operand, _dtype: Operand) -> Any:
    """Whole numbers as floats, or as whole numbers of more bits."""
    builder, target = emitter.builder, emitter.context.get_value_type(emitter.result)
    extend = builder.sext if vector.kind.dtype.signed else builder.zext
    bits = ir.VectorType(ir.IntType(emitter.result.dtype.bitwidth), vector.kind.count)
    value = extend(vector.value, bits)
    return value if bits == target else builder.sitofp(value, target)


@operation(lambda vector, dtype: Vector(dtype.instance_type, vector.count))
def bitcast(emitter: Emitter, vector: Operand, _dtype: Operand) -> Any:
    """The same bits as numbers of another type."""
    return emitter.builder.bitcast(vector.value, emitter.context.get_value_type(emitter.result))


@operation(lambda _mask, *choices: _vector_among(*choices))
def where(emitter: Emitter, mask: Operand, then: Operand, otherwise: Operand) -> Any:
    choices = (emitter.spread(each, emitter.result) for each in (then, otherwise))
    return emitter.builder.select(mask.value, *choices)


@operation(_vector_among)
def minimum(emitter: Emitter, a: Operand, b: Operand) -> Any:
    return emitter.extreme("<", a.kind.dtype, a.value, b.value)


@operation(_vector_among)
def maximum(emitter: Emitter, a: Operand, b: Operand) -> Any:
    return emitter.extreme(">", a.kind.dtype, a.value, b.value)


@operation(lambda vector, count: Vector(vector.dtype, count.literal_value))
def fold_maximum(emitter: Emitter, vector: Operand, _count: Operand) -> Any:
    """`vector.reshape(-1, count).max(axis=0)`."""
    larger = partial(emitter.extreme, ">", vector.kind.dtype)
    return emitter.fold(larger, vector.value, emitter.result.count)


@operation(lambda vector: vector.dtype)
def largest(emitter: Emitter, vector: Operand) -> Any:
    single = emitter.fold(partial(emitter.extreme, ">", vector.kind.dtype), vector.value, 1)
    return emitter.builder.extract_element(single, _INDEX(0))


@operation(lambda vector: vector.dtype)
def total(emitter: Emitter, vector: Operand) -> Any:
    """The sum of floats."""
    single = emitter.fold(emitter.builder.fadd, vector.value, 1)
    return emitter.builder.extract_element(single, _INDEX(0))


@operation(_vector_among)
def cumsum(emitter: Emitter, vector: Operand, before: Operand) -> Any:
    """The cumulative sum of whole numbers, continued from the last lane of `before`."""
    value, count = vector.value, vector.kind.count
    for distance in (2**k for k in range(count.bit_length() - 1)):
        earlier = (lane - distance if lane >= distance else count for lane in range(count))
        value = emitter.builder.add(value, emitter.pick(earlier, value))
    return emitter.builder.add(value, emitter.pick([count - 1] * count, before.value))


@operation(lambda _bits: types.int64)
def lowest_bit(emitter: Emitter, bits: Operand) -> Any:
    """The position of the lowest bit that is set."""
    return emitter.builder.cttz(bits.value, ir.IntType(1)(0))
