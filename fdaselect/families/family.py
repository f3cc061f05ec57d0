"""`Family`: what every kind of outcome provides, as a family does in a generalised linear model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from scipy.stats import rankdata

from ..core.aliases import Doubles, Floats, Mask, Rows
from ..core.errors import InputError, option
from ..core.linear import standardised
from .links import Link, NumberLink
from .losses import Loss, SquaredError
from .metrics import Metric, RSquared
from .regression import Regression, wilson_interval
from .wording import EffectWords

EffectScale = Literal["difference", "ratio", "odds_ratio", "hazard_ratio"]

MIN_CLASS_ROWS = 5
"""The fewest rows of a class that give each validation fold one."""

MIN_EVENTS = 3
"""Fewer rows cannot be predicted beyond chance, nor validated."""

LEAK_SHARE = 0.98
"""Of the outcome's variance. A single number that explains more is likely a copy of it."""


class SuspectedOutliers(NamedTuple):
    """Masks of outlying `rows`, which stay if a variable predicts them, and those that never do."""

    rows: Mask
    always_dropped: Mask


class ScoreResiduals(NamedTuple):
    """What a score test correlates with its candidates.

    Attributes
    ----------
    residuals : array of shape (rows, outputs)
    dof : int
        The dimensions that the outputs span, and so the test's degrees of freedom.
    prior : float
        Their weight, if a family has several sets of residuals.
    is_of_fit : bool
        Whether they are the plain residuals of the family's `fit`.
    """

    residuals: Doubles
    dof: int = 1
    prior: float = 1.0
    is_of_fit: bool = False


class Contrast(NamedTuple):
    """What the size of an effect refers to: the outcome as a whole, or the class `label`.

    `family` holds that outcome, and `prior` is its weight when one contrast is chosen of several.
    """

    label: str
    family: Family
    prior: float = 1.0


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """The observed outcomes of one kind, and all that depends on that kind.

    Attributes
    ----------
    y : array of shape (rows,)
        In the user's units, or each row's position in `classes`.
    classes : tuple
        The labels, where the forests and the model learn classes and not a number.
    """

    name: ClassVar[str]
    task: ClassVar[str]
    effect_scale: ClassVar[EffectScale]
    words: ClassVar[EffectWords]
    metric: ClassVar[Metric] = RSquared()
    link: ClassVar[type[Link]] = NumberLink
    loss_name: ClassVar[str] = "Mean squared error"
    learns_own_units: ClassVar[bool] = False

    y: Doubles
    classes: tuple[Hashable, ...] = ()

    @property
    def loss(self) -> Loss:
        """The loss that forests and the model minimise."""
        return SquaredError()

    @property
    def is_exact(self) -> Mask:
        """A mask of the rows whose `y` was observed, and not censored."""
        return np.ones(len(self.y), bool)

    def plot_groups(self, write: Callable[[float], str]) -> dict[str, Rows]:
        """The groups of rows whose curves a plot compares, by label, from low outcomes to high.

        `write` formats a value of the outcome for a label.
        """
        thirds = np.array_split(np.argsort(self.y, kind="stable"), 3)
        return {
            f"{word} ({write(self.y[rows[0]])} to {write(self.y[rows[-1]])})": rows
            for word, rows in zip(("low", "middle", "high"), thirds, strict=True)
        }

    def take(self, rows: Rows) -> Self:
        """The outcomes of these rows."""
        return replace(self, y=self.y[rows])

    def response(self) -> Doubles:
        """What the forests and the model learn: a number for each row, or its class."""
        return self.y

    def trend(self) -> Doubles | None:
        """Each row's class as a number, if the classes have an order; otherwise None."""
        return None

    def forest_targets(self) -> list[Doubles | None]:
        """The outcomes for each of which the shadow test grows forests. None means the classes."""
        return [self.response()]

    def transformed(self, allow_ratios: bool) -> Family:
        """These outcomes on the scale that suits them; only with `allow_ratios` a logarithm."""
        return self

    def reading(self) -> str:
        """A sentence for the user on how the outcomes were read, or "" if that is obvious."""
        return ""

    def leaking_column(self, columns: Floats) -> int | None:
        """The position of a column that all but equals the outcome or its ranks, or None."""
        values = self.response()
        shares = np.square(standardised(values) @ standardised(columns) / len(values))
        best = int(shares.argmax())
        ranks = standardised(rankdata(np.c_[columns[:, best], values], axis=0))
        return best if max(shares[best], ranks.prod(axis=1).mean() ** 2) >= LEAK_SHARE else None

    def suspected_outliers(self) -> list[SuspectedOutliers]:
        """The sets of rows whose outcomes lie far from all others."""
        return []

    def drop_outliers(self, left_out: Mask) -> tuple[Family, str]:
        """The outcomes without the rows `left_out`, and the reason to tell the user.

        The reason is "" if the rows must stay after all.
        """
        raise NotImplementedError

    @abstractmethod
    def fit(self, columns: Doubles, whiten: Callable[[Doubles], Doubles]) -> Regression:
        """Regress the outcome on standardised `columns`, on the scale of the link.

        `whiten` decorrelates rows under the design, for the families that can make use of that.
        """

    def scores(
        self, columns: Doubles, whiten: Callable[[Doubles], Doubles]
    ) -> list[ScoreResiduals]:
        """The whitened residuals for a score test, under the regression on `columns`."""
        return [
            ScoreResiduals(whiten(self.fit(columns, whiten).residuals[:, None]), is_of_fit=True)
        ]

    @property
    def effective_size(self) -> int:
        """The number of rows of a numeric outcome that would hold about as much information."""
        return len(self.y)

    def contrasts(self, positive: Hashable) -> list[Contrast]:
        """The contrasts for which sizes can be given, the main one first."""
        return [Contrast("", self)]

    def event(self, positive: Hashable) -> Contrast | None:
        """The class `positive` against all others; None if the outcome has no classes."""
        if positive is not None:
            raise InputError(f"{option('positive')} names a class, but the target is a number.")
        return None

    def regressor(self) -> Doubles:
        """The outcome as one number for each row, on which curves are regressed for differences."""
        return self.y

    def amounts_and_exposures(
        self, adjust: Callable[[Doubles], Doubles]
    ) -> tuple[Doubles, Doubles]:
        """Each row's amount and exposure. In any rows, the ratio of their sums is the mean or rate.

        `adjust` regresses the other findings out of a numeric outcome.
        """
        return self.y, np.ones(len(self.y))

    def bin_intervals(self, levels: Doubles, errors: Doubles, exposures: Doubles) -> Doubles:
        """The means or rates `levels` of some bins, with lower and upper 95% bounds: (3, bins)."""
        return wilson_interval(levels, errors, exposures, is_share=False)

    @classmethod
    def words_for(cls, outcome_class: str) -> EffectWords:
        """The wording for an effect on this class, or on the whole outcome if it is ""."""
        return cls.words

    def scale_within_units(self, departures: Doubles, sizes: Rows) -> Doubles:
        """Rescale columns that are centred within units, given the size of each row's unit."""
        return departures

    def looks_assigned(self, is_paired: bool) -> bool:
        """Whether the outcomes look like conditions that an experiment assigned, not events."""
        return False
