"""Whether an outcome drifts with the dates of the logs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..base.aliases import Floats
from ..base.defaults import LEAST_CASES

_ALPHA = 0.05  # A drift seen by chance costs a little power; a missed one gives false drivers.
_N_WAVES = (1, 4, 12)  # a trend, a season or two, and changes within them
_MOST_CLASSES = 10  # the commonest; each further test would only weaken the others


def drifts(y: pd.Series, dates: Floats, logs: Sequence[str]) -> bool:
    """F tests of each log's mean outcome on slow cosines in the rank of its date.

    Numbers are ranked, and each class is tested against the rest. Bonferroni's bound joins the
    tests.
    """
    if y.dtype.kind in "fiu":
        scores = y.rank().to_frame()
    else:
        classes = y.value_counts().index[:_MOST_CLASSES]
        scores = pd.DataFrame({k: y == each for k, each in enumerate(classes[len(classes) == 2 :])})
    by_log = pd.Index(logs)
    means = scores.astype(float).groupby(by_log).mean().to_numpy()
    places = pd.Series(dates).groupby(by_log).min().rank().to_numpy()
    if (n_logs := len(places)) < LEAST_CASES or np.ptp(places) == 0:
        return False
    from scipy.special import fdtrc

    means = means - means.mean(axis=0)
    means = means[:, np.ptp(means, axis=0) > 0]
    counts = [count for count in _N_WAVES if 4 * count <= n_logs]
    least = 1.0
    for count in counts:
        waves = np.cos(np.pi * np.outer((places - 0.5) / n_logs, np.arange(1, count + 1)))
        waves -= waves.mean(axis=0)
        weights, _, rank, _ = np.linalg.lstsq(waves, means)
        explained, total = ((waves @ weights) ** 2).sum(axis=0), (means**2).sum(axis=0)
        free = n_logs - rank - 1
        ratios = explained / rank / (np.maximum(total - explained, 1e-12 * total) / free)
        least = min(least, float(fdtrc(rank, free, ratios).min(initial=1)))
    return bool(least * len(counts) * max(means.shape[1], 1) < _ALPHA)
