"""An effect that is spread over a stretch, with weights that change smoothly along it."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from ..core.aliases import Doubles
from ..core.linear import NEGLIGIBLE_VARIANCE
from ..inputs.curves import Curve
from .cells import as_cells, cosines
from .locator import Target

KIND = "waveform"

_MIN_TERMS = 3  # fewer make a level or a slope
_MAX_TERMS = 40
_N_PARTS = 8  # of a curve, whose edges the search starts from


class Waveform(NamedTuple):
    """The samples [start, stop), how many cosines weigh them, and the log likelihood by BIC."""

    start: int
    stop: int
    n_terms: int
    log_evidence: float

    def columns(self, curve: Curve) -> Doubles:
        """(rows, terms)."""
        weights = cosines(self.stop - self.start, self.n_terms)
        return np.asarray(curve.values[:, self.start : self.stop] @ weights)


def find_waveform(curve: Curve, target: Target, near: tuple[int, int]) -> Waveform:
    """The best by the Bayesian information criterion, on a coarse grid and then edge by edge."""
    cells, edges = as_cells(curve.values)
    adjusted, n_cells = target.residualised(cells), cells.shape[1]
    gram, products = adjusted.T @ adjusted, target.residual @ adjusted
    gram += (NEGLIGIBLE_VARIANCE * gram.diagonal().mean() or 1) * np.eye(n_cells)
    n_most, price = max(min(_MAX_TERMS, target.n_free // 4), 1), np.log(target.n_free) / 2

    def evidence(stretch: tuple[int, int]) -> tuple[float, int]:
        inside = slice(*stretch)
        weights = cosines(stretch[1] - stretch[0], n_most)
        factor = dpotrf(weights.T @ gram[inside, inside] @ weights, lower=True)[0]
        explained = np.cumsum(dtrtrs(factor, products[inside] @ weights, lower=True)[0] ** 2)
        values = target.log_likelihood(explained) - price * np.arange(1, len(explained) + 1)
        values[: _MIN_TERMS - 1] = -np.inf
        return float(values.max()), int(values.argmax()) + 1

    coarse = np.unique(np.linspace(0, n_cells, _N_PARTS + 1).astype(int)).tolist()
    first, last = np.searchsorted(edges, near).tolist()
    best = max([(min(first, last - 1), last), *combinations(coarse, 2)], key=evidence)
    step = max(n_cells // _N_PARTS, 1)
    while step:
        moves = ((0, 0), (-step, 0), (step, 0), (0, -step), (0, step))
        nearby = ((best[0] + i, best[1] + j) for i, j in moves)
        moved = max((each for each in nearby if 0 <= each[0] < each[1] <= n_cells), key=evidence)
        best, step = moved, step // 2 if moved == best else step
    log_evidence, n_terms = evidence(best)
    return Waveform(int(edges[best[0]]), int(edges[best[1]]), n_terms, log_evidence)
