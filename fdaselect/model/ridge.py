"""Ridge regression, with the penalties that maximise the marginal likelihood (MacKay, 1992)."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..core.aliases import Columns, Doubles

_N_SHARED_STEPS = 4  # iterations with one penalty, which then matches scikit-learn's BayesianRidge
_N_BLOCK_STEPS = 6  # with one for each block; stopping early leaves a little of each weak block
_PRIOR_RANGE = (1e-9, 1e6)  # over the noise variance: keeps the system well conditioned
_MAX_KERNEL_CELLS = 4_000_000  # 32 MB for the blocks' kernels, which every iteration reads


class RidgeSolution(NamedTuple):
    """The weights (columns, outputs), the squared error, and each block's degrees of freedom."""

    weights: Doubles
    error: float
    degrees: Doubles


def fit_ridges(Z: Doubles, y: Doubles, blocks: Columns, n_effective: float) -> Iterator[Doubles]:
    """Yield the weights (columns, outputs) with one penalty, and then with one for each block.

    `Z` and `y` are centred, and their rows are weighted so that they count as `n_effective`.
    `blocks` numbers each column's block, whose columns are adjacent. The penalties follow MacKay's
    fixed-point iteration; with one for each block, that is automatic relevance determination.
    """
    blocks = np.unique(blocks, return_inverse=True)[1]
    n_blocks, (n_rows, width) = int(blocks.max()) + 1, Z.shape
    is_dual = n_rows < width and n_blocks * n_rows**2 <= _MAX_KERNEL_CELLS
    solve = (DualSolver if is_dual else PrimalSolver)(Z, y, blocks)
    fit, separate = solve(np.full(n_blocks, 1 / n_blocks)), np.arange(n_blocks)
    for penalty_of, n_steps in ((0 * separate, _N_SHARED_STEPS), (separate, _N_BLOCK_STEPS)):
        for _ in range(n_steps):
            residual_share = max(1 - (fit.degrees.sum() + 1) / n_rows, 1e-6)
            noise_variance = fit.error / n_effective / residual_share
            signal = np.bincount(penalty_of[blocks], np.square(fit.weights).sum(axis=1))
            noise = np.maximum(
                noise_variance * np.bincount(penalty_of, fit.degrees), np.finfo(float).tiny ** 0.5
            )
            fit = solve(np.clip(signal / noise, *_PRIOR_RANGE)[penalty_of])
        yield fit.weights


class PrimalSolver:
    """Solves a ridge with one equation for each column, which suits more rows than columns."""

    def __init__(self, Z: Doubles, y: Doubles, blocks: Columns) -> None:
        self._gram, self._products, self._total = Z.T @ Z, Z.T @ y, np.square(y).sum()
        self._blocks = blocks

    def __call__(self, prior: Doubles) -> RidgeSolution:
        """Solve for the `prior` variance of each block's weights, over the noise variance."""
        root = np.sqrt(prior)[self._blocks, None]
        inverse, products = _inverse_factor(self._gram * root * root.T), root * self._products
        scaled = inverse.T @ (inverse @ products)
        error = max(self._total - float((scaled * (products + scaled)).sum()), 0)
        degrees = np.bincount(self._blocks, 1 - np.einsum("ij,ij->j", inverse, inverse))
        return RidgeSolution(root * scaled, error, np.asarray(degrees, float))


class DualSolver:
    """Solves a ridge with one equation for each row, from each block's Gram matrix of the rows."""

    def __init__(self, Z: Doubles, y: Doubles, blocks: Columns) -> None:
        edges = np.searchsorted(blocks, np.arange(blocks.max() + 2))
        self._kernels = np.array([(Z[:, a:b] @ Z[:, a:b].T).ravel() for a, b in pairwise(edges)])
        self._Z, self._y, self._blocks = Z, y, blocks

    def __call__(self, prior: Doubles) -> RidgeSolution:
        """Solve for the `prior` variance of each block's weights, over the noise variance."""
        factor = _inverse_factor((prior @ self._kernels).reshape(len(self._y), -1))
        inverse = factor.T @ factor
        residuals = inverse @ self._y
        weights = prior[self._blocks, None] * (self._Z.T @ residuals)
        degrees = prior * (self._kernels @ inverse.ravel())
        return RidgeSolution(weights, float(np.square(residuals).sum()), degrees)


def _inverse_factor(matrix: Doubles) -> Doubles:
    """The inverse of the Cholesky factor of the identity plus `matrix`, which is overwritten."""
    matrix.flat[:: len(matrix) + 1] += 1
    factor, _ = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    return np.asarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])
