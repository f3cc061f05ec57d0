"""A count, whose effects are ratios of its mean."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import softmax

from ..core.aliases import Doubles
from .family import EffectScale, Family
from .number import Number
from .regression import Derivatives, Regression, fit_by_newton, profile_intercepts
from .wording import EffectWords


@dataclass(frozen=True, eq=False)
class Count(Number):
    """Quasi-Poisson regression (Wedderburn, 1974): only the mean is taken from the model."""

    name: ClassVar[str] = "count"
    effect_scale: ClassVar[EffectScale] = "ratio"
    words: ClassVar[EffectWords] = EffectWords()

    # Only its wild values are found as a number's are.
    scores, amounts_and_exposures, bin_intervals = (
        Family.scores,
        Family.amounts_and_exposures,
        Family.bin_intervals,
    )

    def on_link_scale(self) -> Doubles:
        return np.log1p(self.y)

    def response(self) -> Doubles:
        return self.y

    def transformed(self, allow_ratios: bool) -> Family:
        return self

    def reading(self) -> str:
        return (
            f"The whole numbers from {self.y.min():g} to {self.y.max():g} were read as a count, so "
            "sizes are ratios of its mean."
        )

    def fit(self, columns: Doubles, whiten: Callable[[Doubles], Doubles]) -> Regression:
        found = fit_by_newton(self._differentiate, columns)
        means = np.maximum(self.y - found.residuals, np.finfo(float).eps)
        dispersion = np.square(found.residuals).sum() / means.sum()
        return replace(found, variances=dispersion * found.variances)

    def _differentiate(self, predictor: Doubles, columns: Doubles) -> Derivatives:
        """The derivatives of the Poisson log likelihood, with the intercept profiled out."""
        means = self.y.sum() * softmax(predictor)[:, None]
        return profile_intercepts(self.y[:, None] - means, means, columns)
