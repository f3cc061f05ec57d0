"""Ridge regression whose penalties are those under which the training outcomes are likeliest."""

import numpy as np
from scipy.linalg import lapack

from ..core.aliases import Columns, Doubles

_N_SHARED_STEPS = 4  # one penalty settles quickly
_N_OWN_STEPS = 6  # stopping early leaves a little of each weak block, which predicts better
_PRIOR_RANGE = (1e-9, 1e6)  # over the noise variance: keeps the system well conditioned


def fit_ridges(Z: Doubles, y: Doubles, blocks: Columns, n_cases: float) -> list[Doubles]:
    """Weights (columns, outputs) with one penalty for all columns, and with one for each block.

    `Z` and `y` are centred, and their rows are weighted so that they count as `n_cases`. The
    penalties follow MacKay's fixed-point iteration.
    """
    gram, products = (Z.T @ Z, Z.T @ y) if Z.shape[1] <= len(Z) else (None, None)
    prior, found = np.full(Z.shape[1], 1 / (blocks.max() + 1)), []
    weights, used = _solve(Z, y, gram, products, prior)
    for owners, n_steps in ((0 * blocks, _N_SHARED_STEPS), (blocks, _N_OWN_STEPS)):
        for _ in range(n_steps):
            free = max(1 - (used.sum() + 1) / len(Z), 1e-6)
            left = np.square(y - Z @ weights).sum() / n_cases / free
            signal = np.bincount(owners, np.square(weights).sum(axis=1))
            prior = signal / np.maximum(
                left * np.bincount(owners, used), np.finfo(float).tiny ** 0.5
            )
            weights, used = _solve(Z, y, gram, products, np.clip(prior, *_PRIOR_RANGE)[owners])
        found.append(weights)
    return found


def _solve(
    Z: Doubles, y: Doubles, gram: Doubles | None, products: Doubles | None, prior: Doubles
) -> tuple[Doubles, Doubles]:
    """The weights, and the degrees of freedom that each column uses."""
    root = np.sqrt(prior)
    if gram is not None and products is not None:
        inverse = _inverse_factor(gram * root * root[:, None])
        weights = inverse.T @ (inverse @ (root[:, None] * products))
        return root[:, None] * weights, 1 - np.einsum("ij,ij->j", inverse, inverse)
    scaled = Z * root
    inverse = _inverse_factor(scaled @ scaled.T)
    whitened = inverse @ scaled
    return root[:, None] * (whitened.T @ (inverse @ y)), np.einsum("ij,ij->j", whitened, whitened)


def _inverse_factor(matrix: Doubles) -> Doubles:
    """The inverse of the Cholesky factor of the identity plus `matrix`, which is overwritten."""
    matrix.flat[:: len(matrix) + 1] += 1
    factor, _ = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    return np.asarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])
