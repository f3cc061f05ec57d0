"""The features of one variable that a scan tests, a byte each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.aliases import Floats
from ..core.linear import standardised
from ..execution.threads import stop_if_cancelled
from .channels import Channels
from .shapes import EXTREMES, LEVEL, SHIFT, SLOPE, WIGGLES, Edges, Shape, dyadic_grid

_N_FINEST = 128  # stretches along a curve; locating refines the edges afterwards
_BLOCK = 512  # features at a time, to stay in the cache
_CLIP = 4.0  # standard deviations, or the rare extremes of a few features would set the bar for all
_STEPS_PER_SD = 127 / _CLIP
_SMOOTHING = 0.3  # lifts the ceiling that few clusters set to a score; features stay comparable
_MIN_NEW_SHARE = 1e-2  # of a feature's variance; less could be the rounding to bytes


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Standardised features (features, rows)."""

    features: NDArray[np.int8]

    @classmethod
    def of_columns(cls, columns: Floats) -> Dictionary:
        return cls(_as_bytes(columns))

    def gains(self, basis: Floats, residual: Floats) -> Floats:
        """The sum of squares of `residual` (rows, outputs) that each feature adds to `basis`."""
        parts = [
            np.square(block @ residual).sum(axis=1) / new for block, new in self._blocks(basis)
        ]
        return np.concatenate(parts)

    def scores(self, basis: Floats, residuals: Floats, rescale: bool) -> tuple[Floats, Floats]:
        """`gains`, and each feature's scores against `residuals` (rows, outputs, shuffles).

        With `rescale`, a score is measured against the feature's own shuffles, since one that is
        constant within clusters has far larger chance gains than one that is not. A strong effect
        inflates its own shuffles, so they are moved part of the way to what independent rows
        would give, as in a pseudo-t statistic.
        """
        gains, scores = [], []
        variance = np.square(residuals[:, :, 0]).sum() / max(len(basis) - basis.shape[1], 1) + 1e-30
        for block, new in self._blocks(basis):
            products = (block @ residuals.reshape(len(basis), -1)).reshape(-1, *residuals.shape[1:])
            gains.append(np.square(products[:, :, 0]).sum(axis=1) / new)
            if rescale:
                products -= products.mean(axis=2, keepdims=True)
            squares = np.einsum("ijk,ijk->ik", products, products)
            scale = new * variance
            if rescale:
                # The addition keeps round-off from scoring, where no shuffle changes a feature.
                own = squares.mean(axis=1) + 1e-6 * gains[-1] * new + 1e-9
                scale = own * (scale / own) ** _SMOOTHING
            squares /= scale[:, None]
            scores.append(squares)
        return np.concatenate(gains), np.concatenate(scores)

    def _blocks(self, basis: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Some features, and the sum of squares of each beyond the basis."""
        for first in range(0, len(self.features), _BLOCK):
            stop_if_cancelled()
            block = self.features[first : first + _BLOCK].astype(np.float32)
            norms = np.einsum("ij,ij->i", block, block)
            new = np.maximum(norms - np.square(block @ basis).sum(axis=1), _MIN_NEW_SHARE * norms)
            yield block, new + 1e-9


@dataclass(frozen=True, eq=False)
class StretchDictionary(Dictionary):
    """Features on half-overlapping stretches [a, b) of doubling widths."""

    shapes: list[Shape]
    a: Edges
    b: Edges

    @classmethod
    def of_channels(cls, channels: Channels) -> StretchDictionary:
        n, finest = channels.n_cells, max(channels.n_cells // _N_FINEST, 1)
        blocks, shapes, edges = [], [], []
        for shape, times_finest, folded in _contents():
            a, b = dyadic_grid(n, max(finest * times_finest, shape.min_width))
            columns = channels.features(shape, a, b)
            blocks.append(_as_bytes(np.abs(columns) if folded else columns))
            edges.append((a, b))
            shapes += [shape] * len(a)
        return cls(np.vstack(blocks), shapes, *np.hstack(edges))


def _contents() -> Iterable[tuple[Shape, int, bool]]:
    """Each shape, its finest width, and whether it is folded so that both extremes act alike."""
    yield from [(LEVEL, 1, False), (SLOPE, 2, False), (SHIFT, 2, False)]
    yield from [(LEVEL, 4, True), (SLOPE, 4, True)]
    yield from ((shape, 4, False) for shape in WIGGLES)
    yield from ((shape, 8, False) for shape in EXTREMES)


def _as_bytes(columns: Floats) -> NDArray[np.int8]:
    steps = standardised(columns.astype(np.float32, copy=False)) * np.float32(_STEPS_PER_SD)
    return np.ascontiguousarray(np.rint(np.clip(steps, -127, 127)).astype(np.int8).T)
