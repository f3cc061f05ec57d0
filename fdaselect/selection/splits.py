"""Validation splits that keep the design's units whole."""

from dataclasses import dataclass

import numpy as np

from ..core.aliases import Rows
from ..design.outcome import Outcome

_MAX_HELD_OUT = 3000  # rows give a fold's error to a few percent


@dataclass(frozen=True, eq=False)
class Split:
    training: Rows
    held_out: Rows

    @classmethod
    def whole(cls, n_rows: int) -> "Split":
        return cls(np.arange(n_rows), np.arange(0))


def make_splits(
    outcome: Outcome, n_folds: int, n_repeats: int, rng: np.random.Generator
) -> list[Split]:
    """Repeated folds of whole units, or of whole blocks if there is one for each fold.

    Rare classes, events, and low and high numbers are spread evenly over the folds.
    """
    design = outcome.design
    units = design.blocks if design.n_blocks >= n_folds else design.units
    sizes = np.bincount(units)
    n_folds = min(n_folds, len(sizes))
    n_repeats = n_repeats or (3 if len(outcome) < 1000 else 2 if len(outcome) < 10_000 else 1)
    rarity = np.argsort(np.argsort(outcome.counts(), kind="stable"))[outcome.strata]
    rarest = np.full(len(sizes), len(outcome))
    np.minimum.at(rarest, units, rarity)
    means = [np.bincount(units, each) / sizes for each in (outcome.values, outcome.family.is_exact)]
    splits = []
    for _ in range(n_repeats):
        # Neighbours in this order are dealt to different folds, and which to which is left open.
        in_order = np.lexsort((rng.random(len(sizes)), *means, rarest))
        stratum = (2 * rarest + (means[1] > 0))[in_order]
        dealt = np.lexsort((rng.random(len(sizes)), stratum, np.arange(len(sizes)) // n_folds))
        fold_of = np.empty(len(sizes), np.intp)
        fold_of[in_order[dealt]] = np.arange(len(sizes)) % n_folds
        for fold in range(n_folds):
            out = fold_of[units] == fold
            held_out = outcome.thin(np.flatnonzero(out), _MAX_HELD_OUT, rng)
            splits.append(Split(np.flatnonzero(~out), held_out))
    return splits
