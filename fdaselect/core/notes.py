"""A record of something done to the data, or seen in it, that the user should know."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

NoteKind = Literal["caution", "dropped", "filled", "missing", "changed"]
"""From the gravest to the mildest."""


@dataclass(frozen=True)
class Note:
    """One thing that was dropped, filled or changed, or that calls for caution.

    Attributes
    ----------
    kind : {"caution", "dropped", "filled", "missing", "changed"}
        What happened. "missing" marks gaps that a reader left open; an analysis replaces it by
        what it did about them.
    message : str
        A full sentence. It never holds a flight's id, so that reports can be handed on.
    variable : str
        The variable concerned, or "" if there are several or none.
    ids : tuple of str
        The flights concerned.
    variables : tuple of str
        All the variables concerned.

    Examples
    --------
    >>> Note("caution", "The probe was replaced.", "airspeed").variables
    ('airspeed',)
    """

    kind: NoteKind
    message: str
    variable: str = ""
    ids: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        variables = tuple(self.variables or filter(None, [self.variable]))
        object.__setattr__(self, "variables", variables)
        if len(variables) == 1:
            object.__setattr__(self, "variable", variables[0])


def gravest_first(notes: Iterable[Note]) -> list[Note]:
    """Sort notes by kind, cautions first. Those of one kind keep their order."""
    return sorted(notes, key=lambda note: get_args(NoteKind).index(note.kind))
