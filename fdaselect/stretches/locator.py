"""Where a stretch starts and stops: the one that is expected to overlap the true one most."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from ..core.aliases import Columns, Doubles
from ..core.linear import NEGLIGIBLE_VARIANCE
from ..execution.threads import stop_if_cancelled

_N_EDGES = 13  # tried for either end in one pass; odd, so that the start is among them
_MAX_PASSES = 6  # each narrows the range some fourfold, or moves it on
_TAILS = (0.005, 0.995)
_SETTLED = 2 / 3  # of the range: a pass that leaves more of it would add little


@dataclass(frozen=True, eq=False)
class Target:
    """What a new column is to explain.

    Attributes
    ----------
    residual : array of shape (rows,)
        Whitened, and orthogonal to `basis`.
    basis : array of shape (rows, columns)
        Orthonormal columns for what is known, whitened.
    whiten : callable
        Makes columns (rows, columns) independent between rows, as the design has it.
    n_free : int
        The residual's degrees of freedom.
    """

    residual: Doubles
    basis: Doubles
    whiten: Callable[[Doubles], Doubles]
    n_free: int

    def residualised(self, columns: Doubles) -> Doubles:
        whitened = self.whiten(columns - columns.mean(axis=0))
        return np.asarray(whitened - self.basis @ (self.basis.T @ whitened))

    def regress(self, columns: Doubles) -> tuple[Doubles, Doubles]:
        """For each column by itself, the residual's slope on it, and the gain in log likelihood."""
        whitened = self.whiten(columns - columns.mean(axis=0))
        norms = np.einsum("ij,ij->j", whitened, whitened) * (1 + NEGLIGIBLE_VARIANCE)
        norms += np.finfo(float).tiny - np.square(self.basis.T @ whitened).sum(axis=0)
        products = self.residual @ whitened
        return products / norms, self.log_likelihood(products**2 / norms)

    def explained(self, log_likelihood: float) -> Doubles:
        """The sum of squares that brings this gain."""
        return np.asarray(
            -np.expm1(-2 * log_likelihood / self.n_free) * (self.residual @ self.residual)
        )

    def log_likelihood(self, explained: Doubles) -> Doubles:
        shares = explained / (self.residual @ self.residual or 1)
        return np.asarray(-self.n_free / 2 * np.log1p(-np.minimum(shares, 1 - 1e-12)))


class Location(NamedTuple):
    """The samples [start, stop).

    Attributes
    ----------
    log_evidence : float
        The likelihood, summed over all edges.
    slope_error : float
        How far the slope moves with the edges, as a share of itself.
    """

    start: int
    stop: int
    log_evidence: float
    slope_error: float


def locate(
    summarise: Callable[[Columns, Columns], Doubles],
    target: Target,
    near: tuple[int, int],
    limits: tuple[int, int],
    min_width: int = 1,
) -> Location:
    """The stretch within `limits` that explains `target`, from coarse edges around `near` to fine.

    `summarise` gives the columns (rows, stretches) of some starts and stops.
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
    start, stop = _trimmed(summarise, int(starts[chosen]), int(stops[chosen]), min_width)
    return Location(start, stop, float(evidence), float(error))


def _trimmed(
    summarise: Callable[[Columns, Columns], Doubles], start: int, stop: int, min_width: int
) -> tuple[int, int]:
    """Without the ends that change no row's summary, as those away from a peak do not."""
    whole = summarise(np.array([start]), np.array([stop]))

    def n_idle(side: int) -> int:
        def changes(n: int) -> bool:
            edges = np.array([[start + n], [stop]] if side == 0 else [[start], [stop - n]])
            return not np.array_equal(summarise(*edges), whole)

        cuts = range(1, stop - start - min_width + 1)
        return 0 if not cuts or changes(1) else bisect_left(cuts, True, key=changes)

    start += n_idle(0)
    return start, stop - n_idle(1)
