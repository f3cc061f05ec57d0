"""Two classes."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar

from .classes import Classes
from .family import Contrast


@dataclass(frozen=True, eq=False)
class Binary(Classes):
    """Two classes, with logistic regression."""

    name: ClassVar[str] = "binary"

    def contrasts(self, positive: Hashable) -> list[Contrast]:
        return [self.event(positive)]
