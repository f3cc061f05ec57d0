"""From the model's scores to the outcome's own units or to probabilities."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ..core.aliases import Doubles, Rows

_MAX_KNOTS = 101
_PATH_POINTS = 64  # follow a probability's rise to about a millionth


@dataclass(frozen=True, eq=False)
class Link:
    """A rising broken line from the outcome as analysed to its own units; no knots, no change."""

    analysed: Doubles
    recorded: Doubles

    @classmethod
    def between(cls, analysed: Doubles, recorded: Doubles) -> Link:
        if np.array_equal(analysed, recorded):
            return cls(np.empty(0), np.empty(0))
        knots, first = np.unique(analysed, return_index=True)
        even = np.linspace(knots[0], knots[-1], _MAX_KNOTS)
        return cls(even, np.interp(even, knots, recorded[first]))

    def __call__(self, scores: Doubles) -> Doubles:
        """Beyond the knots, the line goes on as steeply as over their outermost tenth."""
        if not len(self.analysed):
            return scores
        x, y, n = self.analysed, self.recorded, len(self.analysed) // 10
        below = np.minimum(scores - x[0], 0) * (y[n] - y[0]) / (x[n] - x[0])
        above = np.maximum(scores - x[-1], 0) * (y[-1] - y[-1 - n]) / (x[-1] - x[-1 - n])
        least = 0 if y[0] >= 0 else -np.inf  # a size or a count stays one
        return np.asarray(np.maximum(np.interp(scores, x, y) + below + above, least))

    def shares(self, base: float, shares: Doubles) -> Doubles:
        """Shares (rows, variables) of a score, as shares of the change in the outcome's units."""
        moved = shares.sum(axis=1, keepdims=True)
        change = self(base + moved) - self(np.array(base))
        slope: Doubles = np.divide(change, moved, np.ones_like(moved), where=moved != 0)
        return shares * slope


def probability_shares(base: Doubles, shares: Doubles, classes: Rows) -> Doubles:
    """Shares (rows, variables, classes) of the logits, as shares of one class's probability.

    Each gets the part of the change that it causes while all move together from `base`.
    """
    rows, moved = np.arange(len(shares)), shares.sum(axis=1)
    points, weights = np.polynomial.legendre.leggauss(_PATH_POINTS)
    slope = np.zeros_like(moved)
    for point, weight in zip((points + 1) / 2, weights / 2, strict=True):
        chances = softmax(base + point * moved, axis=1)
        slope += weight * chances[rows, classes, None] * (np.eye(len(base))[classes] - chances)
    found = np.einsum("rvk,rk->rv", shares, slope)
    change = softmax(base + moved, axis=1)[rows, classes] - softmax(base)[classes]
    left = (change - found.sum(axis=1))[:, None]
    return np.asarray(found + left / max(found.shape[1], 1))
