"""Training rows, as the linear members fit them."""

import numpy as np
from scipy import sparse

from ..core.aliases import Doubles, Floats, Rows
from ..core.linear import orthonormal
from ..design.outcome import Outcome
from .blending import loss_shares


class Training:
    """Rows that are weighted so that plain least squares on them fits the outcome's loss.

    What a `nuisance` explains is taken out on these rows alone (Frisch and Waugh, 1933). Residuals
    from a fit to all rows would tell of those that are held out.
    """

    def __init__(
        self, outcome: Outcome, rows: Rows, nuisance: sparse.csr_array | None = None
    ) -> None:
        self.rows, self.shares = rows, loss_shares(outcome, rows)
        self.n_cases = float(1 / np.square(self.shares).sum())
        self.root = np.sqrt(self.shares * self.n_cases)[:, None]
        self._basis = None
        if nuisance is not None:
            self._basis = orthonormal(self.centred(nuisance[rows].toarray()))

    def centred(self, columns: Floats) -> Doubles:
        """From and to (training rows, columns)."""
        found = (columns - self.shares @ columns) * self.root
        if self._basis is not None:
            found -= self._basis @ (self._basis.T @ found)
        return np.asarray(found)

    def variance(self, columns: Floats) -> float:
        """From (all rows, columns), summed over the columns."""
        return float(np.square(self.centred(columns[self.rows])).sum() / self.n_cases)
