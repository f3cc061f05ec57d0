"""Leaving out what cannot be used, and filling what is missing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..core.aliases import Floats
from ..core.errors import InputError
from ..core.notes import Note, NoteKind
from ..inputs.curves import Curves
from ..inputs.usable import Flaw, flaw_of, is_flag, unusable_reason

_MAX_MEDIAN_ROWS = 2000  # give a normal median to 0.03 standard deviations
_DONOR_SHARE = 0.25  # the fullest quarter has few gaps of its own, and still varies


def refuse_infinities(curves: Curves) -> None:
    """Raise an `InputError` that names the first variable and sample with an infinite value."""
    for name in curves.names:
        values = curves.values_of(name)
        if values.dtype.kind == "f" and np.isinf(values).any():
            sample = curves.ids[np.argwhere(np.isinf(values))[0, 0]]
            raise InputError(
                f"{name!r} holds infinite values, first in sample {sample}. "
                "Correct them, or mark them as missing (NaN)."
            )


def drop_unusable(curves: Curves) -> Curves:
    """The curves without constant, empty and mostly missing variables, with a note per reason.

    A scalar that is 1 or blank becomes yes or no.
    """
    refuse_infinities(curves)
    flaws = {name: flaw_of(curves.values_of(name)) for name in curves.names}
    notes = []
    for flaw in Flaw:
        if names := [name for name, found in flaws.items() if found is flaw]:
            reason = flaw.value[1] if names[1:] else unusable_reason(curves.values_of(names[0]))
            verb = "were" if names[1:] else "was"
            message = f"{', '.join(names)} {verb} left out because {reason}."
            notes.append(_note("dropped", message, names))
    if all(flaws.values()):
        raise InputError(
            f"No variable is left to work on in {len(curves)} sample(s). {notes[0].message}"
        )
    usable = {name: curves.part(name) for name, flaw in flaws.items() if flaw is None}
    if flags := [name for name in usable if is_flag(curves.values_of(name))]:
        usable |= {name: usable[name].notna() for name in flags}
        message = f"In {', '.join(flags)} every value is 1 or blank. Blank was read as 0."
        notes.append(_note("changed", message, flags))
    return curves.with_data(usable, notes=notes)


def _note(kind: NoteKind, message: str, names: Sequence[str]) -> Note:
    return Note(kind, message, variables=tuple(names))


def median_curve(values: Floats) -> Floats:
    """The median at each time, ignoring gaps. Times that no sample has are interpolated."""
    ordered = np.array(values[:: 1 + len(values) // _MAX_MEDIAN_ROWS].T, order="C")
    ordered.sort(axis=1)
    counts = (~np.isnan(ordered)).sum(axis=1)
    if not len(known := np.flatnonzero(counts)):
        return np.zeros(len(counts))
    below, above = (ordered[known, (counts[known] - k) // 2].astype(float) for k in (1, 0))
    return np.asarray(np.interp(np.arange(len(counts)), known, (below + above) / 2))


def fill_gaps(values: Floats, stand_ins: Floats) -> Floats:
    """Fill each row's gaps from `stand_ins`, shifted to meet the row at both ends of a gap.

    `stand_ins` is one curve for all rows, or one for each. Without gaps, `values` itself is
    returned.
    """
    missing = np.isnan(values)
    if not missing.any():
        return values
    stand_ins = np.broadcast_to(stand_ins, values.shape)
    filled = np.where(missing, stand_ins, values).astype(values.dtype)
    for row in np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1)):
        gaps, known = np.flatnonzero(missing[row]), np.flatnonzero(~missing[row])
        filled[row, gaps] += np.interp(gaps, known, values[row, known] - stand_ins[row, known])
    return filled


def fill_from_other_samples(curves: Curves, rng: np.random.Generator) -> Curves:
    """Fill what is missing from samples drawn at random: a hot deck (Andridge and Little, 2010).

    A fixed filler would let a forest see which samples lack a channel, and so give importance to
    a sensor that only some aircraft have.
    """
    data = {name: curves.part(name) for name in curves.names}
    for name in sorted(curves.names):
        values = curves.values_of(name)
        missing = pd.isna(values).reshape(len(curves), -1)
        if not missing.any():
            continue
        absent, donors = missing.all(axis=1), np.arange(len(curves))
        donors[absent] = np.resize(rng.permutation(donors[~absent]), absent.sum())
        if name in curves.scalars:
            data[name] = data[name].iloc[donors]
            continue
        counts = missing.sum(axis=1)
        fullest = np.flatnonzero(counts <= np.quantile(counts[~absent], _DONOR_SHARE))
        stand_ins = fill_gaps(values[fullest], median_curve(values))
        filled = fill_gaps(values, rng.choice(stand_ins, len(curves)))
        data[name] = replace(data[name], values=filled[donors])
    return curves.with_data(data)
