"""Sharing a curve's part in a prediction among its stretches."""

from collections.abc import Callable

import numpy as np

from ..core.aliases import Columns, Doubles, Floats

_MIN_STRETCHES = 16


def stretch_edges(length: int) -> Columns:
    """Equal stretches: the root of the length, which balances their number and their noise."""
    n_stretches = min(length, max(_MIN_STRETCHES, round(length**0.5)))
    return np.asarray(np.arange(n_stretches + 1) * length // n_stretches)


def stretch_shares(
    score: Callable[[Floats], Doubles], values: Floats, usual: Floats, totals: Doubles
) -> Doubles:
    """(samples, stretches, outputs), which add up to `totals` (samples, outputs).

    The `usual` curve becomes each sample's own, a stretch at a time, from the start and from the
    end: two antithetic orders of Shapley sampling (Mitchell, Cooper, Frank and Holmes, 2022).
    `score` takes the variants of all samples, one variant after another.
    """
    edges = stretch_edges(values.shape[1])
    is_before = np.arange(values.shape[1]) < edges[:, None]
    variants = np.where(np.r_[is_before, ~is_before][:, None], values, usual)
    scores = score(variants.reshape(-1, values.shape[1])).reshape(2, len(edges), *totals.shape)
    shares = np.diff(scores[0] - scores[1], axis=0).transpose(1, 0, 2) / 2
    # The usual curve is calmer than any sample, so something is left. It goes where the moves are.
    sizes = np.square(shares).sum(axis=2, keepdims=True) + np.finfo(float).tiny
    left = (totals - shares.sum(axis=1))[:, None]
    return np.asarray(shares + left * (sizes / sizes.sum(axis=1, keepdims=True)))
