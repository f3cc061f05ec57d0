"""A number, whose effects are differences, and a positive skewed one, whose effects are ratios."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.stats import boxcox_llf, iqr

from ..core.aliases import Doubles, Mask
from ..core.errors import listed
from ..core.outliers import last_ordinary
from .family import EffectScale, Family, Score, Suspects
from .links import Link, LogLink
from .regression import Z_95, Regression, least_squares
from .wording import EffectWords

_GAP, _FAR = 2.0, 6.0  # twice as far out as the next value, and six robust standard deviations
_MAX_WILD_SHARE = 0.05  # of the rows on either side; more are part of the distribution
_HOPELESS = 3.0  # times the usual distance of the other suspects
_HEAVY = 2.0  # variance over robust variance: the tails then outweigh all other rows
_LINEAR_RANGE = 3.0  # mean absolute residuals; the score then loses 1% on normal noise
_N_REWEIGHTINGS = 3
_MIN_LOG_SD = 0.5  # a sevenfold range; within less, a difference describes an effect well


@dataclass(frozen=True, eq=False)
class Number(Family):
    """The linear model."""

    name: ClassVar[str] = "number"
    task: ClassVar[str] = "regression"
    effect_scale: ClassVar[EffectScale] = "difference"
    learns_own_units: ClassVar[bool] = True
    words: ClassVar[EffectWords] = EffectWords(
        "{size} {unit} {comparative}", size_axis="Change in {label}"
    )

    has_heavy_tails: bool = False

    def linked(self) -> Doubles:
        """The outcomes on the scale on which effects add up."""
        return self.y

    def response(self) -> Doubles:
        """Heavy tails are drawn in by the inverse hyperbolic sine (Burbidge and others, 1988)."""
        values = self.linked()
        if not self.has_heavy_tails:
            return values
        centre = np.median(values)
        scale = iqr(values) or np.abs(values - centre).mean()
        return np.asarray(centre + scale * np.arcsinh((values - centre) / scale))

    def transformed(self, allow_ratios: bool) -> Family:
        usual = self.y[~np.any([each.rows for each in self.suspects()], axis=0)]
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

    def suspects(self) -> list[Suspects]:
        """Those beyond a gap, on either side. Heavy tails have such gaps by nature."""
        values, found = self.linked(), []
        for side in () if self.has_heavy_tails else (-1, 1):
            distances = side * (values - np.median(values))
            least = _FAR * iqr(values, scale="normal")
            rows = distances > last_ordinary(distances, _GAP, _MAX_WILD_SHARE, least)
            usual = np.median(distances[rows]) if rows.any() else np.inf
            found.append(Suspects(rows, distances > _HOPELESS * usual))
        return found

    def without(self, left_out: Mask) -> tuple[Family, str]:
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

    def scores(self, columns: Doubles, whiten: Callable[[Doubles], Doubles]) -> list[Score]:
        """Those of an M-estimate (Huber, 1964), so that a few large residuals hide nothing."""
        y, columns = self._whitened(columns, whiten)
        roots = np.ones(len(y))
        for _ in range(_N_REWEIGHTINGS):
            residuals = y - columns @ np.linalg.lstsq(columns * roots[:, None], y * roots)[0]
            scale = _LINEAR_RANGE * np.abs(residuals).mean() or 1
            scores = scale * np.arcsinh(residuals / scale)
            roots = np.sqrt(np.divide(scores, residuals, out=np.ones(len(y)), where=residuals != 0))
        return [Score(scores[:, None])]

    def _whitened(
        self, columns: Doubles, whiten: Callable[[Doubles], Doubles]
    ) -> tuple[Doubles, Doubles]:
        """The outcome and the columns, without their constant part."""
        constant = whiten(np.ones((len(self.y), 1)))
        both = whiten(np.c_[self.linked(), columns])
        both -= constant @ np.linalg.lstsq(constant.round(9), both)[0]
        return both[:, 0], both[:, 1:]

    def regressor(self) -> Doubles:
        return self.response()

    def by_row(self, adjust: Callable[[Doubles], Doubles]) -> tuple[Doubles, Doubles]:
        return adjust(self.linked()), np.ones(len(self.y))

    def band(self, levels: Doubles, errors: Doubles, exposures: Doubles) -> Doubles:
        return np.asarray(levels + Z_95 * errors * np.array([[0], [-1], [1]]))


@dataclass(frozen=True, eq=False)
class Positive(Number):
    """The linear model of the logarithm."""

    name: ClassVar[str] = "positive"
    effect_scale: ClassVar[EffectScale] = "ratio"
    learns_own_units: ClassVar[bool] = False
    words: ClassVar[EffectWords] = EffectWords(
        "{size} times the {target}",
        per="for each doubling of {target}",
        level_axis="{label}, geometric mean",
    )
    link: ClassVar[type[Link]] = LogLink

    def linked(self) -> Doubles:
        return np.log(np.maximum(self.y, np.finfo(float).tiny))

    def reading(self) -> str:
        return (
            f"The outcome is positive and skewed (median {np.median(self.y):g}, range "
            f"{self.y.min():g} to {self.y.max():g}), so sizes are ratios, and the score and the "
            "importances refer to its logarithm."
        )

    def suspects(self) -> list[Suspects]:
        return [*super().suspects(), Suspects(self.y <= 0, self.y <= 0)]

    def regressor(self) -> Doubles:
        return np.asarray(self.linked() / np.log(2))

    def band(self, levels: Doubles, errors: Doubles, exposures: Doubles) -> Doubles:
        return np.exp(super().band(levels, errors, exposures))


def _suits_logarithm(values: Doubles) -> bool:
    """Whether they span a wide range, and are likelier log-normal (Box and Cox, 1964)."""
    if values.min() <= 0 or np.log(values).std() < _MIN_LOG_SD:
        return False
    return bool(boxcox_llf(0, values) > boxcox_llf(1, values))
