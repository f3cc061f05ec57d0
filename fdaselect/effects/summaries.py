"""What a curve does on a stretch, as one number in the user's units."""

from collections.abc import Callable

import numpy as np

from ..core.aliases import Doubles
from ..inputs.curves import Curve


def _slope(values: Doubles, times: Doubles) -> Doubles:
    centred = times - times.mean()
    return np.asarray(values @ centred / (centred @ centred or 1))


def _oscillation(values: Doubles, times: Doubles) -> Doubles:
    """The mean size of a step from one sample to the next, apart from the stretch's own slope."""
    steps = np.diff(values, axis=1) if len(times) > 1 else np.zeros_like(values)
    return np.asarray(np.abs(steps - steps.mean(axis=1, keepdims=True)).mean(axis=1))


SUMMARIES: dict[str, Callable[[Doubles, Doubles], Doubles]] = {
    "level": lambda values, times: values.mean(axis=1),
    "slope": _slope,
    "oscillation": _oscillation,
    "peak": lambda values, times: values.max(axis=1),
    "trough": lambda values, times: values.min(axis=1),
    "range": lambda values, times: np.ptp(values, axis=1),
}


def summarise(curve: Curve, kind: str, first: int, last: int) -> Doubles:
    """(rows,), over the samples from `first` to `last`, both included."""
    inside = slice(first, last + 1)
    return SUMMARIES[kind](curve.values[:, inside].astype(float), curve.times[inside])
