"""Attributing a curve's share of a prediction to its stretches of time, by occlusion."""

from collections.abc import Callable

import numpy as np

from ..core.aliases import Columns, Doubles, Floats
from ..features.summaries import equal_edges

_MIN_STRETCHES = 16  # so that the share of a short curve is still placed to a sixteenth of it


def stretch_edges(length: int) -> Columns:
    """The edges of equal stretches, as many as the root of the length or at least a few."""
    n_stretches = min(length, max(_MIN_STRETCHES, round(length**0.5)))
    return equal_edges(length, n_stretches)


def stretch_shares(
    score: Callable[[Floats], Doubles], values: Floats, reference: Floats, totals: Doubles
) -> Doubles:
    """Divide each sample's `totals` (samples, outputs) among the stretches of its curve.

    The `reference` curve is replaced by the sample's `values` a stretch at a time, once from the
    start and once from the end, and each stretch gets its mean change in the score. These are two
    antithetic orders of Shapley sampling (Mitchell, Cooper, Frank and Holmes, 2022). `score` takes
    the variants of all samples, one variant after another.

    Returns an array (samples, stretches, outputs).
    """
    edges = stretch_edges(values.shape[1])
    is_before = np.arange(values.shape[1]) < edges[:, None]
    variants = np.where(np.r_[is_before, ~is_before][:, None], values, reference)
    scores = score(variants.reshape(-1, values.shape[1])).reshape(2, len(edges), *totals.shape)
    shares = np.diff(scores[0] - scores[1], axis=0).transpose(1, 0, 2) / 2
    # The reference scores differently from the average sample, so a remainder is left. It is
    # divided in proportion to the squared shares.
    sizes = np.square(shares).sum(axis=2, keepdims=True) + np.finfo(float).tiny
    remainder = (totals - shares.sum(axis=1))[:, None]
    return np.asarray(shares + remainder * (sizes / sizes.sum(axis=1, keepdims=True)))
