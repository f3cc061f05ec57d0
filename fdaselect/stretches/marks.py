"""A stretch that the outcome itself raises or lowers, as a fault does a sensor.

Any part of a strong mark predicts as well as the whole, and its edges best of all. So it is placed
by the likelihood of the curve given the outcome: a matched filter against autoregressive noise
(Kay, 1998, Detection Theory, chapter 4).
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular
from scipy.ndimage import gaussian_filter1d

from ..core.aliases import Doubles, Floats
from ..core.linear import NEGLIGIBLE_VARIANCE
from .cells import as_cells
from .locator import Target

_MISFIT = 0.03  # of its height: no real mark is a box more exactly than this
_FOOT = 0.05  # of a peak's height: where it starts and ends
_MAX_LAGS = 16  # whiten a curve that is smooth over as many cells


class Mark(NamedTuple):
    """The samples [start, stop), and the matched filter's output for each row."""

    start: int
    stop: int
    filtered: Doubles
    is_sharp: bool


def find_mark(series: Floats, target: Target, near: tuple[int, int]) -> Mark:
    """The likeliest box in `series` (rows, times) that meets `near`, with sharp or soft edges."""
    cells, edges = as_cells(series)
    adjusted, n_cells = target.residualised(cells), cells.shape[1]
    direction = target.residual / (np.linalg.norm(target.residual) or 1)
    profile = direction @ adjusted
    noise = _autocovariance(adjusted - np.outer(direction, profile)) / target.n_free
    whitener = _whitener(noise + np.square(_MISFIT * profile).max() * np.eye(len(noise)), n_cells)
    starts, stops = np.triu_indices(n_cells + 1, 1)
    meets = (edges[starts] <= near[1]) & (edges[stops] >= near[0])
    starts, stops, found = starts[meets], stops[meets], []
    # A box is the difference of two steps.
    banded = sparse.csr_array(whitener)
    for blur in (0, *3 ** np.arange(np.log(n_cells) / np.log(3) - 2)):
        plain = _blurred_steps(n_cells, blur)
        steps = banded @ plain
        gram, sums = steps.T @ steps, whitener @ profile @ steps
        norms = gram.diagonal()[starts] + gram.diagonal()[stops] - 2 * gram[starts, stops]
        gains = np.square(sums[stops] - sums[starts]) / (norms + np.finfo(float).tiny)
        # The width of a box shows only if it is wider than its blur.
        best = (gains * (stops - starts > 2 * blur)).argmax()
        found.append((gains[best], blur, best, plain[:, stops[best]] - plain[:, starts[best]]))
    _, blur, best, template = max(found, key=lambda each: each[0])
    exact = _whitener(noise, n_cells)
    filtered = cells @ (exact @ template @ exact)
    return Mark(int(edges[starts[best]]), int(edges[stops[best]]), filtered, blur <= 1)


@lru_cache(maxsize=8)
def _blurred_steps(n_cells: int, blur: float) -> Doubles:
    """(cells, cells + 1): column k is 1 before cell k and 0 from it on, smoothed by a Gaussian."""
    sharp = np.triu(np.ones((n_cells, n_cells + 1)), 1)
    return np.asarray(gaussian_filter1d(sharp, blur, axis=0)) if blur else sharp


def find_peak(values: Floats, near: tuple[int, int]) -> tuple[int, int] | None:
    """The samples [start, stop) of a peak that meets `near`, if the rows (rows, times) share one.

    It must stand out of the mean curve by more than the rows spread around that.
    """
    mean = values.mean(axis=0, dtype=float)
    spread, width = np.sqrt(values.var(axis=0, dtype=float).mean()), near[1] - near[0]
    first = max(near[0] - width, 0)
    top = first + int(mean[first : near[1] + width].argmax())
    sides = [mean[top::-1], mean[top:]]
    # Each side ends before the curve rises above the top again.
    sides = [side[: np.r_[side > side[0], True].argmax()] for side in sides]
    base = max(side.min() for side in sides)
    if mean[top] - base <= 2 * spread:
        return None
    before, after = (int((side <= base + _FOOT * (mean[top] - base)).argmax()) for side in sides)
    start, stop = top - before, top + after + 1
    return (start, stop) if start < near[1] and near[0] < stop else None


def _autocovariance(background: Doubles) -> Doubles:
    """Sums of products over the rows, between any few neighbouring cells, at all times alike."""
    n_cells = background.shape[1]
    size, gram = min(_MAX_LAGS, n_cells // 4) + 1, background.T @ background
    blocks = [gram[t : t + size, t : t + size] for t in range(n_cells - size + 1)]
    return np.asarray(np.mean(blocks, axis=0))


def _whitener(covariance: Doubles, n_cells: int) -> Doubles:
    """(cells, cells): gives the innovations of the autoregression with this covariance."""
    size = len(covariance)
    covariance = covariance / (np.trace(covariance) or 1) + NEGLIGIBLE_VARIANCE * np.eye(size)
    filters = solve_triangular(np.linalg.cholesky(covariance), np.eye(size), lower=True)
    whitener = np.zeros((n_cells, n_cells))
    whitener[:size, :size] = filters
    for t in range(size, n_cells):
        whitener[t, t - size + 1 : t + 1] = filters[-1]
    return whitener
