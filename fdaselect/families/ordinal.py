"""Three or more classes in an order."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import ClassVar

from ..core.aliases import Doubles
from .family import Contrast, Family, ScoreResiduals
from .losses import Loss, OrderedBrier
from .multiclass import Multiclass
from .wording import EffectWords

_TREND_PRIOR = 0.8  # the trend's weight in a test; the rest is for a class that differs by itself
_TREND_WORDS = EffectWords(
    per="for each class up in {target}",
    size_axis="Odds ratio",
    level_axis="{target}, from its first class to its last",
    is_share=True,
)


@dataclass(frozen=True, eq=False)
class Ordinal(Multiclass):
    """Ordered classes. Tests seek a trend, and single classes, as numbers may be mere codes."""

    name: ClassVar[str] = "ordinal"

    @property
    def loss(self) -> Loss:
        return OrderedBrier(self.classes)

    def trend(self) -> Doubles:
        return self.y

    def reading(self) -> str:
        return (
            f"The outcome was read as {len(self.classes)} ordered classes, from {self.classes[0]} "
            f"to {self.classes[-1]}: a trend was sought, and also a class that differs by itself."
        )

    def scores(
        self, columns: Doubles, whiten: Callable[[Doubles], Doubles]
    ) -> list[ScoreResiduals]:
        (trend,), (classes,) = Family.scores(self, columns, whiten), super().scores(columns, whiten)
        return [trend._replace(prior=_TREND_PRIOR), classes._replace(prior=1 - _TREND_PRIOR)]

    def contrasts(self, positive: Hashable) -> list[Contrast]:
        share = (1 - _TREND_PRIOR) / len(self.classes)
        classes = (each._replace(prior=share) for each in super().contrasts(positive))
        return [Contrast("", self, _TREND_PRIOR), *classes]

    @classmethod
    def words_for(cls, outcome_class: str) -> EffectWords:
        return cls.words if outcome_class else _TREND_WORDS
