"""Sixteen 32-bit numbers as one value: sums, and the gains of splits."""

from typing import Any

from llvmlite import ir
from numba import types

from .vectors import I8, I32, Vector, operation, read, spread

LANES = 16

_INTS = ir.VectorType(I32, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_gives_lanes = operation(Vector(32, LANES))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed(">", a, b), a, b)


@_gives_lanes
def full(builder: Any, value: Any) -> Any:
    return spread(builder, value, _INTS)


@_gives_lanes
def count_from(builder: Any, start: Any) -> Any:
    return builder.add(spread(builder, start, _INTS), _INTS(list(range(LANES))))


@_gives_lanes
def load(builder: Any, data: Any, start: Any) -> Any:
    return read(builder, data, start, _INTS)


@_gives_lanes
def load_bytes(builder: Any, data: Any, start: Any) -> Any:
    return builder.zext(read(builder, data, start, ir.VectorType(I8, LANES)), _INTS)


@_gives_lanes
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, spread(builder, b, _INTS))


@_gives_lanes
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return _larger(builder, a, b)


@_gives_lanes
def where_below(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    a, b, then, otherwise = (spread(builder, each, _INTS) for each in (a, b, then, otherwise))
    return builder.select(builder.icmp_signed("<", a, b), then, otherwise)


@_gives_lanes
def tag(builder: Any, lanes: Any, label: Any) -> Any:
    """Put a label in the lowest byte, so that a maximum also tells where it was found."""
    return builder.or_(builder.and_(lanes, _INTS([-256] * LANES)), label)


@operation(types.int32)
def largest(builder: Any, lanes: Any) -> Any:
    for distance in (8, 4, 2, 1):
        partners = _INTS([lane ^ distance for lane in range(LANES)])
        lanes = _larger(builder, lanes, builder.shuffle_vector(lanes, lanes, partners))
    return builder.extract_element(lanes, I32(0))


@_gives_lanes
def running_sum(builder: Any, lanes: Any, before: Any) -> Any:
    """The cumulative sum of `lanes`, continued from the last lane of `before`."""
    for distance in (1, 2, 4, 8):
        earlier = _INTS([lane - distance if lane >= distance else LANES for lane in range(LANES)])
        lanes = builder.add(lanes, builder.shuffle_vector(lanes, _INTS(None), earlier))
    return builder.add(lanes, builder.shuffle_vector(before, before, _INTS([LANES - 1] * LANES)))


@_gives_lanes
def add_times(builder: Any, floats: Any, counts: Any, factor: Any) -> Any:
    """floats + counts * factor, with floats held as their bits.

    Never fused into one instruction: that rounds differently, and only some processors have it.
    """
    product = builder.fmul(builder.sitofp(counts, _FLOATS), spread(builder, factor, _FLOATS))
    total = builder.fadd(product, builder.bitcast(floats, _FLOATS))
    return builder.bitcast(total, _INTS)


def _gain(builder: Any, squares: Any, weight: Any, total_weight: Any) -> Any:
    """sum² / (left weight * right weight), for a centred sum.

    A gain is a float's bits. They are never negative, so they compare as integers do.
    """
    total = builder.sitofp(spread(builder, total_weight, _INTS), _FLOATS)
    balance = builder.fmul(weight, builder.fsub(total, weight))
    gain = builder.fdiv(squares, balance)
    two_sided = builder.fcmp_ordered(">", balance, _FLOATS(None))
    return builder.bitcast(builder.select(two_sided, gain, _FLOATS(None)), _INTS)


@_gives_lanes
def packed_gain(builder: Any, left: Any, weight_bits: Any, total_weight: Any) -> Any:
    """The gain for a sum packed above its weight."""
    shift = spread(builder, weight_bits, _INTS)
    sums = builder.ashr(left, shift)
    weight = builder.sub(left, builder.shl(sums, shift))
    sums, weight = (builder.sitofp(each, _FLOATS) for each in (sums, weight))
    return _gain(builder, builder.fmul(sums, sums), weight, total_weight)


@_gives_lanes
def float_gain(builder: Any, squares: Any, weight: Any, total_weight: Any) -> Any:
    """The gain for a squared sum from `add_times`, and a whole weight."""
    squares, weight = builder.bitcast(squares, _FLOATS), builder.sitofp(weight, _FLOATS)
    return _gain(builder, squares, weight, total_weight)


@_gives_lanes
def square(builder: Any, floats: Any) -> Any:
    floats = builder.bitcast(floats, _FLOATS)
    return builder.bitcast(builder.fmul(floats, floats), _INTS)


@_gives_lanes
def add_floats(builder: Any, a: Any, b: Any) -> Any:
    total = builder.fadd(builder.bitcast(a, _FLOATS), builder.bitcast(b, _FLOATS))
    return builder.bitcast(total, _INTS)
