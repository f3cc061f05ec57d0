"""Elastic registration to a template (Srivastava, Wu, Kurtek, Klassen and Marron, 2011).

scikit-fda finds the warps and the template.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..core.aliases import Doubles, Floats
from ..core.errors import InputError
from ..inputs.curves import Curve
from .cleaning import fill_gaps, median_curve

# The warps follow the curves' slopes, which noise hides unless it is smoothed over a few points.
_SMOOTHING = 2.0  # the standard deviation of a Gaussian kernel, in points
# Each round aligns every curve again. A template only has to show the common shape.
_TEMPLATE_SAMPLES, _TEMPLATE_ROUNDS = 50, 3


@dataclass(frozen=True, eq=False)
class Warper:
    """Aligns the curves of one variable to its template, which has an even grid of its own.

    Attributes
    ----------
    times : array of shape (times,)
        The variable's grid.
    filler : array of shape (times,)
        The median curve, which stands in for gaps while a warp is found.
    template : array of shape (points,)
        The common shape, with mean 0 and standard deviation 1.
    penalty : float
    """

    times: Doubles
    filler: Floats
    template: Doubles
    penalty: float

    @classmethod
    def learn(cls, curve: Curve, n_points: int, penalty: float) -> Warper:
        """Estimate the template on `n_points`, as the Karcher mean of some curves' shapes."""
        try:
            from skfda import FDataGrid
        except ImportError as error:
            raise InputError("Registration needs scikit-fda, which is not installed.") from error
        from skfda.exploratory.stats import fisher_rao_karcher_mean

        filler = median_curve(curve.values)
        shapes = _smooth_shapes(fill_gaps(curve.values, filler), curve.times, n_points)
        shapes = shapes[shapes.any(axis=1) & ~np.isnan(curve.values).all(axis=1)]
        # Sorted first, so that the order of the samples decides nothing.
        shapes = np.unique(shapes, axis=0)
        shapes = np.random.default_rng(0).permutation(shapes)[:_TEMPLATE_SAMPLES]
        if len(shapes) > 1:
            mean = fisher_rao_karcher_mean(
                FDataGrid(shapes), penalty=penalty, max_iter=_TEMPLATE_ROUNDS
            )
            shapes = _standardised(mean.data_matrix[..., 0])
        return cls(curve.times, filler, shapes[0] if len(shapes) else np.zeros(n_points), penalty)

    @property
    def points(self) -> Doubles:
        """The times of the template."""
        return np.linspace(self.times[0], self.times[-1], len(self.template))

    def warps(self, values: Floats) -> Doubles:
        """The warps (samples, times): when each curve does what the template does at each time."""
        from skfda import FDataGrid
        from skfda.preprocessing.registration import FisherRaoElasticRegistration

        shapes = _smooth_shapes(fill_gaps(values, self.filler), self.times, len(self.template))
        warps = np.tile(self.times, (len(values), 1))
        # A flat curve has no timing.
        if (moving := shapes.any(axis=1) & self.template.any()).any():
            elastic = FisherRaoElasticRegistration(
                template=FDataGrid([self.template]), penalty=self.penalty
            )
            elastic.fit_transform(FDataGrid(shapes[moving]))
            shares = _resampled(elastic.warping_.data_matrix[..., 0], self.points, self.times)
            warps[moving] = np.interp(shares, [0, 1], self.times[[0, -1]])
        return np.where(np.isnan(values).all(axis=1, keepdims=True), np.nan, warps)

    def aligned(self, values: Floats, warps: Doubles) -> Floats:
        """The curves as they were recorded, gaps included, read at their warped times."""
        rows = [np.interp(at, self.times, row) for at, row in zip(warps, values, strict=True)]
        return np.array(rows, values.dtype).reshape(values.shape)


def _smooth_shapes(values: Floats, times: Doubles, n_points: int) -> Doubles:
    """Smooth and standardise each curve on `n_points` even points.

    A curve's level and size must not move its warp.
    """
    per_point = -(-(len(times) - 1) // (n_points - 1))
    fine = np.linspace(times[0], times[-1], per_point * (n_points - 1) + 1)
    even = _resampled(values - values[:, :1], times, fine)
    smooth = gaussian_filter1d(even, _SMOOTHING * per_point, axis=1, mode="nearest")
    return _standardised(smooth[:, ::per_point])


def _standardised(values: Doubles) -> Doubles:
    spread = values.std(axis=1, keepdims=True)
    return np.asarray((values - values.mean(axis=1, keepdims=True)) / np.where(spread, spread, 1))


def _resampled(values: Floats, times: Doubles, at: Doubles) -> Doubles:
    return np.array([np.interp(at, times, row) for row in values]).reshape(len(values), len(at))
