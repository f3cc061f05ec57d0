"""Leaving out what cannot be used, and filling what is missing."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..curves import Curves
from ..errors import InputError
from ..notes import Note
from ..usable import unusable_reason

Floats = NDArray[np.floating[Any]]


def refuse_infinities(curves: Curves) -> None:
    for name in curves.names:
        values = curves.values_of(name)
        if values.dtype.kind == "f" and np.isinf(values).any():
            sample = curves.ids[np.argwhere(np.isinf(values))[0, 0]]
            raise InputError(
                f"{name!r} holds infinite values, first in sample {sample}. "
                "Correct them, or mark them as missing (NaN)."
            )


def drop_unusable(curves: Curves) -> Curves:
    """The curves without constant, empty and mostly missing variables, with a note for each."""
    refuse_infinities(curves)
    reasons = {name: unusable_reason(curves.values_of(name)) for name in curves.names}
    notes = [
        Note("dropped", f"{name} was left out because {reason}.", name)
        for name, reason in reasons.items()
        if reason
    ]
    if len(notes) == len(reasons):
        raise InputError(
            f"No variable is left to work on in {len(curves)} sample(s). {notes[0].message}"
        )
    usable = {name: curves.part(name) for name, reason in reasons.items() if not reason}
    return curves.with_data(usable, notes=notes)


def median_curve(values: Floats) -> Floats:
    """The median at each time, bridged over times that no sample has."""
    median = pd.DataFrame(values[:: 1 + len(values) // 2000]).median().astype(float)
    return median.interpolate(limit_direction="both").fillna(0.0).to_numpy()


def fill_gaps(values: Floats, stand_ins: Floats) -> Floats:
    """Fill each row from its row of `stand_ins`, shifted to meet the row at both ends of a gap."""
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
    """Fill what is missing from samples drawn at random.

    A fixed filler would let a forest see which samples lack a channel, and so give importance to
    a sensor that only some aircraft have.
    """
    data, notes = {}, []
    for name in sorted(curves.names):
        values, data[name] = curves.values_of(name), curves.part(name)
        n_missing = pd.isna(values).reshape(len(curves), -1).sum(axis=1)
        if not n_missing.any():
            continue
        fullest = np.flatnonzero(n_missing <= np.quantile(n_missing, 0.25))
        donors = np.where(n_missing > 0, rng.choice(fullest, len(curves)), np.arange(len(curves)))
        if name in curves.variables:
            stand_ins = fill_gaps(values, median_curve(values))[donors]
            data[name] = replace(curves.variables[name], values=fill_gaps(values, stand_ins))
        else:
            data[name] = curves.scalars[name].iloc[donors]
        message = (
            f"{name} is wholly or partly missing in {np.count_nonzero(n_missing)} of {len(curves)} "
            f"samples ({n_missing.sum() / values.size:.1%} of its values). These were filled from "
            "other samples drawn at random, so that their absence says nothing about the outcome."
        )
        notes.append(Note("filled", message, name, tuple(curves.ids[n_missing > 0])))
    return curves.with_data({name: data[name] for name in curves.names}, notes=notes)
