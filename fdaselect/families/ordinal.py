"""Three or more classes in an order."""

from dataclasses import dataclass
from typing import ClassVar

from ..core.aliases import Doubles
from .multiclass import Multiclass


@dataclass(frozen=True, eq=False)
class Ordinal(Multiclass):
    """A trend through the classes, and each against the others, since numbers may be mere codes."""

    name: ClassVar[str] = "ordinal"

    def trend(self) -> Doubles:
        return self.y

    def reading(self) -> str:
        return (
            f"The outcome was read as {len(self.classes)} ordered classes, from {self.classes[0]} "
            f"to {self.classes[-1]}: a trend was sought, and also a class that differs by itself."
        )
