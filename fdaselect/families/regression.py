"""Least squares and penalised likelihood, with each row's influence on the coefficients.

One Newton's method serves logistic, proportional-odds, Poisson and Cox regression. scikit-learn has
neither the second nor the last, and gives no influence values for a sandwich variance.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..core.aliases import Doubles

Z_95 = float(ndtri(0.975))

_PRIOR_SD = 5.0
"""The normal prior of a coefficient per standard deviation. It is weakly informative, and binds
only where classes separate (as in Gelman, Jakulin, Pittau and Su, 2008)."""

_MAX_STEPS = 60  # of Newton's method, each of norm 1 at most: twelve times the prior's spread
_CONVERGED = 1e-4  # the norm of a step that is far below any standard error


class Derivatives(NamedTuple):
    """The derivatives of a log likelihood whose intercepts or baseline hazard are profiled out.

    Attributes
    ----------
    residuals : array of shape (rows,)
        The derivative in each row's linear predictor: observed less expected.
    scores : array of shape (rows, columns)
        Each row's part of the derivative in the coefficients.
    information : array of shape (columns, columns)
    weights : array of shape (rows,)
        The information in each row's linear predictor.
    """

    residuals: Doubles
    scores: Doubles
    information: Doubles
    weights: Doubles


@dataclass(frozen=True, eq=False)
class Regression:
    """A fit on centred columns.

    Attributes
    ----------
    coefficients : array of shape (columns,)
    residuals : array of shape (rows,)
    influence : array of shape (rows, columns)
        Its sums over independent units give the sandwich variance.
    variances : array of shape (columns,)
        Of the coefficients, if the model is right and the rows are independent.
    weights : array of shape (rows,) or None
        Of the last step of Newton's method; None for least squares.
    """

    coefficients: Doubles
    residuals: Doubles
    influence: Doubles
    variances: Doubles
    weights: Doubles | None = None

    def debiased(self, effective_size: int) -> "Regression":
        """Shrink the coefficients by their bias of about p / n (Cordeiro and McCullagh, 1991)."""
        factor = effective_size / (effective_size + len(self.coefficients))
        return replace(self, coefficients=factor * self.coefficients)


def least_squares(y: Doubles, columns: Doubles) -> Regression:
    """Ordinary least squares without an intercept, which must have been regressed out already."""
    inverse = np.linalg.pinv(columns.T @ columns, hermitian=True)
    coefficients = inverse @ (columns.T @ y)
    residuals = y - columns @ coefficients
    noise = residuals @ residuals / max(len(y) - columns.shape[1] - 1, 1)
    influence = (columns * residuals[:, None]) @ inverse
    return Regression(coefficients, residuals, influence, noise * np.diag(inverse))


def fit_by_newton(
    differentiate: Callable[[Doubles, Doubles], Derivatives], columns: Doubles
) -> Regression:
    """Maximise a penalised likelihood in standardised `columns` by Newton's method.

    `differentiate` takes the linear predictor and the columns.
    """
    coefficients, prior = np.zeros(columns.shape[1]), np.eye(columns.shape[1]) / _PRIOR_SD**2
    for _ in range(_MAX_STEPS):
        at = differentiate(columns @ coefficients, columns)
        inverse = np.linalg.inv(at.information + prior)
        step = inverse @ (at.scores.sum(axis=0) - prior @ coefficients)
        if (size := np.linalg.norm(step)) < _CONVERGED:
            break
        coefficients = coefficients + step / max(size, 1)
    return Regression(coefficients, at.residuals, at.scores @ inverse, np.diag(inverse), at.weights)


def profile_intercepts(residuals: Doubles, weights: Doubles, columns: Doubles) -> Derivatives:
    """The `Derivatives` of equations that share their slopes, each with an intercept of its own.

    `residuals` and `weights` have the shape (rows, equations).
    """
    totals = weights.sum(axis=0)[:, None]
    means = weights.T @ columns / totals
    by_row = residuals.sum(axis=1)
    information = (columns.T * weights.sum(axis=1)) @ columns - means.T @ (totals * means)
    scores = columns * by_row[:, None] - residuals @ means
    return Derivatives(by_row, scores, information, weights.sum(axis=1))


def wilson_interval(
    levels: Doubles, errors: Doubles, exposures: Doubles, is_share: bool
) -> Doubles:
    """Shares or rates `levels`, with lower and upper 95% bounds: (3, bins).

    It is Wilson's score interval, which has a width even without an event. The effective number of
    cases comes from the standard `errors` (Korn and Graubard, 1998).
    """
    variances = levels * (1 - is_share * levels)
    n_cases = np.divide(variances, errors**2, out=exposures.copy(), where=errors > 0)
    pull = Z_95**2 / np.minimum(n_cases, exposures)
    margins = np.sqrt(pull * variances + pull**2 / 4) * np.array([[-1], [1]])
    bounds = (levels + pull / 2 + margins) / (1 + is_share * pull)
    return np.vstack([levels, bounds.clip(0, 1 if is_share else None)])
