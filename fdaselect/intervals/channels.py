"""One variable, seen as its values, its whitened values and its local oscillation."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from ..curves import Curve
from .shapes import LEVEL, SHAPES, SLOPE, WIGGLE_SCALES, WIGGLES, Edges, Floats, Shape, running_sums

MAX_CELLS = 512
_MAX_LAGS = 16


class Channels:
    """A curve of more than 512 samples is averaged into that many cells, or fewer.

    Attributes:
        data: By channel: (rows, cells), centred.
    """

    def __init__(self, curve: Curve) -> None:
        values = curve.values - curve.values.mean(dtype=float)
        values = (values / (np.abs(values).max() or 1)).astype(np.float32)
        length = values.shape[1]
        size = -(-length // MAX_CELLS)
        firsts = np.arange(0, length, size)
        self.starts, self.ends = curve.times[firsts], curve.times[np.r_[firsts[1:], length] - 1]
        self.n_cells = len(firsts)

        def cells(samples: Any) -> Any:
            if size > 1:
                sizes = np.diff(firsts, append=length).astype(np.float32)
                samples = np.add.reduceat(samples, firsts, axis=1) / sizes
            return samples - samples.mean(axis=0, dtype=float).astype(np.float32)

        self.data = {"values": cells(values)}
        self.data["whitened"] = self.data["values"] @ _precision(self.data["values"])
        for shape, scale in zip(WIGGLES, WIGGLE_SCALES, strict=True):
            # On long curves the coarser scales follow the cells, and the finest stays as it is.
            self.data[shape.channel] = cells(_wiggle(values, scale * size if scale > 1 else 1))

    def features(self, shape: Shape, a: Any, b: Any) -> Any:
        """(rows, stretches)."""
        weights = shape.apply(self._identity_sums, np.atleast_1d(a), np.atleast_1d(b))
        return self.data[shape.channel] @ weights.T.astype(np.float32)

    def summaries(self, a: Edges | int, b: Edges | int) -> Any:
        """(rows, stretches, shapes): what each stretch holds, taken by itself."""
        shapes = (LEVEL, SLOPE, WIGGLES[0], WIGGLES[1])
        return np.stack([self.features(shape, a, b) for shape in shapes], axis=2)

    @cached_property
    def _identity_sums(self) -> Floats:
        return running_sums(np.eye(self.n_cells))

    @cached_property
    def identity_gram(self) -> Floats:
        """For the sum of squares of a shape's own weights."""
        return running_sums(self._identity_sums.T)

    @cached_property
    def stretches(self) -> tuple[Edges, Edges]:
        """Every [a, b)."""
        a, b = np.triu_indices(self.n_cells + 1, 1)
        return a, b

    @cached_property
    def squared_norms(self) -> dict[Shape, Floats]:
        """Of every shape's feature on every stretch."""
        norms = {}
        for channel, values in self.data.items():
            precise = values.astype(float)
            gram = running_sums(running_sums(precise.T @ precise).T)
            for shape in SHAPES:
                if shape.channel == channel:
                    norms[shape] = shape.squared_norms(gram, *self.stretches)
        return norms


def _wiggle(values: Any, scale: int) -> Any:
    """How far each sample lies from the line between its neighbours `scale` samples away."""
    if values.shape[1] <= 2 * scale:
        return np.zeros_like(values)
    bends = values[:, scale:-scale] - (values[:, : -2 * scale] + values[:, 2 * scale :]) / 2
    return np.pad(np.abs(bends), ((0, 0), (scale, scale)), mode="symmetric")


def _precision(centred: Any) -> Any:
    """The inverse covariance of the autoregression that fits all times best."""
    n = centred.shape[1]
    size = min(_MAX_LAGS, n // 4) + 1
    precise = centred[:: 1 + len(centred) // 1000].astype(float)
    gram = precise.T @ precise
    covariance = sum(gram[t : t + size, t : t + size] for t in range(n - size + 1))
    covariance = covariance / (np.trace(covariance) or 1) + 1e-8 * np.eye(size)
    filters = solve_triangular(np.linalg.cholesky(covariance), np.eye(size), lower=True)
    whitener = np.zeros((n, n))
    whitener[:size, :size] = filters
    for t in range(size, n):
        whitener[t, t - size + 1 : t + 1] = filters[-1]
    return (whitener.T @ whitener).astype(np.float32)
