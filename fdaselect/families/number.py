"""A number, whose effects are differences, and a positive skewed one, whose effects are ratios."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.stats import boxcox_llf, iqr

from ..core.aliases import Doubles, Mask
from ..core.errors import listed
from ..core.outliers import outlier_threshold
from .family import EffectScale, Family, ScoreResiduals, SuspectedOutliers
from .links import Link, LogLink
from .regression import Z_95, Regression, least_squares
from .wording import EffectWords

_GAP, _FAR = 2.0, 6.0  # twice as far out as the next value, and six robust standard deviations
_MAX_WILD_SHARE = 0.05  # of the rows on either side; more are part of the distribution
_ALWAYS_DROPPED = 3.0  # an outlier this many times as far out as the median outlier never stays
_HEAVY = 2.0  # tails are heavy if the variance is this many times what the quartiles imply
# In mean absolute residuals, where the robust score bends; it loses 1% on normal noise.
_LINEAR_RANGE = 3.0
_N_REWEIGHTINGS = 3  # steps of iteratively reweighted least squares
# 95% then span a sevenfold range; within less, a difference describes an effect well.
_MIN_LOG_SD = 0.5


@dataclass(frozen=True, eq=False)
class Number(Family):
    """A numeric outcome, with linear regression."""

    name: ClassVar[str] = "number"
    task: ClassVar[str] = "regression"
    effect_scale: ClassVar[EffectScale] = "difference"
    learns_own_units: ClassVar[bool] = True
    words: ClassVar[EffectWords] = EffectWords(size_axis="Change in {label}")

    has_heavy_tails: bool = False

    def on_link_scale(self) -> Doubles:
        """The outcomes on the scale on which effects add up."""
        return self.y

    def response(self) -> Doubles:
        """The outcomes; heavy tails are shrunk by the inverse hyperbolic sine.

        See Burbidge, Magee and Robb (1988).
        """
        values = self.on_link_scale()
        if not self.has_heavy_tails:
            return values
        centre = np.median(values)
        scale = iqr(values) or np.abs(values - centre).mean()
        return np.asarray(centre + scale * np.arcsinh((values - centre) / scale))

    def transformed(self, allow_ratios: bool) -> Family:
        usual = self.y[~np.any([each.rows for each in self.suspected_outliers()], axis=0)]
        if allow_ratios and _suits_logarithm(usual):
            return Positive(self.y)
        return replace(self, has_heavy_tails=usual.var() > _HEAVY * iqr(usual, scale="normal") ** 2)

    def reading(self) -> str:
        if not self.has_heavy_tails:
            return ""
        return (
            f"The outcome has heavy tails (median {np.median(self.y):g}, range {self.y.min():g} to "
            f"{self.y.max():g}). Sizes are in its own units; for the score and the importances, "
            "the tails were drawn in."
        )

    def suspected_outliers(self) -> list[SuspectedOutliers]:
        """The outcomes beyond a wide gap, on either side; none if heavy tails explain such gaps."""
        values, found = self.on_link_scale(), []
        for side in () if self.has_heavy_tails else (-1, 1):
            distances = side * (values - np.median(values))
            least = _FAR * iqr(values, scale="normal")
            rows = distances > outlier_threshold(distances, _GAP, _MAX_WILD_SHARE, least)
            usual = np.median(distances[rows]) if rows.any() else np.inf
            found.append(SuspectedOutliers(rows, distances > _ALWAYS_DROPPED * usual))
        return found

    def drop_outliers(self, left_out: Mask) -> tuple[Family, str]:
        rest = self.take(np.flatnonzero(~left_out))
        if not np.ptp(rest.y):
            return self, ""
        return rest, (
            f"the outcome ({listed((f'{each:g}' for each in np.unique(self.y[left_out])), 5)}) "
            f"lies far beyond all others ({rest.y.min():g} to {rest.y.max():g}), and no variable "
            "accounts for that. Check whether it was recorded correctly."
        )

    def fit(self, columns: Doubles, whiten: Callable[[Doubles], Doubles]) -> Regression:
        """Generalised least squares."""
        return least_squares(*self._whitened(columns, whiten))

    def scores(
        self, columns: Doubles, whiten: Callable[[Doubles], Doubles]
    ) -> list[ScoreResiduals]:
        """The scores of a robust M-estimate (Huber, 1964), which outliers cannot dominate."""
        y, columns = self._whitened(columns, whiten)
        roots = np.ones(len(y))
        for _ in range(_N_REWEIGHTINGS):
            residuals = y - columns @ np.linalg.lstsq(columns * roots[:, None], y * roots)[0]
            scale = _LINEAR_RANGE * np.abs(residuals).mean() or 1
            scores = scale * np.arcsinh(residuals / scale)
            roots = np.sqrt(np.divide(scores, residuals, out=np.ones(len(y)), where=residuals != 0))
        return [ScoreResiduals(scores[:, None])]

    def _whitened(
        self, columns: Doubles, whiten: Callable[[Doubles], Doubles]
    ) -> tuple[Doubles, Doubles]:
        """The whitened outcome and columns, with the intercept regressed out of both."""
        constant = whiten(np.ones((len(self.y), 1)))
        both = whiten(np.c_[self.on_link_scale(), columns])
        both -= constant @ np.linalg.lstsq(constant.round(9), both)[0]
        return both[:, 0], both[:, 1:]

    def regressor(self) -> Doubles:
        return self.response()

    def amounts_and_exposures(
        self, adjust: Callable[[Doubles], Doubles]
    ) -> tuple[Doubles, Doubles]:
        return adjust(self.on_link_scale()), np.ones(len(self.y))

    def bin_intervals(self, levels: Doubles, errors: Doubles, exposures: Doubles) -> Doubles:
        return np.asarray(levels + Z_95 * errors * np.array([[0], [-1], [1]]))


@dataclass(frozen=True, eq=False)
class Positive(Number):
    """A positive and skewed outcome, with linear regression of its logarithm."""

    name: ClassVar[str] = "positive"
    effect_scale: ClassVar[EffectScale] = "ratio"
    learns_own_units: ClassVar[bool] = False
    words: ClassVar[EffectWords] = EffectWords(
        per="for each doubling of {target}",
        level_axis="{label}, geometric mean",
    )
    link: ClassVar[type[Link]] = LogLink

    def on_link_scale(self) -> Doubles:
        return np.log(np.maximum(self.y, np.finfo(float).tiny))

    def reading(self) -> str:
        return (
            f"The outcome is positive and skewed (median {np.median(self.y):g}, range "
            f"{self.y.min():g} to {self.y.max():g}), so sizes are ratios, and the score and the "
            "importances refer to its logarithm."
        )

    def suspected_outliers(self) -> list[SuspectedOutliers]:
        return [*super().suspected_outliers(), SuspectedOutliers(self.y <= 0, self.y <= 0)]

    def regressor(self) -> Doubles:
        """The logarithm to base 2, so that a curve's difference is per doubling of the outcome."""
        return np.asarray(self.on_link_scale() / np.log(2))

    def bin_intervals(self, levels: Doubles, errors: Doubles, exposures: Doubles) -> Doubles:
        return np.exp(super().bin_intervals(levels, errors, exposures))


def _suits_logarithm(values: Doubles) -> bool:
    """Whether values span a wide range, and are likelier to be log-normal (Box and Cox, 1964)."""
    if values.min() <= 0 or np.log(values).std() < _MIN_LOG_SD:
        return False
    return bool(boxcox_llf(0, values) > boxcox_llf(1, values))
