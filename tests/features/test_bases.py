"""B-spline coefficients against scikit-fda's."""

import numpy as np
import pytest

import fdaselect as fs


@pytest.mark.parametrize("size", [2, 4, 12])
def test_spline_coefficients_are_those_of_scikit_fda(rng, size):
    skfda = pytest.importorskip("skfda")
    times, values = np.cumsum(rng.uniform(1, 2, 60)), rng.normal(size=(10, 60))
    grid = skfda.FDataGrid(values, times)
    splines = skfda.representation.basis.BSplineBasis(grid.domain_range, size, min(size, 4))
    found = fs.BasisFeatures("bspline", n_components=size).fit_transform(fs.Curves(values, times))
    np.testing.assert_allclose(found, grid.to_basis(splines).coefficients, atol=1e-6)
