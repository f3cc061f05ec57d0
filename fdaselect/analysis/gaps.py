"""What the answer must say of the variables that were not analysed at all."""

from ..inputs.curves import Curves


def left_out(curves: Curves) -> list[str]:
    """The variables that a reader or the analysis dropped, as the notes name them."""
    dropped = (note for note in curves.notes if note.kind == "dropped" and not note.ids)
    names = dict.fromkeys(name for note in dropped for name in note.variables)
    return [name for name in names if name not in curves.names]
