"""Choosing the number of groups from held-out predictions, and scoring that choice."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..core.aliases import Arrays, Doubles, Mask, Rows
from ..design.outcome import Outcome
from .splits import Split

_BETTER_THAN_NOTHING = 2.0  # standard errors of the gain over the empty set


class Validation:
    """Each row's held-out loss with at most k groups, for every k that some split reached."""

    def __init__(self, outcome: Outcome, splits: Sequence[Split], paths: Sequence[Arrays]) -> None:
        self._outcome, self._splits, self._paths = outcome, splits, paths
        self.sizes = np.unique(np.concatenate([path["sizes"] for path in paths]))
        self._rows = np.unique(np.concatenate([split.held_out for split in splits]))
        sums, counts = np.zeros((len(self.sizes), len(self._rows))), np.zeros(len(self._rows))
        for split, path in zip(splits, paths, strict=True):
            errors = _predictions(path, self.sizes) - outcome.targets[split.held_out]
            at = np.searchsorted(self._rows, split.held_out)
            sums[:, at] += np.square(errors).sum(axis=2)
            counts[at] += 1
        self._losses = sums / counts

    def _mean_and_error(self, losses: Doubles, used: Mask) -> tuple[Doubles, Doubles]:
        """Means with equal weight for each class; standard errors that count clusters."""
        outcome = self._outcome.take(self._rows[used])
        weights, losses = outcome.weights / outcome.weights.sum(), losses[:, used]
        class_means = losses @ np.eye(len(outcome.counts()))[outcome.strata]
        class_means /= np.maximum(outcome.counts(), 1)
        deviations = (losses - class_means[:, outcome.strata]) * weights
        by_cluster = np.array([np.bincount(outcome.design.units, each) for each in deviations])
        n = outcome.design.n_units
        return losses @ weights, np.sqrt(np.square(by_cluster).sum(axis=1) * n / max(n - 1, 1))

    def curve(self) -> pd.DataFrame:
        error, se = self._mean_and_error(self._losses, np.ones(len(self._rows), bool))
        return pd.DataFrame({"n_groups": self.sizes, "error": error, "se": se})

    def choose_size(self, without: Split | None = None) -> int:
        """The smallest size within one standard error of the best, ignoring one split's rows."""
        used = ~np.isin(self._rows, [] if without is None else without.held_out)
        error, se = self._mean_and_error(self._losses, used)
        best = int(error.argmin())
        if self.sizes[0] == 0:
            # The best of many sizes beats the empty set by luck alone, so it must do so clearly.
            gain, gain_se = self._mean_and_error(self._losses[[0]] - self._losses[[best]], used)
            if gain[0] <= _BETTER_THAN_NOTHING * gain_se[0]:
                return 0
            error[0] = np.inf
        return int(self.sizes[np.argmax(error <= error[best] + se[best])])

    def score(self, sizes: Sequence[int]) -> float:
        """R², or balanced accuracy, with each split at its own size."""
        rows = np.concatenate([split.held_out for split in self._splits])
        pairs = zip(self._paths, sizes, strict=True)
        predicted = np.vstack([_predictions(path, np.array([size]))[0] for path, size in pairs])
        outcome = self._outcome.take(rows)
        if outcome.classes:
            return outcome.accuracy(predicted)
        return float(
            1 - np.mean(np.square(predicted[:, 0] - outcome.values)) / outcome.values.var()
        )


def _predictions(path: Arrays, sizes: Rows) -> Doubles:
    """(sizes, rows, outputs), from the path's largest set within each size."""
    return np.asarray(path["predictions"][np.argmax(path["sizes"] <= sizes[:, None], axis=1)])
