"""The link of a number, with conformal intervals."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from ...core.aliases import Doubles, Rows
from .link import HeldOut, Link

if TYPE_CHECKING:
    from ..family import Family

_N_KNOTS = 101  # of the broken line from the response back to the outcome's units
# At which quantiles of the errors are kept; saved models rely on this grid.
_LEVELS = np.linspace(0, 1, 201)
# The overall mean error counts as so many rows in each local one, so that no width is 0.
_PRIOR_ROWS = 3


@dataclass(frozen=True, eq=False)
class NumberLink(Link):
    """Maps the learnt response to the outcome's units along a broken line; without knots, as it is.

    Intervals are cross-conformal (Vovk, 2015), from residuals that are divided by their usual size
    at that prediction (Papadopoulos, Gammerman and Vovk, 2008; Lei and others, 2018).

    Attributes
    ----------
    response, recorded : arrays of shape (knots,)
    is_nonnegative : bool
        Whether no outcome was below zero, so that no prediction is.
    spread : array of shape (2, points)
        Values of the predictor, and the usual size of a residual at each.
    errors : array
        Evenly spaced quantiles of the size of a new residual, over that usual size.
    """

    outcome: ClassVar[str] = "a number"
    methods: ClassVar[str] = "`predict` or `predict_interval`"

    response: Doubles
    recorded: Doubles
    is_nonnegative: bool
    spread: Doubles
    errors: Doubles

    @classmethod
    def calibrate(cls, family: Family, usual: HeldOut, harder: Iterable[HeldOut] = ()) -> Self:
        values = family.response()
        residuals = values[usual.rows] - usual.predicted[:, 0]
        spread, sizes = _local_sizes(usual.predicted[:, 0], np.abs(residuals))
        errors = [error_quantiles(residuals / sizes, usual.units)]
        for rows, predicted, units in harder:
            sizes = np.interp(predicted[:, 0], spread[0], spread[1])
            errors.append(error_quantiles((values[rows] - predicted[:, 0]) / sizes, units))
        knots, first = np.unique(values, return_index=True)
        even = np.linspace(knots[0], knots[-1], 0 if np.array_equal(values, family.y) else _N_KNOTS)
        recorded = np.interp(even, knots, family.y[first])
        return cls(even, recorded, bool(family.y.min() >= 0), spread, np.max(errors, axis=0))

    def predict(self, predictor: Doubles) -> Doubles:
        return self._in_units(predictor[:, 0])

    def bounded(self, predicted: Doubles) -> Doubles:
        is_cut = self.is_nonnegative & (self._in_units(predicted) == 0) & (predicted < 0)
        return np.where(is_cut, 0, predicted)

    def interval(self, predictor: Doubles, level: float) -> pd.DataFrame:
        sizes = np.interp(predictor, self.spread[0], self.spread[1])
        ends = predictor + np.interp(level, _LEVELS, self.errors) * sizes * [-1, 1]
        return pd.DataFrame(self._in_units(ends), columns=["lower", "upper"])

    def describe(self, family: Family, held_out: HeldOut) -> dict[str, Any]:
        table = {"observed": family.y[held_out.rows], "predicted": self.predict(held_out.predicted)}
        return {"held_out": pd.DataFrame(table)}

    def _in_units(self, values: Doubles) -> Doubles:
        """Map responses to the outcome's units, extrapolating by the outermost tenth's slope."""
        if len(self.response):
            x, y, n = self.response, self.recorded, len(self.response) // 10
            below = np.minimum(values - x[0], 0) * (y[n] - y[0]) / (x[n] - x[0])
            above = np.maximum(values - x[-1], 0) * (y[-1] - y[-1 - n]) / (x[-1] - x[-1 - n])
            values = np.interp(values, x, y) + below + above
        return np.maximum(values, 0) if self.is_nonnegative else values


class LogLink(NumberLink):
    """The response is the outcome's logarithm, so a prediction is a median, and above zero."""

    def _in_units(self, values: Doubles) -> Doubles:
        return np.exp(values)


def _local_sizes(predicted: Doubles, sizes: Doubles) -> tuple[Doubles, Doubles]:
    """Smooth the residuals' absolute `sizes` against the prediction.

    Returns `NumberLink.spread`, and each row's leave-one-out value. The kernel smoother has n^(1/3)
    points, the rate of a histogram's bins. One pass flattens the ends, so the ratios that it leaves
    are smoothed again (Tukey's twicing).
    """
    n_points = round(len(sizes) ** (1 / 3))
    points = np.unique(np.quantile(predicted, np.linspace(0, 1, n_points)))
    kernels = np.array([np.interp(predicted, points, each) for each in np.eye(len(points))])
    counts = kernels.sum(axis=1) + _PRIOR_ROWS
    at_points, at_rows = np.ones(len(points)), np.ones(len(sizes))
    for _ in range(2 if sizes.any() else 0):
        ratios = sizes / at_rows
        sums = kernels @ ratios + _PRIOR_ROWS * ratios.mean()
        others = (sums[:, None] - kernels * ratios) / (counts[:, None] - kernels)
        at_rows = (kernels * at_points[:, None] * others).sum(axis=0)
        at_points = at_points * sums / counts
    return np.array([points, at_points]), at_rows


def error_quantiles(residuals: Doubles, units: Rows) -> Doubles:
    """The conformal quantiles of a new residual's size, at evenly spaced levels from 0 to 1.

    A new one is below the k-th of n independent ones with probability k / (n + 1). So the share k /
    n lies half a step above the level, and is pushed from the middle by the quantile's own
    variance, which grows by the design effect (Kish, 1965) where a unit's residuals are alike.
    """
    totals = np.bincount(np.unique(units, return_inverse=True)[1], residuals - residuals.mean())
    independent = len(residuals) * residuals.var() * (1 - 1 / len(totals))
    design_effect = max(totals @ totals / independent, 1) if independent else 1
    shares = _LEVELS + (0.5 + (_LEVELS - 0.5) * design_effect) / len(residuals)
    sizes = np.quantile(np.abs(residuals), shares.clip(0, 1), method="interpolated_inverted_cdf")
    return np.asarray(sizes)
