"""Standard scores from winsorised moments, with each sample's own cluster left out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core.aliases import Mask, Rows
from .summaries import Singles, ratio

_LOST_DEGREES = 3  # of freedom: a new value's Student score then has variance 1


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


def quantiles(values: Singles, shares: tuple[float, ...]) -> list[Singles]:
    """Order statistics (summaries, 1) of the values that are not missing."""
    ordered, last = np.sort(values), _count(~np.isnan(values)) - 1
    return [np.take_along_axis(ordered, np.rint(s * last).astype(int), 1) for s in shares]


def fit_scales(winsorised: Singles, clusters: Rows, floor: float) -> tuple[Scale, Scale]:
    """The scale of all samples, and for each sample that of the clusters other than its own.

    `clusters` do not decrease. `floor` is added to the spread in quadrature.
    """
    known = ~np.isnan(winsorised)
    is_whole = known.all()
    values = winsorised if is_whole else np.where(known, winsorised, 0)
    counts = (known[:1] if is_whole else known).astype(np.float32)
    origin = values.sum(axis=1, keepdims=True) / np.maximum(_count(known), 1)
    values = (values - origin) * counts
    starts = np.flatnonzero(np.diff(clusters, prepend=-1))
    moments = [counts, values, np.square(values)]
    if len(starts) < len(clusters):
        moments = [np.add.reduceat(each, starts, axis=1) for each in moments]
    totals = [each.sum(axis=1, keepdims=True) for each in moments]

    def scale(count: Singles, total: Singles, squares: Singles) -> Scale:
        mean = ratio(total, count)
        variance = ratio(np.maximum(squares - total * mean, 0), count - _LOST_DEGREES)
        return Scale(origin + mean, np.sqrt(variance + np.float32(floor**2)))

    others = scale(*(total - own for total, own in zip(totals, moments, strict=True)))
    if len(starts) < len(clusters):
        sizes = np.diff(starts, append=len(clusters))
        others = Scale(np.repeat(others.centre, sizes, 1), np.repeat(others.spread, sizes, 1))
    return scale(*totals), others


def _count(known: Mask) -> Singles:
    if known.all():
        return np.full((len(known), 1), known.shape[1], np.float32)
    return np.asarray(known.sum(axis=1, keepdims=True), np.float32)
