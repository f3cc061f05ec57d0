"""Shortening a long curve to the means of consecutive bins of samples."""

import numpy as np

from ..core.aliases import Columns, Doubles, Floats

MAX_BINS = 512
"""Bounds the cost of pulses and waveforms, whose searches weigh every pair of bins."""


def bin_means(values: Floats, limit: int = MAX_BINS) -> tuple[Doubles, Columns]:
    """Average curves (rows, times) in at most `limit` bins; a shorter curve stays as it is.

    Returns the means (rows, bins), and the bins' edges as positions of samples.
    """
    n_times = values.shape[1]
    edges = np.r_[np.arange(0, n_times, -(-n_times // limit)), n_times]
    if len(edges) > n_times:
        return np.asarray(values, float), edges
    return np.add.reduceat(values, edges[:-1], axis=1, dtype=float) / np.diff(edges), edges
