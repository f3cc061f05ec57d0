"""What every kind of outcome provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple, Self

from ..core.aliases import Doubles, Mask, Rows
from .regression import Regression

EffectScale = Literal["difference", "ratio", "odds_ratio", "hazard_ratio"]

MIN_CLASS_ROWS = 5
"""One for each validation fold."""

MIN_EVENTS = 3
"""Fewer rows cannot be predicted beyond chance, nor validated."""


class Suspects(NamedTuple):
    """`rows` that lie apart and stay only if some variable predicts them; `hopeless` never do."""

    rows: Mask
    hopeless: Mask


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

    y: Doubles
    classes: tuple[Hashable, ...] = ()

    def take(self, rows: Rows) -> Self:
        return replace(self, y=self.y[rows])

    def response(self) -> Doubles:
        """What the forests and the model learn: a number for each row, or its class."""
        return self.y

    def trend(self) -> Doubles | None:
        """A number that runs through the classes, where they have an order."""
        return None

    def transformed(self, allow_ratios: bool) -> Family:
        """The same outcomes on the scale that suits their distribution."""
        return self

    def reading(self) -> str:
        """A sentence on how the outcomes were read, or "" where that goes without saying."""
        return ""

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
