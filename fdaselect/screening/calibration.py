"""From a sample's largest score to its p-value: by its rank, and beyond the ranks by a tail."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, rankdata

from ..core.aliases import Doubles, Mask, Rows
from ..design import intraclass_correlation
from .standardising import last_before_gap

ODD_SHARE = 0.1
"""Of the samples, so many may share a fault without hiding each other."""

_LEVEL = 0.05
_GROSS_LEVEL = 0.01  # a second look at the same samples must add little to the first
# benchmarks/screening.py measures the level and the power that these give.
_TAIL_SHARE = 0.3
_LEAST_TAIL_SCALE = 0.6  # about that of normal noise, so that a few close scores claim no less
_TAIL_MARGIN = 2.0  # a tail is an extrapolation, so its p-values are doubled


@dataclass(frozen=True, eq=False)
class Tail:
    """An exponential tail above `start`, whose `scale` rests on `n_cases` independent scores."""

    start: float
    scale: float
    n_cases: float

    @classmethod
    def fit(cls, scores: Doubles, clusters: Rows) -> Tail:
        """To the highest scores, but for those beyond a gap."""
        start = np.quantile(scores, 1 - _TAIL_SHARE)
        excess = np.maximum(scores - start, 0)
        is_odd = excess > last_before_gap(excess[None], ODD_SHARE, _LEAST_TAIL_SCALE).item()
        n_in_tail = max(_TAIL_SHARE * len(scores) - is_odd.sum(), 1)
        scale = max(excess[~is_odd].sum() / n_in_tail, _LEAST_TAIL_SCALE)
        correlation = intraclass_correlation(rankdata(scores)[:, None], clusters)
        design_effect = 1 + (np.bincount(clusters)[clusters].mean() - 1) * correlation
        return cls(float(start), float(scale), float(n_in_tail / design_effect))

    def p_values(self, scores: Doubles) -> Doubles:
        """The predictive chance of a higher score: a Lomax tail, since the scale is estimated."""
        excess = np.maximum(scores - self.start, 0) / self.scale
        chances = _TAIL_MARGIN * _TAIL_SHARE * (1 + excess / self.n_cases) ** -self.n_cases
        return np.asarray(np.where(excess > 0, np.maximum(chances, np.finfo(float).tiny), 1))


def are_gross(scores: Doubles, clusters: Rows) -> Mask:
    """The discoveries by the tail alone."""
    p_values = Tail.fit(scores, clusters).p_values(scores)
    return np.asarray(false_discovery_control(p_values) <= _GROSS_LEVEL)


@dataclass(frozen=True, eq=False)
class Calibration:
    """The distribution of a reference's held-out scores, in which each cluster weighs 1.

    Ranks in it are hierarchical conformal p-values (Lee, Barber and Willett, 2023).

    Attributes
    ----------
    steps : array
        The distinct rounded scores.
    weights_from : array of shape (steps + 1,)
        The weight at or above each.
    """

    steps: Doubles
    weights_from: Doubles
    tail: Tail

    @classmethod
    def fit(cls, scores: Doubles, clusters: Rows) -> Calibration:
        steps, at = np.unique(_rounded(scores), return_inverse=True)
        weights = np.bincount(at, 1 / np.bincount(clusters)[clusters])
        return cls(steps, np.r_[np.cumsum(weights[::-1])[::-1], 0], Tail.fit(scores, clusters))

    def p_values(self, scores: Doubles) -> Doubles:
        """Of samples from new clusters."""
        return self._with_tail((1 + self._weight_from(scores)) / (1 + self.weights_from[0]), scores)

    def own_p_values(self, scores: Doubles, clusters: Rows) -> Doubles:
        """Of the samples that it was fitted to, each against the clusters but its own."""
        falling = pd.Series(-_rounded(scores))
        in_own = falling.groupby(clusters).rank(method="max", pct=True).to_numpy()
        ranks = (1 + self._weight_from(scores) - in_own) / self.weights_from[0]
        # Large clusters weigh little, and must not make more than a share p of the samples pass p.
        plain_ranks = falling.rank(method="max", pct=True).to_numpy()
        return self._with_tail(np.maximum(ranks, plain_ranks), scores)

    def _weight_from(self, scores: Doubles) -> Doubles:
        return self.weights_from[np.searchsorted(self.steps, _rounded(scores))]

    def _with_tail(self, ranks: Doubles, scores: Doubles) -> Doubles:
        """The tail refines small ranks. It overrules others only if it makes a discovery."""
        tail = self.tail.p_values(scores)
        is_used = (ranks <= _LEVEL) | (tail <= _LEVEL * ranks)
        return np.asarray(np.minimum(ranks, np.where(is_used, tail, 1)))


def _rounded(scores: Doubles) -> Doubles:
    """So that round-off breaks no tie, and a reference of any size keeps few steps."""
    return np.round(scores, 2)
