"""From a sample's largest score to its p-value."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ..core.aliases import Doubles, Rows
from ..design.sketch import intraclass_correlation

TAIL_START = 0.5
SAFETY = 4.0


@dataclass(frozen=True, eq=False)
class Tail:
    """An exponential tail above `start`, in which `n_cases` scores have the mean excess `scale`."""

    start: float
    scale: float
    n_cases: float

    @classmethod
    def fit(cls, scores: Doubles, clusters: Rows, odd_share: float) -> Tail:
        """The highest `odd_share` of the scores are censored, so that their size does not count."""
        start, end = np.quantile(scores, [TAIL_START, 1 - odd_share])
        share = 1 - odd_share - TAIL_START
        scale = float(np.mean(np.clip(scores, start, end) - start)) / share
        n_clusters, size = clusters.max() + 1, np.bincount(clusters)[clusters].mean()
        correlation = intraclass_correlation(rankdata(scores)[:, None], clusters)
        n_cases = max(len(scores) / (1 + (size - 1) * correlation), n_clusters)
        return cls(float(start), max(scale, 0.5), float(share * n_cases))

    def p_values(self, scores: Doubles) -> Doubles:
        """The predictive chance of a higher score: a Lomax tail, since the scale is estimated."""
        excess = np.maximum(scores - self.start, 0) / self.scale
        return np.asarray(SAFETY * (1 - TAIL_START) * (1 + excess / self.n_cases) ** -self.n_cases)


@dataclass(frozen=True, eq=False)
class Calibration:
    """The distribution of a reference's held-out scores, in which each cluster weighs 1."""

    steps: Doubles
    weight_from: Doubles
    tail: Tail

    @classmethod
    def fit(cls, scores: Doubles, clusters: Rows, odd_share: float) -> Calibration:
        steps, at = np.unique(_rounded(scores), return_inverse=True)
        weights = np.bincount(at, 1 / np.bincount(clusters)[clusters])
        weight_from = np.r_[np.cumsum(weights[::-1])[::-1], 0]
        return cls(steps, weight_from, Tail.fit(scores, clusters, odd_share))

    def p_values(self, scores: Doubles, clusters: Rows | None = None) -> Doubles:
        """Of new samples; or, given their `clusters`, of those that it was fitted to."""
        rounded, total = _rounded(scores), self.weight_from[0] + 1
        as_high = self.weight_from[np.searchsorted(self.steps, rounded)]
        if clusters is not None:
            own = pd.Series(rounded).groupby(clusters).rank(method="max", ascending=False, pct=True)
            as_high, total = as_high - own.to_numpy(), total - 1
        return np.asarray(np.minimum((1 + as_high) / total, self.tail.p_values(scores)).clip(0, 1))


def _rounded(scores: Doubles) -> Doubles:
    return np.round(scores, 2)
