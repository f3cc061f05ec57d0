"""How one curve or scalar of new samples becomes the model's columns, and whether it is usual."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.aliases import Columns, Doubles, Floats, Rows
from ..features.bases import LinearMap
from ..features.cleaning import fill_gaps
from ..features.projection import row_chunks
from ..features.thresholding import WaveletMap
from ..inputs.angles import Branch
from ..inputs.curves import Curves
from ..inputs.scalars import ScalarEncoding

BAND_SHARES = (0.05, 0.25, 0.5, 0.75, 0.95)
MAX_DEPARTURE = 6.0
"""Standard deviations at which a column is cut off, so that no one value makes a prediction."""

_ALL = slice(None)
_MAX_MISSING = 0.5  # of a curve: beyond that, the prediction rests on the filler


@dataclass(frozen=True, eq=False)
class CurveSource:
    """A curve's grid, its quantiles `BAND_SHARES` at each time, and its map to columns."""

    times: Doubles
    unit: str
    branch: Branch | None
    bands: Doubles
    project: WaveletMap | LinearMap

    def columns(self, curves: Curves, name: str, rows: Rows | slice = _ALL) -> Doubles:
        return self.project(self.filled(curves.values_of(name)[rows]))

    def traits(self, curves: Curves, name: str) -> Doubles:
        """The mean, lowest and highest departure from the median curve, and the roughness."""
        given = curves.values_of(name)
        chunks = [given[rows] for rows in row_chunks(given)] or [given]
        return np.vstack([self._traits(chunk) for chunk in chunks])

    def _traits(self, given: Floats) -> Doubles:
        values, width = self.filled(given).astype(float), self.bands[-1] - self.bands[0]
        # The root of a size is about symmetric, so that a stuck sensor stands out as well.
        rough = np.sqrt(np.abs(np.diff(values)).sum(axis=1) / values.shape[1])
        away = np.subtract(values, self.bands[2], out=values)
        away /= (width + width.mean()) if width.any() else 1
        traits = np.column_stack([away.mean(axis=1), away.min(axis=1), away.max(axis=1), rough])
        return np.where(np.isnan(given).mean(axis=1, keepdims=True) > _MAX_MISSING, np.inf, traits)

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

    def traits(self, curves: Curves, name: str) -> Doubles:
        """A number itself, or 1 for a known category; infinite if missing or unseen."""
        total = self.encoding.encode(curves.scalars[name]).sum(axis=1)
        unknown = pd.isna(curves.values_of(name)) | (self.encoding.kind == "category") & (
            total == 0
        )
        return np.where(unknown, np.inf, total)[:, None]


@dataclass(frozen=True, eq=False)
class Input:
    """One curve or scalar of a model.

    Attributes
    ----------
    name, group : str
        Its own name, and that under which it is selected.
    used : array of shape (columns,)
        Which of the source's columns the model reads, less `centre` and over `scale`.
    usual : array of shape (2, traits)
        The limits within which the source's traits are like those of the training samples.
    """

    name: str
    group: str
    source: CurveSource | ScalarSource
    used: Columns
    centre: Doubles
    scale: Doubles
    usual: Doubles

    def columns(self, curves: Curves, rows: Rows | slice = _ALL) -> Floats:
        return self.standardised(self.source.columns(curves, self.name, rows))

    def standardised(self, candidates: Doubles) -> Floats:
        """In single precision, in which the trees' thresholds were found."""
        columns = candidates.take(self.used, axis=1)
        columns -= self.centre
        scaled = np.divide(columns, self.scale, out=columns).astype(np.float32)
        return np.clip(scaled, -MAX_DEPARTURE, MAX_DEPARTURE, out=scaled)

    def strangeness(self, curves: Curves) -> Doubles:
        """How far each sample is beyond the usual limits, in their widths; 0 within them."""
        traits, (low, high) = self.source.traits(curves, self.name), self.usual
        beyond = np.maximum(low - traits, traits - high) / np.where(high > low, high - low, 1)
        return np.asarray(np.maximum(beyond.max(axis=1), 0))
