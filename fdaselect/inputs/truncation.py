"""A curve as it was known at a moment of the flight."""

import numpy as np

from ..core.aliases import Floats, Mask
from .curves import Curves


def values_known_by(curves: Curves, name: str, known: Mask) -> Floats:
    """A curve's values at the `known` times, the first of the flight, using no later recording.

    A value that was interpolated towards a later sample is replaced by the last one that was not.
    """
    values = curves.variables[name].values[:, known]
    if name not in curves.lookahead:
        return values
    onward = slice(None, None, -1 if curves.axis_falls else 1)
    values, lookahead = values[:, onward], curves.lookahead[name][:, known][:, onward]
    places = np.arange(values.shape[1])
    sources = np.maximum.accumulate(np.where(places + lookahead < len(places), places, -1), axis=1)
    held = np.take_along_axis(values, sources.clip(0), axis=1)
    return np.where(sources < 0, np.nan, held)[:, onward]
