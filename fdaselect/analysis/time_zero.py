"""A caution for findings that may only mirror how the samples were aligned."""

from dataclasses import replace

from ..core.errors import listed
from ..core.notes import Note
from ..inputs.curves import Curves
from ..results import Result
from ..results.roles import found_variables


def with_alignment_caution(result: Result, curves: Curves) -> Result:
    """The result with a caution, if a variable that sets time zero is among those found."""
    found = set(found_variables(result))
    aligning = [name for name in result.reading_plan.get("aligned_on", ()) if name in curves.names]
    if not (names := [name for name in aligning if {name, curves.group_of(name)} & found]):
        return result
    message = (
        f"The samples are aligned on {listed(names)}, whose course therefore shows how fast time 0 "
        "was approached. A finding in it may be geometry, and no cause."
    )
    return replace(result, notes=(*result.notes, Note("caution", message, variables=tuple(names))))
