"""One variable, seen as its values, its whitened values and its local oscillation."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from ..core.aliases import Doubles, Floats
from ..core.linear import orthonormal
from ..inputs.curves import Curve
from .baseline import Baseline
from .shapes import (
    EXTREMES,
    LEVEL,
    PEAK,
    SLOPE,
    TROUGH,
    WIGGLE_SCALES,
    WIGGLES,
    Edges,
    Shape,
    running_sums,
)

MAX_CELLS = 512
"""Locating weighs every pair of edges, so its cost grows with the square of this."""

_MAX_LAGS = 16  # whiten a curve that is smooth over as many cells
_MAX_PRECISION_ROWS = 1000  # every cell adds to the estimate, so these are plenty
_N_WINDOWS = 32  # as many as a map can show


class Windows(NamedTuple):
    """Disjoint stretches: their first and last times, and their `Channels.summaries`."""

    starts: Doubles
    ends: Doubles
    summaries: Floats


class Channels:
    """A curve of more than 512 samples is averaged into that many cells, or fewer.

    Attributes
    ----------
    data : dict of arrays of shape (rows, cells)
        By channel, without the levels and trends that the design removes.
    """

    def __init__(self, curve: Curve, baseline: Baseline) -> None:
        self._design = baseline.design
        values = curve.values - curve.values.mean(dtype=float)
        values = (values / (np.abs(values).max() or 1)).astype(np.float32)
        length = values.shape[1]
        size = -(-length // MAX_CELLS)
        firsts = np.arange(0, length, size)
        self.starts, self.ends = curve.times[firsts], curve.times[np.r_[firsts[1:], length] - 1]
        self.n_cells = len(firsts)

        def cells(samples: Floats) -> Floats:
            if size > 1:
                sizes = np.diff(firsts, append=length).astype(np.float32)
                samples = np.add.reduceat(samples, firsts, axis=1) / sizes
            return self._adjusted(samples)

        self._highs, self._lows = (
            np.ascontiguousarray((each.reduceat(values, firsts, axis=1) if size > 1 else values).T)
            for each in (np.maximum, np.minimum)
        )
        self.data = {"values": cells(values)}
        self.data["whitened"] = self.data["values"] @ _precision(self.data["values"], baseline)
        for shape, scale in zip(WIGGLES, WIGGLE_SCALES, strict=True):
            # On long curves the coarser scales follow the cells, and the finest stays as it is.
            self.data[shape.channel] = cells(_wiggle(values, scale * size if scale > 1 else 1))

    def _adjusted(self, columns: Floats) -> Floats:
        centred = columns - columns.mean(axis=0, dtype=float).astype(np.float32)
        centred = self._design.adjust(centred)
        if self._design.contrast == "paired":
            centred = self._design.within(centred)
        # What the design explains in full leaves round-off, which must not pass for a signal.
        return np.asarray(centred * (np.abs(centred).max(axis=0) > 1e-6))

    def features(self, shape: Shape, a: Edges | int, b: Edges | int) -> Floats:
        """(rows, stretches)."""
        a, b = np.atleast_1d(a), np.atleast_1d(b)
        if shape in EXTREMES:
            peaks = 0 if shape is TROUGH else _over(np.maximum, self._highs, a, b)
            troughs = 0 if shape is PEAK else _over(np.minimum, self._lows, a, b)
            return self._adjusted(np.asarray(troughs if shape is TROUGH else peaks - troughs).T)
        weights = shape.apply(self._identity_sums, a, b)
        return np.asarray(self.data[shape.channel] @ weights.T.astype(np.float32))

    def summaries(self, a: Edges | int, b: Edges | int) -> Floats:
        """(rows, stretches, shapes): what each stretch holds, taken by itself."""
        shapes = (LEVEL, SLOPE, WIGGLES[0], WIGGLES[1])
        return np.stack([self.features(shape, a, b) for shape in shapes], axis=2)

    def windows(self) -> Windows:
        edges = np.unique(np.linspace(0, self.n_cells, _N_WINDOWS + 1).round().astype(np.intp))
        a, b = edges[:-1], edges[1:]
        return Windows(self.starts[a], self.ends[b - 1], self.summaries(a, b))

    @cached_property
    def _identity_sums(self) -> Doubles:
        return running_sums(np.eye(self.n_cells))

    @cached_property
    def identity_gram(self) -> Doubles:
        """For the sum of squares of a shape's own weights."""
        return running_sums(self._identity_sums.T)

    @cached_property
    def weighted(self) -> dict[str, Doubles]:
        """`data` as least squares sees it under the design."""
        return {name: self._design.whiten(each.astype(float)) for name, each in self.data.items()}

    @cached_property
    def grams(self) -> dict[str, Doubles]:
        return {name: each.T @ each for name, each in self.weighted.items()}


def _over(extreme: np.ufunc, cells: Floats, a: Edges, b: Edges) -> Floats:
    """(stretches, rows), from cells (cells, rows). Two runs of 2^k cells cover any stretch."""
    found, first = np.empty((len(a), cells.shape[1]), cells.dtype), a.min()
    runs, a, b, width = cells[first : b.max()], a - first, b - first, 1
    while width <= (b - a).max():
        now = (width <= b - a) & (b - a < 2 * width)
        found[now] = extreme(runs[a[now]], runs[b[now] - width])
        runs, width = extreme(runs[:-width], runs[width:]), 2 * width
    return found


def _wiggle(values: Floats, scale: int) -> Floats:
    """How far each sample lies from the line between its neighbours `scale` samples away."""
    if values.shape[1] <= 2 * scale:
        return np.zeros_like(values)
    bends = values[:, scale:-scale] - (values[:, : -2 * scale] + values[:, 2 * scale :]) / 2
    return np.pad(np.abs(bends), ((0, 0), (scale, scale)), mode="symmetric")


def _precision(centred: Floats, baseline: Baseline) -> Floats:
    """The inverse covariance of the autoregression that fits the background at all times best.

    The background is what the outcome leaves, or a strong mark would be taken for noise. That
    barely depends on any one row, since each time and lag adds to the few coefficients.
    """
    n, rows = centred.shape[1], slice(None, None, 1 + len(centred) // _MAX_PRECISION_ROWS)
    size = min(_MAX_LAGS, n // 4) + 1
    outcome = orthonormal(baseline.targets[rows])
    background = centred[rows] - outcome @ (outcome.T @ centred[rows])
    gram = background.T @ background
    covariance = sum(gram[t : t + size, t : t + size] for t in range(n - size + 1))
    covariance = covariance / (np.trace(covariance) or 1) + 1e-8 * np.eye(size)
    filters = solve_triangular(np.linalg.cholesky(covariance), np.eye(size), lower=True)
    whitener = np.zeros((n, n))
    whitener[:size, :size] = filters
    for t in range(size, n):
        whitener[t, t - size + 1 : t + 1] = filters[-1]
    return (whitener.T @ whitener).astype(np.float32)
