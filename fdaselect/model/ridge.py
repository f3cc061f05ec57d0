"""Ridge regression whose penalties are those under which the training outcomes are likeliest."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..core.aliases import Columns, Doubles

_N_SHARED_STEPS = 4  # one penalty settles quickly
_N_OWN_STEPS = 6  # stopping early leaves a little of each weak block, which predicts better
_PRIOR_RANGE = (1e-9, 1e6)  # over the noise variance: keeps the system well conditioned
_MAX_KERNEL_CELLS = 4_000_000  # more take longer to read than the columns take to multiply


class Solution(NamedTuple):
    """Weights (columns, outputs), the squared error, and each block's degrees of freedom."""

    weights: Doubles
    error: float
    used: Doubles


def fit_ridges(Z: Doubles, y: Doubles, blocks: Columns, n_cases: float) -> Iterator[Doubles]:
    """Weights (columns, outputs) with one penalty for all columns, and then one for each block.

    `Z` and `y` are centred, and their rows are weighted so that they count as `n_cases`. A block's
    columns are adjacent. The penalties follow MacKay's fixed-point iteration.
    """
    blocks = np.unique(blocks, return_inverse=True)[1]
    n_blocks, (n_rows, width) = int(blocks.max()) + 1, Z.shape
    by_rows = n_rows < width and n_blocks * n_rows**2 <= _MAX_KERNEL_CELLS
    solve = (ByRows if by_rows else ByColumns)(Z, y, blocks)
    fit, own = solve(np.full(n_blocks, 1 / n_blocks)), np.arange(n_blocks)
    for owners, n_steps in ((0 * own, _N_SHARED_STEPS), (own, _N_OWN_STEPS)):
        for _ in range(n_steps):
            left = fit.error / n_cases / max(1 - (fit.used.sum() + 1) / n_rows, 1e-6)
            signal = np.bincount(owners[blocks], np.square(fit.weights).sum(axis=1))
            noise = np.maximum(left * np.bincount(owners, fit.used), np.finfo(float).tiny ** 0.5)
            fit = solve(np.clip(signal / noise, *_PRIOR_RANGE)[owners])
        yield fit.weights


class ByColumns:
    """Solves for given variances of each block's weights, with an equation for each column."""

    def __init__(self, Z: Doubles, y: Doubles, blocks: Columns) -> None:
        self._gram, self._products, self._total = Z.T @ Z, Z.T @ y, np.square(y).sum()
        self._blocks = blocks

    def __call__(self, prior: Doubles) -> Solution:
        root = np.sqrt(prior)[self._blocks, None]
        inverse, products = _inverse_factor(self._gram * root * root.T), root * self._products
        scaled = inverse.T @ (inverse @ products)
        error = max(self._total - float((scaled * (products + scaled)).sum()), 0)
        used = np.bincount(self._blocks, 1 - np.einsum("ij,ij->j", inverse, inverse))
        return Solution(root * scaled, error, np.asarray(used, float))


class ByRows:
    """The same with an equation for each row, from each block's own kernel."""

    def __init__(self, Z: Doubles, y: Doubles, blocks: Columns) -> None:
        edges = np.searchsorted(blocks, np.arange(blocks.max() + 2))
        self._kernels = np.array([(Z[:, a:b] @ Z[:, a:b].T).ravel() for a, b in pairwise(edges)])
        self._Z, self._y, self._blocks = Z, y, blocks

    def __call__(self, prior: Doubles) -> Solution:
        factor = _inverse_factor((prior @ self._kernels).reshape(len(self._y), -1))
        inverse = factor.T @ factor
        residuals = inverse @ self._y
        weights = prior[self._blocks, None] * (self._Z.T @ residuals)
        used = prior * (self._kernels @ inverse.ravel())
        return Solution(weights, float(np.square(residuals).sum()), used)


def _inverse_factor(matrix: Doubles) -> Doubles:
    """The inverse of the Cholesky factor of the identity plus `matrix`, which is overwritten."""
    matrix.flat[:: len(matrix) + 1] += 1
    factor, _ = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    return np.asarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])
