"""Estimating the two edges of a stretch, as change points with a flat prior.

Each pair of edges is weighted by the likelihood of the regression on that stretch's summary. The
estimate is the stretch with the largest expected overlap (intersection over union) under those
weights.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from ..core.aliases import Columns, Doubles
from ..core.linear import NEGLIGIBLE_VARIANCE, project_out
from ..execution.threads import stop_if_cancelled

_N_EDGES = 13  # tried for either end in one pass; odd, so that the first guess is among them
_MAX_PASSES = 6  # each narrows the range some fourfold, so six resolve thousands of samples
_TAILS = (0.005, 0.995)  # the next pass covers this central 99% of the weights
_SETTLED = 2 / 3  # stop once a pass would keep more than this share of both ranges


@dataclass(frozen=True, eq=False)
class WorkingResponse:
    """The residual that a new column is to explain by least squares, given other columns.

    Attributes
    ----------
    residual : array of shape (rows,)
        Whitened, and orthogonal to `basis`.
    basis : array of shape (rows, columns)
        Orthonormal columns for what is known, whitened.
    whiten : callable
        Makes columns (rows, columns) independent between rows, as the design has it.
    dof : int
        The residual's degrees of freedom.
    """

    residual: Doubles
    basis: Doubles
    whiten: Callable[[Doubles], Doubles]
    dof: int

    def residualised(self, columns: Doubles) -> Doubles:
        """Centre and whiten `columns`, and project the known columns out of them."""
        whitened = self.whiten(columns - columns.mean(axis=0))
        return project_out(whitened, self.basis)

    def regress(self, columns: Doubles) -> tuple[Doubles, Doubles]:
        """Regress the residual on each column separately, given the known columns.

        Returns each column's slope, and the rise in log likelihood that it brings.
        """
        whitened = self.whiten(columns - columns.mean(axis=0))
        norms = np.einsum("ij,ij->j", whitened, whitened) * (1 + NEGLIGIBLE_VARIANCE)
        norms += np.finfo(float).tiny - np.square(self.basis.T @ whitened).sum(axis=0)
        products = self.residual @ whitened
        return products / norms, self.log_likelihood(products**2 / norms)

    def explained(self, log_likelihood: float) -> Doubles:
        """The explained sum of squares that gives this rise in log likelihood."""
        return np.asarray(
            -np.expm1(-2 * log_likelihood / self.dof) * (self.residual @ self.residual)
        )

    def log_likelihood(self, explained: Doubles) -> Doubles:
        """The rise in Gaussian log likelihood from explaining this sum of squares."""
        shares = explained / (self.residual @ self.residual or 1)
        return np.asarray(-self.dof / 2 * np.log1p(-np.minimum(shares, 1 - 1e-12)))


class Location(NamedTuple):
    """An estimated stretch: the samples [start, stop).

    Attributes
    ----------
    log_evidence : float
        The logarithm of the likelihood, summed over all pairs of edges.
    slope_error : float
        The relative standard error of the slope that comes from not knowing the edges.
    """

    start: int
    stop: int
    log_evidence: float
    slope_error: float


def locate(
    summarise: Callable[[Columns, Columns], Doubles],
    target: WorkingResponse,
    near: tuple[int, int],
    limits: tuple[int, int],
    min_width: int = 1,
) -> Location:
    """Find the stretch within `limits` whose summary explains `target`.

    A coarse grid of edges around the stretch `near` is refined in a few passes. `summarise` takes
    arrays of starts and stops, and gives their summaries (rows, stretches).
    """
    reach = max(near[1] - near[0], (limits[1] - limits[0]) // 4, _N_EDGES // 2)
    ranges = np.array(near)[:, None] + [-reach, reach]
    for _ in range(_MAX_PASSES):
        stop_if_cancelled()
        edges = np.linspace(ranges[:, 0], ranges[:, 1], _N_EDGES).T.round().clip(*limits)
        starts, stops = (each.ravel().astype(int) for each in np.meshgrid(*map(np.unique, edges)))
        usable = stops - starts >= min(min_width, limits[1] - limits[0])
        starts, stops = starts[usable], stops[usable]
        slopes, log_weights = target.regress(summarise(starts, stops))
        weights, steps = softmax(log_weights), np.maximum(np.ptp(ranges, 1) / (_N_EDGES - 1), 1)
        likely = np.quantile([starts, stops], _TAILS, 1, weights=weights, method="inverted_cdf").T
        narrower = likely + np.ceil(steps)[:, None] * [-1, 1]
        narrower += np.maximum(_N_EDGES - 1 - np.ptp(narrower, 1), 0)[:, None] // 2 * [-1, 1]
        is_cornered = (np.array([starts, stops])[:, [weights.argmax()]] == ranges).any()
        if not is_cornered and (np.ptp(narrower, 1) > _SETTLED * np.ptp(ranges, 1)).all():
            break
        ranges = narrower
    shared = np.minimum.outer(stops, stops) - np.maximum.outer(starts, starts)
    spans = np.maximum.outer(stops, stops) - np.minimum.outer(starts, starts)
    chosen = (np.maximum(shared, 0) / spans @ weights).argmax()
    error = np.sqrt(weights @ np.square(slopes - slopes[chosen])) / (abs(slopes[chosen]) or 1)
    evidence = logsumexp(log_weights) + np.log(steps).sum()
    start, stop = _trim_idle_ends(summarise, int(starts[chosen]), int(stops[chosen]), min_width)
    return Location(start, stop, float(evidence), float(error))


def _trim_idle_ends(
    summarise: Callable[[Columns, Columns], Doubles], start: int, stop: int, min_width: int
) -> tuple[int, int]:
    """Shorten a stretch for as long as no row's summary changes, as a maximum's may not."""
    whole = summarise(np.array([start]), np.array([stop]))

    def n_idle(side: int) -> int:
        def changes(n: int) -> bool:
            edges = np.array([[start + n], [stop]] if side == 0 else [[start], [stop - n]])
            return not np.array_equal(summarise(*edges), whole)

        cuts = range(1, stop - start - min_width + 1)
        return 0 if not cuts or changes(1) else bisect_left(cuts, True, key=changes)

    start += n_idle(0)
    return start, stop - n_idle(1)
