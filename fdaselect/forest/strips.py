"""The codes of one row in 32 neighbouring slots as one value, and counts of them above cuts."""

from typing import Any

from llvmlite import ir

from .vectors import I8, I32, Vector, operation, read, spread

WIDTH = 32
N_AT_ONCE = 4
"""Cuts are compared four at a time, in one value of four strips."""

_STRIP = ir.VectorType(I8, WIDTH)
_STRIPS = ir.VectorType(I8, N_AT_ONCE * WIDTH)
_gives_strip = operation(Vector(8, WIDTH))
_gives_strips = operation(Vector(8, N_AT_ONCE * WIDTH))


def _signed(builder: Any, codes: Any) -> Any:
    """Codes from -128 to 127, since AVX2 compares only signed bytes."""
    return builder.xor(codes, _STRIP([-128] * WIDTH))


@_gives_strip
def load(builder: Any, data: Any, start: Any) -> Any:
    return read(builder, data, start, _STRIP)


@_gives_strip
def full(builder: Any, code: Any) -> Any:
    return spread(builder, code, _STRIP)


@_gives_strip
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_unsigned("<", a, b), a, b)


@_gives_strip
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_unsigned(">", a, b), a, b)


@_gives_strip
def cut_above(builder: Any, codes: Any) -> Any:
    return _signed(builder, codes)


@_gives_strip
def cut_below(builder: Any, codes: Any) -> Any:
    """Below code 0 this wraps round to above 255, which splits off nothing either."""
    return builder.sub(_signed(builder, codes), _STRIP([1] * WIDTH))


@_gives_strips
def load_cuts(builder: Any, data: Any, start: Any) -> Any:
    return read(builder, data, start, _STRIPS)


@_gives_strips
def no_counts(_builder: Any) -> Any:
    return _STRIPS(None)


@_gives_strips
def count_above(builder: Any, counts: Any, codes: Any, cuts: Any) -> Any:
    codes, order = _signed(builder, codes), list(range(WIDTH)) * N_AT_ONCE
    tiled = builder.shuffle_vector(codes, codes, ir.VectorType(I32, len(order))(order))
    return builder.sub(counts, builder.sext(builder.icmp_signed(">", tiled, cuts), _STRIPS))
