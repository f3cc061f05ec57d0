"""The usual course of one variable, and samples' departures from it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..core.aliases import Doubles, Floats
from .summaries import Cells, Singles, Stretches, stretches_of

BAND_SHARES = (0.05, 0.25, 0.5, 0.75, 0.95)
_N_AVERAGED = 5  # order statistics in a quantile: one alone is a flight, if curves do not cross
_RARE_SHARE = 0.02  # of the samples at either end, whose values do not show the resolution
_ROUND_OFF = 1e-5  # of the size, in sums in single precision


@dataclass(frozen=True, eq=False)
class Profile:
    """A curve in the reference, or a number as a curve of one value.

    Attributes
    ----------
    times : array of shape (times,)
        NaN for a number.
    bands : array of shape (5, times)
        The quantiles `BAND_SHARES`.
    size : float
        The usual width of the bands. Departures are multiples of it, so units change nothing.
    resolution : float
        The smallest difference between two samples, as such a multiple.
    """

    times: Doubles
    bands: Floats
    size: float
    resolution: float

    @classmethod
    def fit(cls, values: Floats, times: Doubles) -> Profile:
        ordered = np.array(values.T, order="C")
        ordered.sort()
        bands, rare = _bands(ordered), int(np.ceil(_RARE_SHARE * len(values)))
        gaps = np.diff(ordered[:, rare:-rare])
        smallest = float(np.min(gaps, where=gaps > 0, initial=np.inf))
        resolution = smallest if np.isfinite(smallest) else 0.0
        size = max(float(np.mean(bands[-1] - bands[0])), resolution)
        size = size or float(np.abs(bands).max()) or 1.0
        return cls(times, bands.astype(values.dtype), size, max(resolution / size, _ROUND_OFF))

    @property
    def stretches(self) -> Stretches:
        return stretches_of(len(self.times))

    @cached_property
    def cell_times(self) -> Doubles:
        edges = self.stretches.cell_edges
        return np.asarray(self.times[edges[:-1]] + self.times[edges[1:] - 1]) / 2

    def cells(self, values: Floats) -> Cells:
        """Of the departures from the median."""
        return self.stretches.known_sums(self.scaled(values - self.bands[2]))

    def scaled(self, differences: NDArray[np.floating]) -> Singles:
        """Overwrites them. Wild values are cut off, so that their squares stay finite."""
        differences /= self.size
        return np.clip(differences, -1e9, 1e9, out=differences).astype(np.float32, copy=False)


def _bands(ordered: Floats) -> Doubles:
    """From sorted values (times, samples). Times that few samples have are interpolated."""
    counts = ordered.shape[1] - np.isnan(ordered).sum(axis=1)
    known = np.flatnonzero(counts >= _N_AVERAGED)
    if not len(known):
        return np.zeros((len(BAND_SHARES), len(ordered)))
    firsts = np.rint(np.outer(BAND_SHARES, counts[known] - 1)).astype(int) - _N_AVERAGED // 2
    ranks = firsts.clip(0, counts[known] - _N_AVERAGED)[..., None] + np.arange(_N_AVERAGED)
    means = ordered[known[:, None], ranks].mean(axis=2, dtype=float)
    return np.array([np.interp(np.arange(len(ordered)), known, each) for each in means])
