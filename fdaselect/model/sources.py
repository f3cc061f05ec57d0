"""How one curve or scalar of new samples becomes the model's columns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core.aliases import Columns, Doubles, Floats, Rows
from ..features.cleaning import fill_gaps
from ..inputs.angles import Branch
from ..inputs.curves import Curves
from ..inputs.scalars import ScalarEncoding

MAX_DEPARTURE = 6.0
"""Standard deviations at which a column is clipped, so that no one value makes a prediction.

A normal value lies further out twice in a billion.
"""

_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class CurveSource:
    """What the model keeps of one curve variable, to compute its candidate columns.

    Attributes
    ----------
    times : array of shape (times,)
    unit : str
    branch : Branch or None
        For an angle, how it was unwrapped.
    bands : array of shape (5, times)
        The training samples' quantiles `BAND_SHARES`. The middle one is the median curve.
    project : callable
        From complete curves (samples, times) to the candidate columns.
    """

    times: Doubles
    unit: str
    branch: Branch | None
    bands: Doubles
    project: Callable[[Floats], Doubles]

    def columns(self, curves: Curves, name: str, rows: Rows | slice = _ALL) -> Doubles:
        """The candidate columns of the curve `name` in these rows."""
        return self.project(self.filled(curves.values_of(name)[rows]))

    def filled(self, values: Floats) -> Floats:
        """The curves with their gaps filled from the median curve."""
        return fill_gaps(values, self.bands[2])


@dataclass(frozen=True, eq=False)
class ScalarSource:
    """What the model keeps of a scalar: its encoding and, for a number, a spline's knots."""

    encoding: ScalarEncoding
    knots: Doubles

    def columns(self, curves: Curves, name: str, rows: Rows | slice = _ALL) -> Doubles:
        """The encoded scalar `name` in these rows, followed by its distance from each knot."""
        own = self.encoding.encode(curves.scalars[name].iloc[rows])
        return np.hstack([own, np.abs(own[:, :1] - self.knots)])


@dataclass(frozen=True, eq=False)
class ModelInput:
    """One curve or scalar of a model, with the standardisation of the columns that it gives.

    Attributes
    ----------
    name, group : str
        Its own name, and that under which it is selected.
    source : CurveSource or ScalarSource
    used : array of shape (columns,)
        The positions of the model's columns among the source's candidates.
    centre, scale : arrays of shape (columns,)
        Their means and standard deviations in the training samples.
    """

    name: str
    group: str
    source: CurveSource | ScalarSource
    used: Columns
    centre: Doubles
    scale: Doubles

    def columns(self, curves: Curves, rows: Rows | slice = _ALL) -> Floats:
        """The model's columns (rows, columns) of this input."""
        return self.standardised(self.source.columns(curves, self.name, rows))

    def standardised(self, candidates: Doubles) -> Floats:
        """Pick, standardise and clip the used columns, in the trees' single precision."""
        columns = candidates.take(self.used, axis=1)
        columns -= self.centre
        scaled = np.divide(columns, self.scale, out=columns).astype(np.float32)
        return np.clip(scaled, -MAX_DEPARTURE, MAX_DEPARTURE, out=scaled)
