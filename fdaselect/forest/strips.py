"""Vector operations on a strip: the codes of one row in 32 neighbouring slots.

Kernels call each without its first argument, the LLVM builder.
"""

from typing import Any

from llvmlite import ir

from .vectors import I8, I32, Vector, broadcast, operation, read

WIDTH = 32  # the bytes in a vector of AVX2
CUTS_AT_ONCE = 4
"""Cuts are compared four at a time, in one value of four strips."""

_STRIP = ir.VectorType(I8, WIDTH)
_STRIPS = ir.VectorType(I8, CUTS_AT_ONCE * WIDTH)
_gives_strip = operation(Vector(8, WIDTH))
_gives_strips = operation(Vector(8, CUTS_AT_ONCE * WIDTH))


def _signed(builder: Any, codes: Any) -> Any:
    """Codes from -128 to 127, since AVX2 compares only signed bytes."""
    return builder.xor(codes, _STRIP([-128] * WIDTH))


@_gives_strip
def load(builder: Any, data: Any, start: Any) -> Any:
    return read(builder, data, start, _STRIP)


@_gives_strip
def full(builder: Any, code: Any) -> Any:
    """`code` in every slot."""
    return broadcast(builder, code, _STRIP)


@_gives_strip
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_unsigned("<", a, b), a, b)


@_gives_strip
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_unsigned(">", a, b), a, b)


@_gives_strip
def cut_above(builder: Any, codes: Any) -> Any:
    """The cuts that send these codes, and lower ones, to the left."""
    return _signed(builder, codes)


@_gives_strip
def cut_below(builder: Any, codes: Any) -> Any:
    """The cuts that send these codes, and higher ones, to the right.

    Below code 0 this wraps round to above 255, which splits off nothing either.
    """
    return builder.sub(_signed(builder, codes), _STRIP([1] * WIDTH))


@_gives_strips
def load_cuts(builder: Any, data: Any, start: Any) -> Any:
    """`CUTS_AT_ONCE` cuts for each slot of a strip."""
    return read(builder, data, start, _STRIPS)


@_gives_strips
def no_counts(_builder: Any) -> Any:
    return _STRIPS(None)


@_gives_strips
def count_above(builder: Any, counts: Any, codes: Any, cuts: Any) -> Any:
    """Add 1 to the count of each cut and slot where this row's code lies above the cut."""
    codes, order = _signed(builder, codes), list(range(WIDTH)) * CUTS_AT_ONCE
    tiled = builder.shuffle_vector(codes, codes, ir.VectorType(I32, len(order))(order))
    return builder.sub(counts, builder.sext(builder.icmp_signed(">", tiled, cuts), _STRIPS))
