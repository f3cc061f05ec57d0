"""Validation splits and row shuffles that keep clusters whole."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..outcome import Outcome

Rows = NDArray[np.intp]

MIN_ROWS = 10
MIN_CLUSTERS_TO_SPLIT = 5
MIN_CLUSTERS_TO_TEST = 8
_MAX_HELD_OUT = 3000
_MIN_STRATUM = 6


@dataclass(frozen=True, eq=False)
class Split:
    training: Rows
    held_out: Rows

    @classmethod
    def whole(cls, n_rows: int) -> "Split":
        return cls(np.arange(n_rows), np.arange(0))


def check_size(outcome: Outcome, min_clusters: int) -> None:
    if len(outcome) < MIN_ROWS:
        raise InputError(
            f"Too few rows: {len(outcome)} samples, and at least {MIN_ROWS} are needed."
        )
    if outcome.n_clusters < min_clusters:
        raise InputError(
            f"Too few clusters: {outcome.n_clusters}, and at least {min_clusters} are needed, "
            "because each cluster counts as one independent case. Use a finer cluster (the flight "
            "rather than the aircraft), or analyse one cluster at a time."
        )


def make_splits(
    outcome: Outcome, n_folds: int, n_repeats: int, rng: np.random.Generator
) -> list[Split]:
    """Repeated folds of whole clusters, with the rare classes spread evenly over the folds."""
    n_folds = min(n_folds, outcome.n_clusters)
    n_repeats = n_repeats or (3 if len(outcome) < 1000 else 2 if len(outcome) < 10_000 else 1)
    rarity = np.argsort(np.argsort(outcome.counts(), kind="stable"))[outcome.strata]
    rarest = np.full(outcome.n_clusters, len(outcome))
    np.minimum.at(rarest, outcome.clusters, rarity)
    splits = []
    for _ in range(n_repeats):
        fold_of = np.empty(outcome.n_clusters, np.intp)
        fold_of[np.lexsort((rng.random(len(rarest)), rarest))] = np.arange(len(rarest)) % n_folds
        for fold in range(n_folds):
            out = fold_of[outcome.clusters] == fold
            held_out = outcome.thin(np.flatnonzero(out), _MAX_HELD_OUT, rng)
            splits.append(Split(np.flatnonzero(~out), held_out))
    return splits


def shuffle_rows(outcome: Outcome, rng: np.random.Generator) -> Rows:
    """For each row, the row whose data it gets under the null hypothesis.

    Every cluster takes its rows from one donor cluster of similar size, so that whatever its rows
    share survives the shuffle. A smaller donor gives some rows twice, which makes chance
    associations stronger and so errs on the safe side.
    """
    if not outcome.clustered:
        return rng.permutation(len(outcome))
    clusters, sizes = outcome.clusters, np.bincount(outcome.clusters)
    strata = _size_strata(sizes)
    donor_of = np.empty(len(sizes), np.intp)
    donor_of[np.argsort(strata, kind="stable")] = np.lexsort((rng.random(len(sizes)), strata))
    starts = np.cumsum(sizes) - sizes
    by_cluster = np.argsort(clusters, kind="stable")
    position = np.empty(len(outcome), np.intp)
    position[by_cluster] = np.arange(len(outcome)) - starts[clusters[by_cluster]]
    # Rows keep their order, stretched to the donor's length, since neighbours are often alike.
    donors = donor_of[clusters]
    share = (position + rng.random(len(sizes))[clusters]) / sizes[clusters]
    return np.asarray(by_cluster[starts[donors] + (share * sizes[donors]).astype(np.intp)])


def _size_strata(sizes: Rows) -> Rows:
    """Number runs of neighbouring sizes, each with enough clusters to shuffle."""
    _, index, counts = np.unique(sizes, return_inverse=True, return_counts=True)
    strata = np.zeros(len(counts), np.intp)
    filled, remaining = 0, len(sizes)
    for k, count in enumerate(counts[:-1]):
        filled, remaining = filled + count, remaining - count
        closes = min(filled, remaining) >= _MIN_STRATUM
        strata[k + 1], filled = strata[k] + closes, 0 if closes else filled
    return strata[index]
