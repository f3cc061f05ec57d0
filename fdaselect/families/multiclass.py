"""Three or more classes in no order."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..core.aliases import Doubles
from ..core.linear import standardised
from .classes import Classes
from .family import Contrast, ScoreResiduals


@dataclass(frozen=True, eq=False)
class Multiclass(Classes):
    """Classes without an order. Sizes are for one class against all others."""

    name: ClassVar[str] = "multiclass"

    def forest_targets(self) -> list[Doubles | None]:
        trend = self.trend()
        return [None] if trend is None else [None, trend]

    def scores(
        self, columns: Doubles, whiten: Callable[[Doubles], Doubles]
    ) -> list[ScoreResiduals]:
        """The classes' indicators, which the score test itself residualises by least squares."""
        indicators = standardised(np.eye(len(self.classes))[self.codes])
        return [ScoreResiduals(whiten(indicators), len(self.classes) - 1)]

    def contrasts(self, positive: Hashable) -> list[Contrast]:
        event, each = self.event(positive), map(self._against_rest, range(len(self.classes)))
        return sorted(each, key=lambda contrast: contrast.label != event.label)
