"""What binary, multiclass and ordinal outcomes share."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ..core.aliases import Doubles, Floats, Mask, Rows
from ..core.errors import InputError, listed, unknown
from .family import MIN_CLASS_ROWS, MIN_EVENTS, Contrast, EffectScale, Family, SuspectedOutliers
from .links import ClassLink, Link
from .losses import Brier, Loss
from .metrics import BalancedAccuracy, Metric
from .regression import Derivatives, Regression, fit_by_newton, profile_intercepts, wilson_interval
from .wording import EffectWords

# A class is clearly rarer than another if it has less than this share of its rows.
_CLEARLY_RARER = 2 / 3
_STRAY_SHARE = 0.25  # a class is a suspected slip only below this share of the median class's rows
_MAX_STEPS = 50  # of Newton's method for the intercepts, each of at most one logit
_CONVERGED = 1e-6  # a step in logits that no longer matters


@dataclass(frozen=True, eq=False)
class Classes(Family):
    """Classes, with logistic or proportional-odds regression (McCullagh, 1980)."""

    task: ClassVar[str] = "classification"
    effect_scale: ClassVar[EffectScale] = "odds_ratio"
    words: ClassVar[EffectWords] = EffectWords(
        size_axis="Odds ratio",
        level_axis="Share: {outcome_class}",
        is_share=True,
    )
    metric: ClassVar[Metric] = BalancedAccuracy()
    link: ClassVar[type[Link]] = ClassLink
    loss_name: ClassVar[str] = "Class-balanced Brier score"

    @property
    def loss(self) -> Loss:
        return Brier(self.classes)

    def plot_groups(self, write: Callable[[float], str]) -> dict[str, Rows]:
        return {str(self.classes[k]): np.flatnonzero(self.y == k) for k in np.unique(self.codes)}

    @property
    def codes(self) -> Rows:
        return self.y.astype(np.intp)

    @property
    def counts(self) -> Rows:
        return np.bincount(self.codes, minlength=len(self.classes))

    def leaking_column(self, columns: Floats) -> int | None:
        """The position of the first column that separates all classes perfectly, or None."""
        by_class = pd.DataFrame(columns).groupby(self.codes)
        lowest, highest = np.sort(by_class.min(), axis=0), np.sort(by_class.max(), axis=0)
        separated = (lowest[1:] > highest[:-1]).all(axis=0)
        return int(separated.argmax()) if separated.any() else None

    def suspected_outliers(self) -> list[SuspectedOutliers]:
        """Classes with very few rows. One of only two classes is the study itself, however rare."""
        counts = self.counts
        is_small = counts < np.clip(_STRAY_SHARE * np.median(counts), MIN_EVENTS, MIN_CLASS_ROWS)
        stray = is_small if (~is_small).sum() >= 2 else counts < MIN_EVENTS
        return [
            SuspectedOutliers(self.codes == k, (self.codes == k) & (counts[k] < MIN_EVENTS))
            for k in np.flatnonzero(stray)
        ]

    def drop_outliers(self, left_out: Mask) -> tuple[Family, str]:
        from .recognition import of_classes  # The kind depends on how many classes are left.

        names = listed(self.classes[k] for k in np.unique(self.codes[left_out]))
        present, codes = np.unique(self.codes[~left_out], return_inverse=True)
        if len(present) < 2:
            raise InputError(
                f"Too few rows in the class {names}: each needs at least {MIN_EVENTS}. Merge it "
                "with another class; if the target is meant as a number, correct the values that "
                "are text."
            )
        rest = of_classes(codes, tuple(self.classes[k] for k in present), self.trend() is not None)
        return rest, (
            f"the class {names} has too few to be learnt. Check whether it is a slip, or merge it "
            "with another class."
        )

    @property
    def effective_size(self) -> int:
        """Four times the summed binomial variance, per class: all rows for two even classes."""
        return int(4 * self.counts @ (1 - self.counts / len(self.y)) / len(self.classes))

    def event(self, positive: Hashable) -> Contrast:
        """The class `positive` against all others; by default the rarest, if it is clearly so."""
        counts, names = self.counts, [str(each) for each in self.classes]
        if positive is None:
            is_rarer = counts.min() < _CLEARLY_RARER * counts[-1]
            return self._against_rest(int(counts.argmin()) if is_rarer else len(counts) - 1)
        # On the command line every label is text.
        for spellings, wanted in (
            (self.classes, positive),
            ([name.casefold() for name in names], str(positive).casefold()),
        ):
            if wanted in spellings:
                return self._against_rest(list(spellings).index(wanted))
        raise unknown("event class", positive, names)

    def looks_assigned(self, is_paired: bool) -> bool:
        """True for classes in a paired study, or named ones of like size; never for booleans."""
        if isinstance(self.classes[0], bool):
            return False
        are_named = isinstance(self.classes[0], str) and self.trend() is None
        return is_paired or (are_named and self.counts.min() >= _CLEARLY_RARER * self.counts.max())

    def _against_rest(self, k: int) -> Contrast:
        from .binary import Binary

        return Contrast(str(self.classes[k]), Binary((self.y == k).astype(float), (False, True)))

    def bin_intervals(self, levels: Doubles, errors: Doubles, exposures: Doubles) -> Doubles:
        """Wilson's intervals for the mean class, scaled from 0 for the first to 1 for the last."""
        top = len(self.classes) - 1
        return wilson_interval(levels / top, errors / top, exposures * top, is_share=True)

    def scale_within_units(self, departures: Doubles, sizes: Rows) -> Doubles:
        """Undo the shrinkage of (n - 1) / n that centring brings, so that odds keep their scale."""
        return np.asarray(departures * (sizes / np.maximum(sizes - 1, 1))[:, None])

    def fit(self, columns: Doubles, whiten: Callable[[Doubles], Doubles]) -> Regression:
        return fit_by_newton(self._differentiate, columns).debiased(self.effective_size)

    def _differentiate(self, predictor: Doubles, columns: Doubles) -> Derivatives:
        """The derivatives of one logistic equation per cut between classes, with shared slopes."""
        above = self.y[:, None] > np.unique(self.y)[:-1]
        shares = above.mean(axis=0)
        intercepts = logit(shares) / 2 - np.quantile(predictor, 1 - shares)
        for _ in range(_MAX_STEPS):
            chances = expit(predictor[:, None] + intercepts)
            weights = chances * (1 - chances) + np.finfo(float).eps
            step = (above - chances).sum(axis=0) / weights.sum(axis=0)
            if np.abs(step).max(initial=0) < _CONVERGED:
                break
            intercepts += np.clip(step, -1, 1)
        return profile_intercepts(above - chances, weights, columns)
