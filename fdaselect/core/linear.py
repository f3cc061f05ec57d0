"""Small pieces of linear algebra that several steps share."""

from typing import cast

import numpy as np

from .aliases import Doubles, Floats, Values

NEGLIGIBLE_VARIANCE = 1e-8
"""As a share of a column's own: what is left of it by round-off."""

_NEGLIGIBLE = 1e-6  # of a column of norm 1: single precision leaves less than this behind
_OUTER_KNOT = 0.03  # a spline goes on straight beyond this quantile, where the data is thin


def standardised(columns: Values) -> Values:
    """With mean 0 and variance 1 along the first axis; 0 where constant."""
    centred = columns - columns.mean(axis=0)
    sd = np.sqrt(np.mean(centred * centred, axis=0))
    return cast(Values, centred / np.where(sd > 0, sd, 1))


def orthonormal(columns: Floats, beyond: Doubles | None = None) -> Doubles:
    """A basis of what `columns` span beyond the orthonormal columns `beyond`."""
    size = np.linalg.norm(columns, axis=0).max(initial=1e-9)
    left = np.asarray(columns, float)
    if beyond is not None:
        left = left - beyond @ (beyond.T @ left)
    vectors, sizes, _ = np.linalg.svd(left, full_matrices=False)
    return np.asarray(vectors[:, sizes > _NEGLIGIBLE * size])


def spline_columns(values: Floats, n_columns: int) -> Doubles:
    """A natural cubic spline with knots at quantiles; the first column is the straight line."""
    line = standardised(values.astype(float))[:, None]
    knots = np.unique(np.quantile(line, np.linspace(_OUTER_KNOT, 1 - _OUTER_KNOT, n_columns + 1)))
    cubes = np.maximum(line - knots, 0) ** 3
    bends = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.hstack([line, standardised(bends[:, :-1] - bends[:, -1:])])
