"""Locating a waveform: an effect whose weights change smoothly along a stretch of the curve."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from ..core.aliases import Doubles
from ..core.linear import NEGLIGIBLE_VARIANCE, cosine_basis
from ..inputs.curves import Curve
from .bins import bin_means
from .locator import WorkingResponse

KIND = "waveform"

_MIN_TERMS = 3  # one cosine is a level, and two make about a slope
_MAX_TERMS = 40  # bounds the cost; below it, the BIC chooses
_N_PARTS = 8  # the search starts from the edges of so many equal parts of the curve


class Waveform(NamedTuple):
    """The samples [start, stop), weighted by `n_terms` cosines; `log_evidence` is -BIC / 2."""

    start: int
    stop: int
    n_terms: int
    log_evidence: float

    def columns(self, curve: Curve) -> Doubles:
        """Each row's cosine coefficients (rows, terms) on the stretch."""
        weights = cosine_basis(self.stop - self.start, self.n_terms)
        return np.asarray(curve.values[:, self.start : self.stop] @ weights)


def find_waveform(curve: Curve, target: WorkingResponse, near: tuple[int, int]) -> Waveform:
    """Choose the stretch and the number of cosines by the BIC (Schwarz, 1978).

    The search starts from `near` and a coarse grid, and then moves one edge at a time in halving
    steps.
    """
    bins, edges = bin_means(curve.values)
    adjusted, n_bins = target.residualised(bins), bins.shape[1]
    gram, products = adjusted.T @ adjusted, target.residual @ adjusted
    gram += (NEGLIGIBLE_VARIANCE * gram.diagonal().mean() or 1) * np.eye(n_bins)
    limit, penalty = max(min(_MAX_TERMS, target.dof // 4), 1), np.log(target.dof) / 2

    def evidence(stretch: tuple[int, int]) -> tuple[float, int]:
        inside = slice(*stretch)
        weights = cosine_basis(stretch[1] - stretch[0], limit)
        factor = dpotrf(weights.T @ gram[inside, inside] @ weights, lower=True)[0]
        explained = np.cumsum(dtrtrs(factor, products[inside] @ weights, lower=True)[0] ** 2)
        values = target.log_likelihood(explained) - penalty * np.arange(1, len(explained) + 1)
        values[: _MIN_TERMS - 1] = -np.inf
        return float(values.max()), int(values.argmax()) + 1

    coarse = np.unique(np.linspace(0, n_bins, _N_PARTS + 1).astype(int)).tolist()
    first, last = np.searchsorted(edges, near).tolist()
    best = max([(min(first, last - 1), last), *combinations(coarse, 2)], key=evidence)
    step = max(n_bins // _N_PARTS, 1)
    while step:
        moves = ((0, 0), (-step, 0), (step, 0), (0, -step), (0, step))
        nearby = ((best[0] + i, best[1] + j) for i, j in moves)
        moved = max((each for each in nearby if 0 <= each[0] < each[1] <= n_bins), key=evidence)
        best, step = moved, step // 2 if moved == best else step
    log_evidence, n_terms = evidence(best)
    return Waveform(int(edges[best[0]]), int(edges[best[1]]), n_terms, log_evidence)
