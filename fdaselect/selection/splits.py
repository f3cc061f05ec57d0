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
    """Repeated folds of whole units, with rare classes and events spread evenly over them."""
    n_folds = min(n_folds, outcome.design.n_units)
    n_repeats = n_repeats or (3 if len(outcome) < 1000 else 2 if len(outcome) < 10_000 else 1)
    rarity = np.argsort(np.argsort(outcome.counts(), kind="stable"))[outcome.strata]
    rarest = np.full(outcome.design.n_units, len(outcome))
    np.minimum.at(rarest, outcome.design.units, rarity)
    event_share = np.bincount(outcome.design.units, outcome.family.is_exact) / outcome.design.sizes
    splits = []
    for _ in range(n_repeats):
        fold_of = np.empty(outcome.design.n_units, np.intp)
        dealt = np.lexsort((rng.random(len(rarest)), event_share, rarest))
        fold_of[dealt] = np.arange(len(rarest)) % n_folds
        for fold in range(n_folds):
            out = fold_of[outcome.design.units] == fold
            held_out = outcome.thin(np.flatnonzero(out), _MAX_HELD_OUT, rng)
            splits.append(Split(np.flatnonzero(~out), held_out))
    return splits
