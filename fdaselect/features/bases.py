"""One variable's functional principal components or B-spline coefficients, from scikit-fda."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..curves import Curve
from ..errors import InputError, unknown
from .projection import Mask

Basis = Literal["fpca", "bspline"]

_MAX_FITTED_CURVES = 2000
_SPLINE_ORDER = 4


class BasisProjection:
    """See `Projection`."""

    def __init__(self, curve: Curve, basis: Basis, n_components: int) -> None:
        if basis not in ("fpca", "bspline"):
            raise unknown("basis", basis, ["fpca", "bspline"])
        self.times = curve.times
        size = min(n_components, len(curve.times))
        self._transformer = None
        if size < len(curve.times):
            sample = self._grid(curve.values[:: 1 + len(curve.values) // _MAX_FITTED_CURVES])
            size = min(size, len(sample)) if basis == "fpca" else size
            self._transformer = _transformer(basis, size, sample.domain_range).fit(sample)
        self.table = pd.DataFrame({"name": [f"{basis}{k}" for k in range(size)]}).assign(
            kind=basis, level="", start=curve.times[0], end=curve.times[-1]
        )

    def _grid(self, values: Any) -> Any:
        try:
            from skfda import FDataGrid
        except ImportError as error:
            raise InputError(
                "FPCA and B-splines need scikit-fda, which is not installed."
            ) from error
        return FDataGrid(np.asarray(values, float), self.times)

    def project(self, values: Any) -> NDArray[np.float64]:
        if self._transformer is None:
            return np.array(values, float)
        projected = self._transformer.transform(self._grid(values))
        return np.asarray(getattr(projected, "coefficients", projected))

    def learn(self, values: Any, subsets: Mask) -> tuple[NDArray[np.float64], Mask]:
        columns = self.project(values)
        spread = np.ptp(columns, axis=0)
        return columns, np.tile(spread > 1e-9 * spread.max(), (len(subsets), 1))


def _transformer(basis: Basis, size: int, domain: Any) -> Any:
    from skfda.preprocessing.dim_reduction import FPCA
    from skfda.preprocessing.smoothing import BasisSmoother
    from skfda.representation.basis import BSplineBasis

    if basis == "fpca":
        return FPCA(size)
    splines = BSplineBasis(domain, n_basis=size, order=min(size, _SPLINE_ORDER))
    return BasisSmoother(splines, return_basis=True)
