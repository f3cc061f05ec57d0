"""Two classes."""

from dataclasses import dataclass
from typing import ClassVar

from .classes import Classes


@dataclass(frozen=True, eq=False)
class Binary(Classes):
    """Logistic regression."""

    name: ClassVar[str] = "binary"
