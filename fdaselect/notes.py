"""A record of something done to the data, or seen in it, that the user should know."""

from dataclasses import dataclass
from typing import Literal

NoteKind = Literal["dropped", "filled", "changed", "missing", "caution"]


@dataclass(frozen=True)
class Note:
    """One thing that was dropped, filled or changed, or that calls for caution.

    Attributes:
        kind: What happened. "missing" marks gaps that a reader left open; an analysis replaces it
            by what it did about them.
        message: A full sentence. It never holds a flight's id, so that reports can be handed on.
        variable: The variable concerned, or "" for none in particular.
        ids: The flights concerned.
    """

    kind: NoteKind
    message: str
    variable: str = ""
    ids: tuple[str, ...] = ()
