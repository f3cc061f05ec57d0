"""Sixteen 32-bit numbers as one numba value.

LLVM maps these operations to whichever vector instructions the processor has. Unlike an
auto-vectorised loop, they keep running sums in registers.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16

_I32 = ir.IntType(32)
_INTS = ir.VectorType(_I32, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: _LanesType) -> None:
        super().__init__(manager, lanes_type, _INTS)


register_model(_LanesType)(_LanesModel)
_LANES = _LanesType()


def _operation(returns: Any = _LANES) -> Callable[[Callable[..., Any]], Any]:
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


def _spread(builder: Any, value: Any) -> Any:
    """Lanes as they are; an integer copied to every lane."""
    if value.type == _INTS:
        return value
    first = builder.insert_element(_INTS(None), builder.trunc(value, _I32), _I32(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _pointer(builder: Any, data: Any, start: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed(">", a, b), a, b)


@_operation()
def full(builder: Any, value: Any) -> Any:
    return _spread(builder, value)


@_operation()
def count_from(builder: Any, start: Any) -> Any:
    return builder.add(_spread(builder, start), _INTS(list(range(LANES))))


@_operation()
def load(builder: Any, data: Any, start: Any) -> Any:
    return builder.load(_pointer(builder, data, start, _INTS), align=4)


@_operation()
def load_bytes(builder: Any, data: Any, start: Any) -> Any:
    pointer = _pointer(builder, data, start, ir.VectorType(ir.IntType(8), LANES))
    return builder.zext(builder.load(pointer, align=1), _INTS)


@_operation(types.void)
def store(builder: Any, data: Any, start: Any, lanes: Any) -> None:
    builder.store(lanes, _pointer(builder, data, start, _INTS), align=4)


@_operation(types.void)
def prefetch(builder: Any, data: Any, start: Any) -> None:
    """Start loading a cache line. An address past the end of the array is harmless."""
    pointer = builder.gep(data, [start])
    signature = ir.FunctionType(ir.VoidType(), [pointer.type, _I32, _I32, _I32])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [pointer, _I32(0), _I32(2), _I32(1)])


@_operation()
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, _spread(builder, b))


@_operation()
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return _larger(builder, a, b)


@_operation()
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed("<", a, b), a, b)


@_operation()
def where_below(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    a, b, then, otherwise = (_spread(builder, each) for each in (a, b, then, otherwise))
    return builder.select(builder.icmp_signed("<", a, b), then, otherwise)


@_operation()
def add_where_below(builder: Any, sums: Any, value: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed("<", a, b), builder.add(sums, value), sums)


@_operation()
def tag(builder: Any, lanes: Any, label: Any) -> Any:
    """Put a label in the lowest byte, so that a maximum also tells where it was found."""
    return builder.or_(builder.and_(lanes, _INTS([-256] * LANES)), label)


@_operation(types.int32)
def largest(builder: Any, lanes: Any) -> Any:
    for distance in (8, 4, 2, 1):
        partners = _INTS([lane ^ distance for lane in range(LANES)])
        lanes = _larger(builder, lanes, builder.shuffle_vector(lanes, lanes, partners))
    return builder.extract_element(lanes, _I32(0))


@_operation()
def running_sum(builder: Any, lanes: Any, before: Any) -> Any:
    """The cumulative sum of `lanes`, continued from the last lane of `before`."""
    for distance in (1, 2, 4, 8):
        earlier = _INTS([lane - distance if lane >= distance else LANES for lane in range(LANES)])
        lanes = builder.add(lanes, builder.shuffle_vector(lanes, _INTS(None), earlier))
    return builder.add(lanes, builder.shuffle_vector(before, before, _INTS([LANES - 1] * LANES)))


@_operation()
def split_gain(builder: Any, left: Any, weight_bits: Any, total_weight: Any) -> Any:
    """sum² / (left weight * right weight), for a centred sum packed above its weight.

    A gain is a float's bits. They are never negative, so they compare as integers do.
    """
    shift = _spread(builder, weight_bits)
    sums = builder.ashr(left, shift)
    weight = builder.sitofp(builder.sub(left, builder.shl(sums, shift)), _FLOATS)
    total = builder.sitofp(_spread(builder, total_weight), _FLOATS)
    balance = builder.fmul(weight, builder.fsub(total, weight))
    sums = builder.sitofp(sums, _FLOATS)
    gain = builder.fdiv(builder.fmul(sums, sums), balance)
    two_sided = builder.fcmp_ordered(">", balance, _FLOATS(None))
    return builder.bitcast(builder.select(two_sided, gain, _FLOATS(None)), _INTS)


@_operation()
def add_gains(builder: Any, a: Any, b: Any) -> Any:
    total = builder.fadd(builder.bitcast(a, _FLOATS), builder.bitcast(b, _FLOATS))
    return builder.bitcast(total, _INTS)
