"""Small pieces of linear algebra that several steps share: projections and smooth bases."""

from typing import cast

import numpy as np
from scipy.linalg import eigh

from .aliases import Doubles, Floats, Values

NEGLIGIBLE_VARIANCE = 1e-8
"""The share of a column's variance that is round-off: about the root of double precision."""

_RANK_TOLERANCE = 1e-6  # relative to the longest column; ten times the precision of float32
_OUTER_KNOT = 0.03  # the outer knots' quantile; Harrell (2015, section 2.4.6) has 0.025 to 0.1


def standardised(columns: Values) -> Values:
    """Scale each column to mean 0 and variance 1. A constant column becomes 0."""
    centred = columns - columns.mean(axis=0)
    sd = np.sqrt(np.mean(centred * centred, axis=0))
    return cast(Values, centred / np.where(sd > 0, sd, 1))


def project_out(columns: Floats, basis: Doubles) -> Doubles:
    """The least-squares residuals of `columns` on the orthonormal columns of `basis`."""
    return np.asarray(columns - basis @ (basis.T @ columns))


def orthonormal(columns: Floats, beyond: Doubles | None = None) -> Doubles:
    """An orthonormal basis of `columns`, after the orthonormal `beyond` is projected out.

    Directions that only round-off spans are dropped, so there may be fewer columns than before.
    """
    size = np.linalg.norm(columns, axis=0).max(initial=1e-9)
    left = np.asarray(columns, float)
    if beyond is not None:
        left = project_out(left, beyond)
    vectors, sizes, _ = np.linalg.svd(left, full_matrices=False)
    return np.asarray(vectors[:, sizes > _RANK_TOLERANCE * size])


def spline_columns(values: Floats, n_columns: int) -> Doubles:
    """A natural cubic spline basis (rows, columns) in `values`, with knots at their quantiles.

    It is the truncated power basis of Hastie, Tibshirani and Friedman (2009, section 5.2.1). Unlike
    B-splines, it has the straight line as its first column, which callers test by itself. Tied
    knots leave fewer than `n_columns`.
    """
    line = standardised(values.astype(float))[:, None]
    knots = np.unique(np.quantile(line, np.linspace(_OUTER_KNOT, 1 - _OUTER_KNOT, n_columns + 1)))
    cubes = np.maximum(line - knots, 0) ** 3
    bends = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.hstack([line, standardised(bends[:, :-1] - bends[:, -1:])])


def cosine_basis(n_points: int, n_terms: int) -> Doubles:
    """The first basis functions (points, terms) of the DCT-II, starting with the constant."""
    places = (np.arange(n_points) + 0.5) / n_points
    return np.asarray(np.cos(np.pi * np.outer(places, np.arange(min(n_terms, n_points)))))


def principal_components(values: Doubles) -> Doubles:
    """The principal component scores (rows, components), by falling variance."""
    centred = values - values.mean(axis=0)
    variances, loadings = eigh(centred.T @ centred)
    return np.asarray(
        centred @ loadings[:, variances > NEGLIGIBLE_VARIANCE * variances[-1]][:, ::-1]
    )
