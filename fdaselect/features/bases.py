"""One variable's functional principal components or B-spline coefficients."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline
from scipy.linalg import lstsq

from ..core.aliases import Doubles, Floats, Mask
from ..core.errors import unknown
from ..inputs.curves import Curve
from .projection import ExtendedProjection
from .sampling import steps_without_gaps

Basis = Literal["fpca", "bspline"]

_MAX_FITTED_CURVES = 2000  # give a correlation to 1 / sqrt(2000) = 0.02; also bounds memory
_SPLINE_DEGREE = 3  # cubic
_ROUND_OFF = 1e-9  # of the widest column: what is left in components beyond the curves' rank


@dataclass(frozen=True, eq=False)
class LinearMap:
    """The map from curves to columns `values @ matrix + offset`, in a form that can be saved."""

    matrix: Doubles
    offset: Doubles

    def __call__(self, values: Floats) -> Doubles:
        return np.asarray(values @ self.matrix + self.offset, float)


class BasisProjection:
    """A `Projection` on functional principal components or B-splines (Ramsay and Silverman, 2005).

    A curve with no more than `n_components` values is used as it is.
    """

    def __init__(self, curve: Curve, basis: Basis, n_components: int) -> None:
        """Fit the basis. A curve of at most `n_components` times keeps its own values instead."""
        if basis not in ("fpca", "bspline"):
            raise unknown("basis", basis, ["fpca", "bspline"])
        self._length = len(curve.times)
        size = min(n_components, len(curve.times))
        self._project: Callable[[Doubles], Doubles] = np.copy
        if size < len(curve.times) and basis == "fpca":
            sample = curve.values[:: 1 + len(curve.values) // _MAX_FITTED_CURVES]
            size = min(size, len(sample))
            self._project = _PrincipalComponents(sample, curve.times, size)
        elif size < len(curve.times):
            self._project = partial(_spline_coefficients, times=curve.times, size=size)
        self.table = pd.DataFrame({"name": [f"{basis}{k}" for k in range(size)]}).assign(
            kind=basis, level="", start=curve.times[0], end=curve.times[-1]
        )

    def project(self, values: Floats) -> Doubles:
        """The coefficients (samples, components) of complete curves."""
        return self._project(np.asarray(values, float))

    def extend(self, values: Floats, max_extra: int) -> ExtendedProjection:
        """The same columns as a `LinearMap`, found from the response to unit impulses."""
        n, offset = self._length, self.project(np.zeros((1, self._length)))
        firsts = range(0, n, _MAX_FITTED_CURVES)
        impulses = (np.eye(min(_MAX_FITTED_CURVES, n - first), n, first) for first in firsts)
        project = LinearMap(
            np.vstack([self.project(each) for each in impulses]) - offset, offset[0]
        )
        return ExtendedProjection(project, self.table["kind"].tolist(), np.empty((len(values), 0)))

    def learn(self, values: Floats, subsets: Mask) -> tuple[Doubles, Mask]:
        """The coefficients, and for each subset the same mask of those that vary."""
        columns = self.project(values)
        spread = np.ptp(columns, axis=0)
        return columns, np.tile(spread > _ROUND_OFF * spread.max(), (len(subsets), 1))


class _PrincipalComponents:
    """Functional PCA, in which each time is weighted by the trapezoidal rule.

    scikit-fda's FPCA takes no seed, and its Simpson weights go negative on an uneven grid.
    """

    def __init__(self, values: Floats, times: Doubles, size: int) -> None:
        halves = steps_without_gaps(times) / 2
        self._scale = np.sqrt(np.append(halves, 0) + np.append(0, halves))
        # The seed only starts an approximation to components that the data fixes.
        from sklearn.decomposition import PCA  # It brings the linear models: 0.1 s of every start.

        self._pca = PCA(size, random_state=0).set_output(transform="default")
        self._pca.fit(values * self._scale)

    def __call__(self, values: Doubles) -> Doubles:
        return np.asarray(self._pca.transform(values * self._scale))


def _spline_coefficients(values: Doubles, times: Doubles, size: int) -> Doubles:
    """Each curve's least-squares coefficients on `size` B-splines with evenly spaced knots."""
    # Gaps are closed up, since a spline that lay mostly in one would be fitted to next to nothing.
    positions = np.append(0, np.cumsum(steps_without_gaps(times)))
    degree = min(size - 1, _SPLINE_DEGREE)
    knots = np.pad(np.linspace(0, positions[-1], size - degree + 1), degree, mode="edge")
    splines = BSpline.design_matrix(positions, knots, degree).toarray()
    return np.asarray(lstsq(splines, values.T)[0].T)
