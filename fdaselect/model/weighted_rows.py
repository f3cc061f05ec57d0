"""The weighting and centring that let the linear members use plain least squares."""

import numpy as np
from scipy import sparse

from ..core.aliases import Doubles, Floats, Rows
from ..core.linear import orthonormal
from ..design.outcome import Outcome
from .blending import balanced_weights


class WeightedRows:
    """The training rows of a linear fit, weighted so that the classes count equally.

    What the design's `nuisance` columns explain is regressed out on these rows alone (Frisch and
    Waugh, 1933), since residuals from a fit to all rows would leak the held-out outcomes.

    Attributes
    ----------
    rows : array of shape (training rows,)
    weights : array of shape (training rows,)
        They add up to 1.
    n_effective : float
        The effective sample size under these weights (Kish, 1965).
    root_weights : array of shape (training rows, 1)
        Square roots of the weights, scaled so that their squares add up to `n_effective`.
    """

    def __init__(
        self, outcome: Outcome, rows: Rows, nuisance: sparse.csr_array | None = None
    ) -> None:
        self.rows, self.weights = rows, balanced_weights(outcome, rows)
        self.n_effective = float(1 / np.square(self.weights).sum())
        self.root_weights = np.sqrt(self.weights * self.n_effective)[:, None]
        self._nuisance_basis = None
        if nuisance is not None:
            self._nuisance_basis = orthonormal(self.centred(nuisance[rows].toarray()))

    def centred(self, columns: Floats) -> Doubles:
        """Centre and weight `columns` (training rows, columns), and regress out the nuisance."""
        weighted = columns.astype(float)
        weighted -= self.weights @ weighted
        weighted *= self.root_weights
        if self._nuisance_basis is not None:
            weighted -= self._nuisance_basis @ (self._nuisance_basis.T @ weighted)
        return np.asarray(weighted)

    def variance(self, columns: Floats) -> float:
        """The summed variance of `columns` (all rows, columns) on the training rows."""
        return float(np.square(self.centred(columns[self.rows])).sum() / self.n_effective)
