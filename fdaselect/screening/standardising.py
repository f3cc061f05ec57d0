"""Robust centres and spreads, with each sample's own cluster left out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core.aliases import Floats, Rows
from .summaries import Singles, ratio

_LOST_DEGREES = 3  # of freedom: a new value's Student score then has a variance near 1
_GAP_RATIO = 8.0  # an exponential spacing exceeds so many means once in 3,000


@dataclass(frozen=True, eq=False)
class Scale:
    """The centre and spread (summaries, 1) of a reference. NaN where it has too few values."""

    centre: Singles
    spread: Singles

    def scores(self, departures: Singles) -> Singles:
        """From departures (summaries, samples) from the centre. A missing one scores 0."""
        found = departures / self.spread
        found[np.isnan(found)] = 0
        return found


def quantiles(values: Singles, *shares: float) -> list[Singles]:
    """Order statistics (summaries, 1) of the values that are not missing."""
    ordered = np.sort(values)
    last = np.full((len(values), 1), values.shape[1] - 1)
    if np.isnan(ordered[:, -1]).any():
        last -= np.isnan(ordered).sum(axis=1, keepdims=True)
    return [np.take_along_axis(ordered, np.rint(s * last).astype(int), 1) for s in shares]


def fit_scales(values: Singles, clusters: Rows, least_spread: float) -> tuple[Scale, Scale]:
    """Means and deviations: of all samples, and for each sample of the clusters but its own.

    `clusters` do not decrease. The least spread is added in quadrature.
    """
    known = ~np.isnan(values)
    if known.all():
        known = known[:1]
    else:
        values = np.where(known, values, 0)
    counts = known.astype(np.float32)
    # About their mean, squares keep their digits in single precision.
    origin = values.sum(axis=1, keepdims=True) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    centred = (values - origin) * counts
    moments = [counts, centred, np.square(centred)]
    starts = np.flatnonzero(np.diff(clusters, prepend=-1))
    if has_clusters := len(starts) < len(clusters):
        moments = [np.add.reduceat(each, starts, axis=1) for each in moments]
    totals = [each.sum(axis=1, keepdims=True) for each in moments]

    def scale(count: Singles, total: Singles, squares: Singles) -> Scale:
        mean = ratio(total, count)
        variance = ratio(np.maximum(squares - total * mean, 0), count - _LOST_DEGREES)
        return Scale(origin + mean, np.sqrt(variance + np.float32(least_spread**2)))

    others = scale(*(total - own for total, own in zip(totals, moments, strict=True)))
    if has_clusters:
        sizes = np.diff(starts, append=len(clusters))
        others = Scale(np.repeat(others.centre, sizes, 1), np.repeat(others.spread, sizes, 1))
    return scale(*totals), others


def last_before_gap(values: Floats, odd_share: float, least_scale: float) -> Floats:
    """(summaries, 1): the value below the innermost gap among the top `odd_share`, or the highest.

    In an exponential tail each spacing, times the number of values above it, has the same mean
    (Rényi, 1953). A gap is such a spacing that is far above the mean of those below it.
    """
    if not odd_share:
        return np.asarray(values.max(axis=1, keepdims=True))
    ordered = np.sort(values)
    n_above = np.arange(values.shape[1] - 1, 0, -1, dtype=np.float32)
    spacings = np.diff(ordered) * n_above
    n_below = np.maximum(np.cumsum(spacings > 0, axis=1) - 1, 1)
    means_below = (np.cumsum(spacings, axis=1) - spacings) / n_below
    is_gap = spacings > _GAP_RATIO * np.maximum(means_below, least_scale)
    is_gap &= n_above <= np.ceil(odd_share * values.shape[1])
    first = np.c_[is_gap, np.ones(len(values), bool)].argmax(axis=1, keepdims=True)
    return np.take_along_axis(ordered, first, 1)
