"""The usual course of one variable, and samples' departures from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core.aliases import Doubles, Floats
from .summaries import Cells, Singles, Stretches, repeated, second_differences, stretches_of

BAND_SHARES = (0.05, 0.25, 0.5, 0.75, 0.95)
_N_AVERAGED = 5  # order statistics in a quantile: one alone is a flight, if curves do not cross
_RARE_SHARE = 0.02  # of the samples at either end, whose values do not show the resolution
_ROUND_OFF = 1e-5  # of the size, in sums in single precision
_MAX_DEPARTURE = 1e8  # sizes: squares of wilder values would overflow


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
    repeat_rate : float
        How often a value equals the one before, in the median sample.
    turn : float or None
        The full turn of an angle.
    """

    times: Doubles
    bands: Floats
    size: float
    resolution: float
    repeat_rate: float
    turn: float | None

    @classmethod
    def fit(cls, values: Floats, times: Doubles, turn: float | None) -> Profile:
        ordered, n_rare = _by_time(values), int(np.ceil(_RARE_SHARE * len(values)))
        bands, gaps = _bands(ordered), np.diff(ordered[:, n_rare:-n_rare])
        gaps = gaps[gaps > 0]
        resolution = float(gaps.min()) if len(gaps) else 0.0
        size = max(float(np.mean(bands[-1] - bands[0])), resolution)
        size = size or float(np.abs(bands).max()) or 1.0
        n_repeats = np.count_nonzero(repeated(values), axis=1)[~np.isnan(values).all(axis=1)]
        rate = float(np.median(n_repeats)) / len(times) if len(n_repeats) else 0.0
        resolution = max(resolution / size, _ROUND_OFF)
        return cls(times, bands.astype(values.dtype), size, resolution, rate, turn)

    @property
    def stretches(self) -> Stretches:
        return stretches_of(len(self.times))

    @property
    def cell_times(self) -> Doubles:
        edges = self.stretches.cell_edges
        return np.asarray(self.times[edges[:-1]] + self.times[edges[1:] - 1]) / 2

    def cells(self, values: Floats) -> Cells:
        """Of the departures from the median."""
        return self.stretches.cells(self._in_sizes(values - self.bands[2]))

    def within_half_turn(self, departures: Singles) -> Singles:
        """An angle that has turned a full circle more than usual points the usual way."""
        if self.turn is None:
            return departures
        turn = np.float32(self.turn / self.size)
        return np.asarray(departures - turn * np.round(departures / turn))

    def second_differences(self, values: Floats) -> Singles:
        return self._in_sizes(second_differences(values))

    def _in_sizes(self, differences: Floats) -> Singles:
        differences /= self.size
        np.clip(differences, -_MAX_DEPARTURE, _MAX_DEPARTURE, out=differences)
        return differences.astype(np.float32, copy=False)


def quantile_bands(values: Floats) -> Doubles:
    """From (samples, times) to the quantiles `BAND_SHARES` at each time, which show no sample."""
    return _bands(_by_time(values))


def _by_time(values: Floats) -> Floats:
    """(times, samples), each time's values in order."""
    ordered = np.array(values.T, order="C")
    ordered.sort()
    return ordered


def _bands(ordered: Floats) -> Doubles:
    """Times that few samples have are interpolated."""
    counts = ordered.shape[1] - np.count_nonzero(np.isnan(ordered), axis=1)
    known = np.flatnonzero(counts >= _N_AVERAGED)
    if not len(known):
        return np.zeros((len(BAND_SHARES), len(ordered)))
    firsts = np.rint(np.outer(BAND_SHARES, counts[known] - 1)).astype(int) - _N_AVERAGED // 2
    ranks = firsts.clip(0, counts[known] - _N_AVERAGED)[..., None] + np.arange(_N_AVERAGED)
    means = ordered[known[:, None], ranks].mean(axis=2, dtype=float)
    return np.array([np.interp(np.arange(len(ordered)), known, each) for each in means])
