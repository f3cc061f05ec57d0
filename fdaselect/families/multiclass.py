"""Three or more classes in no order."""

from dataclasses import dataclass
from typing import ClassVar

from .classes import Classes


@dataclass(frozen=True, eq=False)
class Multiclass(Classes):
    """Each class against the others."""

    name: ClassVar[str] = "multiclass"
