"""Locating a pulse: a stretch of a curve that the outcome itself raises, as a fault does a sensor.

Any part of a strong pulse predicts the outcome as well as the whole, so regression cannot find its
edges. They come from the likelihood of the curve given the outcome: a matched filter in
autoregressive noise (Kay, 1998, Detection Theory, chapter 4).
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular
from scipy.ndimage import gaussian_filter1d

from ..core.aliases import Doubles, Floats
from ..core.linear import NEGLIGIBLE_VARIANCE
from .bins import bin_means
from .locator import WorkingResponse

_MISFIT = 0.03  # a real pulse is taken to depart from a box by this share of its height
# The order of the autoregression; it whitens a curve that is smooth over as many bins.
_MAX_LAGS = 16


class Pulse(NamedTuple):
    """The samples [start, stop), the matched filter's output by row, and if its edges are sharp."""

    start: int
    stop: int
    filtered: Doubles
    is_sharp: bool


def find_pulse(series: Floats, target: WorkingResponse, near: tuple[int, int]) -> Pulse:
    """Fit the likeliest box, sharp or blurred, to the change of `series` with the outcome.

    `series` has the shape (rows, times). The box must overlap the stretch `near`.
    """
    bins, edges = bin_means(series)
    adjusted, n_bins = target.residualised(bins), bins.shape[1]
    direction = target.residual / (np.linalg.norm(target.residual) or 1)
    profile = direction @ adjusted
    noise = _autocovariance(adjusted - np.outer(direction, profile)) / target.dof
    whitener = _whitener(noise + np.square(_MISFIT * profile).max() * np.eye(len(noise)), n_bins)
    starts, stops = np.triu_indices(n_bins + 1, 1)
    meets = (edges[starts] <= near[1]) & (edges[stops] >= near[0])
    starts, stops, found = starts[meets], stops[meets], []
    # A box is the difference of two steps.
    banded = sparse.csr_array(whitener)
    for blur in (0, *3 ** np.arange(np.log(n_bins) / np.log(3) - 2)):
        plain = _blurred_steps(n_bins, blur)
        steps = banded @ plain
        gram, sums = steps.T @ steps, whitener @ profile @ steps
        norms = gram.diagonal()[starts] + gram.diagonal()[stops] - 2 * gram[starts, stops]
        gains = np.square(sums[stops] - sums[starts]) / (norms + np.finfo(float).tiny)
        # The width of a box shows only if it is wider than its blur.
        best = (gains * (stops - starts > 2 * blur)).argmax()
        found.append((gains[best], blur, best, plain[:, stops[best]] - plain[:, starts[best]]))
    _, blur, best, template = max(found, key=lambda each: each[0])
    exact = _whitener(noise, n_bins)
    filtered = bins @ (exact @ template @ exact)
    return Pulse(int(edges[starts[best]]), int(edges[stops[best]]), filtered, blur <= 1)


@lru_cache(maxsize=8)
def _blurred_steps(n_bins: int, blur: float) -> Doubles:
    """(bins, bins + 1): column k is 1 before bin k and 0 from it on, smoothed by a Gaussian."""
    sharp = np.triu(np.ones((n_bins, n_bins + 1)), 1)
    return np.asarray(gaussian_filter1d(sharp, blur, axis=0)) if blur else sharp


def _autocovariance(background: Doubles) -> Doubles:
    """The scatter matrix of a few consecutive bins, averaged along the curve."""
    n_bins = background.shape[1]
    size, gram = min(_MAX_LAGS, n_bins // 4) + 1, background.T @ background
    blocks = [gram[t : t + size, t : t + size] for t in range(n_bins - size + 1)]
    return np.asarray(np.mean(blocks, axis=0))


def _whitener(covariance: Doubles, n_bins: int) -> Doubles:
    """The matrix (bins, bins) that turns an autoregression of this covariance into white noise."""
    size = len(covariance)
    covariance = covariance / (np.trace(covariance) or 1) + NEGLIGIBLE_VARIANCE * np.eye(size)
    filters = solve_triangular(np.linalg.cholesky(covariance), np.eye(size), lower=True)
    whitener = np.zeros((n_bins, n_bins))
    whitener[:size, :size] = filters
    for t in range(size, n_bins):
        whitener[t, t - size + 1 : t + 1] = filters[-1]
    return whitener
