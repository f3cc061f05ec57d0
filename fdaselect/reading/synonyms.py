"""Join a parameter that firmware versions name differently."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..core.errors import InputError, option
from ..core.units import unit_key
from .base.names import find
from .base.recordings import Recordings


def join_aliases(recordings: Recordings, aliases: Mapping[str, Sequence[str]]) -> None:
    """Merge each parameter's aliases into it, in place.

    Where a file has several of the names, the first that has a value in a row counts.
    """
    for name, others in aliases.items():
        found = (find(each, recordings.parameters) for each in (name, *others))
        present = list(dict.fromkeys(filter(None, found)))
        for other in present[1:]:
            _fill(recordings, present[0], other)
        if present:
            recordings.rename(present[0], name)
        if present and present != [find(name, present)]:
            message = f"Parameters were joined under one name, as {option('aliases')} says"
            recordings.notes.add("changed", message, name)


def _fill(recordings: Recordings, name: str, other: str) -> None:
    """Fill the blanks of the parameter `name` from `other`, and remove that."""
    block, source = recordings.parameters[name], recordings.parameters[other]
    units = {unit_key(unit) for each in (name, other) if (unit := recordings.units.get(each))}
    values, spare = block.columns[name], source.columns.pop(other)
    if pd.isna(spare).all():
        return
    if source is not block or len(units) > 1:
        raise InputError(
            f"It has both {name!r} and {other!r}, in different units or on different clocks, so "
            f"they cannot be {option('aliases')}."
        )
    if isinstance(values, np.ndarray) and isinstance(spare, np.ndarray):
        block.columns[name] = np.where(np.isnan(values), spare, values)
    else:
        cells = pd.Series(np.where(pd.isna(values), np.asarray(spare, object), values))
        block.columns[name] = pd.Categorical(cells.map(str, na_action="ignore").astype(object))
