"""The ways in which a stretch [a, b) of a curve can carry an outcome.

Each shape weighs the samples of one channel. All weights are piecewise linear, so that a shape is
a few terms of the channel's running sum C and of the running sum D of that.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.aliases import Doubles, Floats

Edges = NDArray[np.intp]
Terms = list[tuple[Edges, Edges | Doubles | int]]  # (index into the running sums, coefficient)


def running_sums(values: Floats) -> Doubles:
    """Along the first axis, of length n: C[0..n], and then D[0..n + 1]."""
    zero = np.zeros_like(values[:1], dtype=float)
    once = np.cumsum(np.concatenate([zero, values]), axis=0)
    return np.concatenate([once, zero, np.cumsum(once, axis=0)])


def dyadic_grid(n: int, finest: int) -> tuple[Edges, Edges]:
    """Half-overlapping stretches [a, b) of n cells, in doubling widths."""
    widths = {min(finest << k, n) for k in range(n.bit_length() + 1)}
    stretches = [
        (a, a + width)
        for width in sorted(widths)
        for a in [*range(0, n - width, max(width // 2, 1)), n - width]
    ]
    a, b = np.array(stretches).T
    return a, b


def _box(a: Edges, b: Edges, n: int) -> Terms:
    return [(b, 1), (a, -1)]


def _ramp(a: Edges, b: Edges, n: int) -> Terms:
    return [(b, b - a), (n + 1 + b, -1), (n + 1 + a, 1)]


def _tilt(a: Edges, b: Edges, n: int) -> Terms:
    return [(b, (b - a - 1) / 2), (a, (b - a + 1) / 2), (n + 1 + b, -1), (n + 1 + a, 1)]


def _climb(a: Edges, b: Edges, n: int) -> Terms:
    return [(np.full_like(a, n), b - a), (n + 1 + b, -1), (n + 1 + a, 1)]


def _change(a: Edges, b: Edges, n: int) -> Terms:
    return [(b, 1), (b - 1, -1), (a + 1, -1), (a, 1)]


def _tent(a: Edges, b: Edges, n: int) -> Terms:
    half = (b - a + 1) // 2
    return [(n + 2 + b, 1), (n + 2 + b - half, -1), (n + 1 + a + half, -1), (n + 1 + a, 1)]


@dataclass(frozen=True)
class Shape:
    kind: str
    channel: str
    terms: Callable[[Edges, Edges, int], Terms]
    min_width: int
    prior: float  # a shape that is rarer in real studies, or harder to read, must fit better
    lasts: bool = False  # whether its weights go on to the end of the curve

    def apply(self, sums: Doubles, a: Edges, b: Edges) -> Doubles:
        """(stretches, columns), from the `running_sums` of an array (samples, columns)."""
        terms = self.terms(a, b, (len(sums) - 3) // 2)
        return np.asarray(sum(sums[index] * np.reshape(weight, (-1, 1)) for index, weight in terms))

    def squared_norms(self, gram: Doubles, a: Edges, b: Edges) -> Doubles:
        """The sum of squares of each stretch's feature, from the running sums' Gram matrix."""
        terms = self.terms(a, b, (len(gram) - 3) // 2)
        total = sum(u * v * gram[i, j] for i, u in terms for j, v in terms)
        round_off = 1e-13 * sum(u * u * gram[i, i] for i, u in terms)
        return np.asarray(np.maximum(total, 0) + round_off + 1e-300)


# The outcome follows from what the curve does on the stretch.
LEVEL = Shape("level", "values", _box, 1, 1.0)
SLOPE = Shape("slope", "values", _tilt, 2, 1.0)
CHANGE = Shape("slope", "values", _change, 3, 0.5)
# The outcome leaves a mark on the curve, which is seen best against a whitened background.
SHIFT = Shape("level", "whitened", _box, 1, 0.2)
MARKS = (
    SHIFT,
    Shape("level", "whitened", _tent, 3, 0.1),
    Shape("slope", "whitened", _tilt, 2, 0.1),
    Shape("slope", "whitened", _ramp, 3, 0.1),
    Shape("slope", "whitened", _climb, 3, 0.1, lasts=True),
)
WIGGLE_SCALES = (1, 2, 4)
WIGGLES = tuple(Shape("oscillation", f"wiggle{s}", _box, 2, 0.3) for s in WIGGLE_SCALES)
SHAPES = (LEVEL, SLOPE, CHANGE, *MARKS, *WIGGLES)
# These are no weighted sums: the box only marks the stretch, and `Channels` takes the extremes.
EXTREMES = tuple(Shape(kind, "extremes", _box, 2, 0.1) for kind in ("peak", "trough", "range"))
PEAK, TROUGH, RANGE = EXTREMES
# Not searched for: its weights are fitted, and the box only marks its stretch.
WAVEFORM = Shape("waveform", "values", _box, 2, 0.0)
