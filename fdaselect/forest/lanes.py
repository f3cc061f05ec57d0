"""Vector operations on sixteen 32-bit numbers, called lanes: sums, and the gains of splits.

Kernels call each without its first argument, the LLVM builder. Floats are held as their bits.
"""

from typing import Any

from llvmlite import ir
from numba import types

from .vectors import I8, I32, Vector, broadcast, operation, read

LANES = 16  # fill a vector of 512 bits

_INTS = ir.VectorType(I32, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_gives_lanes = operation(Vector(32, LANES))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed(">", a, b), a, b)


@_gives_lanes
def full(builder: Any, value: Any) -> Any:
    """`value` in every lane."""
    return broadcast(builder, value, _INTS)


@_gives_lanes
def count_from(builder: Any, start: Any) -> Any:
    """The numbers `start`, `start + 1` and so on."""
    return builder.add(broadcast(builder, start, _INTS), _INTS(list(range(LANES))))


@_gives_lanes
def load(builder: Any, data: Any, start: Any) -> Any:
    return read(builder, data, start, _INTS)


@_gives_lanes
def load_bytes(builder: Any, data: Any, start: Any) -> Any:
    """Sixteen bytes from `start`, each widened to a lane."""
    return builder.zext(read(builder, data, start, ir.VectorType(I8, LANES)), _INTS)


@_gives_lanes
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, broadcast(builder, b, _INTS))


@_gives_lanes
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return _larger(builder, a, b)


@_gives_lanes
def where_below(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(a < b, then, otherwise)`. Each argument may be lanes or one number."""
    a, b, then, otherwise = (broadcast(builder, each, _INTS) for each in (a, b, then, otherwise))
    return builder.select(builder.icmp_signed("<", a, b), then, otherwise)


@_gives_lanes
def tag(builder: Any, lanes: Any, label: Any) -> Any:
    """Put a label in the lowest byte, so that a maximum also tells where it was found."""
    return builder.or_(builder.and_(lanes, _INTS([-256] * LANES)), label)


@operation(types.int32)
def largest(builder: Any, lanes: Any) -> Any:
    """The maximum over the lanes."""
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
    product = builder.fmul(builder.sitofp(counts, _FLOATS), broadcast(builder, factor, _FLOATS))
    total = builder.fadd(product, builder.bitcast(floats, _FLOATS))
    return builder.bitcast(total, _INTS)


def _gain(builder: Any, squares: Any, weight: Any, total_weight: Any) -> Any:
    """The gain of a split: sum² / (left weight * right weight), for the left side's centred sum.

    It is 0 if a side is empty. Gains are never negative, so their bits compare as integers do.
    """
    total = builder.sitofp(broadcast(builder, total_weight, _INTS), _FLOATS)
    balance = builder.fmul(weight, builder.fsub(total, weight))
    gain = builder.fdiv(squares, balance)
    two_sided = builder.fcmp_ordered(">", balance, _FLOATS(None))
    return builder.bitcast(builder.select(two_sided, gain, _FLOATS(None)), _INTS)


@_gives_lanes
def packed_gain(builder: Any, left: Any, weight_bits: Any, total_weight: Any) -> Any:
    """The gain of each split, from its `left` side's sum packed above that side's weight."""
    shift = broadcast(builder, weight_bits, _INTS)
    sums = builder.ashr(left, shift)
    weight = builder.sub(left, builder.shl(sums, shift))
    sums, weight = (builder.sitofp(each, _FLOATS) for each in (sums, weight))
    return _gain(builder, builder.fmul(sums, sums), weight, total_weight)


@_gives_lanes
def float_gain(builder: Any, squares: Any, weight: Any, total_weight: Any) -> Any:
    """The gain of each split, from one side's squared sum, a float, and its whole weight."""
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
