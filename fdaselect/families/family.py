"""What every kind of outcome provides."""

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
from .regression import Regression, score_interval
from .wording import EffectWords

EffectScale = Literal["difference", "ratio", "odds_ratio", "hazard_ratio"]

MIN_CLASS_ROWS = 5
"""One for each validation fold."""

MIN_EVENTS = 3
"""Fewer rows cannot be predicted beyond chance, nor validated."""

LEAK_SHARE = 0.98
"""Of the outcome's variance. A single number that explains more is likely a copy of it."""


class Suspects(NamedTuple):
    """`rows` that lie apart and stay only if some variable predicts them; `hopeless` never do."""

    rows: Mask
    hopeless: Mask


class Score(NamedTuple):
    """`residuals` (rows, outputs) that span `dof` dimensions, and their share of the level.

    `is_of_fit` if they are the plain residuals of the family's `fit`.
    """

    residuals: Doubles
    dof: int = 1
    prior: float = 1.0
    is_of_fit: bool = False


class Contrast(NamedTuple):
    """One thing that an effect can change: the outcome as a whole, or the class `label`."""

    label: str
    family: Family
    prior: float = 1.0


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """Observed outcomes of one kind. The class alone is enough for the wording.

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
        return SquaredError()

    @property
    def is_exact(self) -> Mask:
        """False where `y` is only a bound."""
        return np.ones(len(self.y), bool)

    def strata_shown(self, write: Callable[[float], str]) -> dict[str, Rows]:
        """The rows that plots of curves set against each other, by label, in rising order."""
        thirds = np.array_split(np.argsort(self.y, kind="stable"), 3)
        return {
            f"{word} ({write(self.y[rows[0]])} to {write(self.y[rows[-1]])})": rows
            for word, rows in zip(("low", "middle", "high"), thirds, strict=True)
        }

    def take(self, rows: Rows) -> Self:
        return replace(self, y=self.y[rows])

    def response(self) -> Doubles:
        """What the forests and the model learn: a number for each row, or its class."""
        return self.y

    def trend(self) -> Doubles | None:
        """A number that runs through the classes, where they have an order."""
        return None

    def forest_targets(self) -> list[Doubles | None]:
        """What the shadow test gives a forest each: a number, or None for the classes."""
        return [self.response()]

    def transformed(self, allow_ratios: bool) -> Family:
        """The same outcomes on the scale that suits their distribution."""
        return self

    def reading(self) -> str:
        """A sentence on how the outcomes were read, or "" where that goes without saying."""
        return ""

    def given_away_by(self, columns: Floats) -> int | None:
        """The column that all but equals the outcome, or its ranks, if there is one."""
        values = self.response()
        shares = np.square(standardised(values) @ standardised(columns) / len(values))
        best = int(shares.argmax())
        ranks = standardised(rankdata(np.c_[columns[:, best], values], axis=0))
        return best if max(shares[best], ranks.prod(axis=1).mean() ** 2) >= LEAK_SHARE else None

    def suspects(self) -> list[Suspects]:
        return []

    def without(self, left_out: Mask) -> tuple[Family, str]:
        """The other rows, and the reason to give for leaving out these suspects."""
        raise NotImplementedError

    @abstractmethod
    def fit(self, columns: Doubles, whiten: Callable[[Doubles], Doubles]) -> Regression:
        """The regression on standardised columns, on the scale of the link.

        `whiten` decorrelates rows under the design, for the families that can make use of that.
        """

    def scores(self, columns: Doubles, whiten: Callable[[Doubles], Doubles]) -> list[Score]:
        """What a score test multiplies with its candidates, given these columns; whitened."""
        return [Score(whiten(self.fit(columns, whiten).residuals[:, None]), is_of_fit=True)]

    @property
    def n_informative(self) -> int:
        """How many rows of a number would tell about as much."""
        return len(self.y)

    def contrasts(self, positive: Hashable) -> list[Contrast]:
        """The main one first."""
        return [Contrast("", self)]

    def event(self, positive: Hashable) -> Contrast | None:
        """The class that a rule would flag, if there are classes."""
        if positive is not None:
            raise InputError(f"{option('positive')} names a class, but the target is a number.")
        return None

    def regressor(self) -> Doubles:
        """The number for a unit of which a curve's difference is given."""
        return self.y

    def by_row(self, adjust: Callable[[Doubles], Doubles]) -> tuple[Doubles, Doubles]:
        """Amounts and exposures, whose sums' ratio is the outcome's level in some rows.

        `adjust` takes the other findings out of a number.
        """
        return self.y, np.ones(len(self.y))

    def band(self, levels: Doubles, errors: Doubles, exposures: Doubles) -> Doubles:
        """(3, bins): such levels as they are shown, and their 95% bounds. By default of a rate."""
        return score_interval(levels, errors, exposures, is_share=False)

    @classmethod
    def words_for(cls, outcome_class: str) -> EffectWords:
        return cls.words

    def within(self, departures: Doubles, sizes: Rows) -> Doubles:
        """Columns for a fit within clusters, from their departures and each row's cluster size."""
        return departures

    def looks_assigned(self, is_paired: bool) -> bool:
        """Whether these seem to be the conditions of an experiment, and not what befell samples."""
        return False
