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
from ..screening.profiles import BAND_SHARES as BAND_SHARES

MAX_DEPARTURE = 6.0
"""Standard deviations at which a column is cut off, so that no one value makes a prediction."""

_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class CurveSource:
    """A curve's grid, its quantiles `BAND_SHARES` at each time, and its map to columns."""

    times: Doubles
    unit: str
    branch: Branch | None
    bands: Doubles
    project: Callable[[Floats], Doubles]

    def columns(self, curves: Curves, name: str, rows: Rows | slice = _ALL) -> Doubles:
        return self.project(self.filled(curves.values_of(name)[rows]))

    def filled(self, values: Floats) -> Floats:
        return fill_gaps(values, self.bands[2])


@dataclass(frozen=True, eq=False)
class ScalarSource:
    """A scalar's own columns and, for a number, its distance from each knot: the bends."""

    encoding: ScalarEncoding
    knots: Doubles

    def columns(self, curves: Curves, name: str, rows: Rows | slice = _ALL) -> Doubles:
        own = self.encoding.encode(curves.scalars[name].iloc[rows])
        return np.hstack([own, np.abs(own[:, :1] - self.knots)])


@dataclass(frozen=True, eq=False)
class Input:
    """One curve or scalar of a model.

    Attributes
    ----------
    name, group : str
        Its own name, and that under which it is selected.
    used : array of shape (columns,)
        Which of the source's columns the model reads, less `centre` and over `scale`.
    """

    name: str
    group: str
    source: CurveSource | ScalarSource
    used: Columns
    centre: Doubles
    scale: Doubles

    def columns(self, curves: Curves, rows: Rows | slice = _ALL) -> Floats:
        return self.standardised(self.source.columns(curves, self.name, rows))

    def standardised(self, candidates: Doubles) -> Floats:
        """In single precision, in which the trees' thresholds were found."""
        columns = candidates.take(self.used, axis=1)
        columns -= self.centre
        scaled = np.divide(columns, self.scale, out=columns).astype(np.float32)
        return np.clip(scaled, -MAX_DEPARTURE, MAX_DEPARTURE, out=scaled)
