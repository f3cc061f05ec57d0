"""Choosing the number of groups from held-out predictions, and scoring that choice."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..core.aliases import Arrays, Doubles, Mask, Rows
from ..design.outcome import Outcome
from .splits import Split

_CLEAR_DIFFERENCE = 2.0  # standard errors of the difference between two sizes
_CLEAR_COVARIANCE = 3.0
"""Standard errors of the covariance of outcome and prediction, which tests a nested model with more
power than the difference of their errors does (Clark and West, 2007)."""

_NEGLIGIBLE = 0.01  # of the least set's error: not worth another variable, however certain
_INVISIBLE_LOSS = (
    1e-4  # of the least set's error: no score shows it, however small its standard error
)
_ROUND_OFF = 1e-8  # of the outcome's variance: all that tells two exact fits apart


class HeldOutLosses:
    """Each row's held-out loss with at most k groups, for every k that some split reached."""

    def __init__(self, outcome: Outcome, splits: Sequence[Split], paths: Sequence[Arrays]) -> None:
        self._outcome, self._splits, self._paths = outcome, splits, paths
        self.sizes = np.unique(np.concatenate([path["sizes"] for path in paths]))
        self._rows = np.unique(np.concatenate([split.held_out for split in splits]))
        sums, counts = np.zeros((2, len(self.sizes), len(self._rows))), np.zeros(len(self._rows))
        for split, path in zip(splits, paths, strict=True):
            errors = predictions_at(path, self.sizes) - outcome.targets[split.held_out]
            at = np.searchsorted(self._rows, split.held_out)
            sums[0][:, at] += np.square(errors).sum(axis=2)
            sums[1][:, at] += (errors[0] * (errors[0] - errors)).sum(axis=2)
            counts[at] += 1
        self._losses, self._covariances = sums / counts

    def _mean_and_error(self, losses: Doubles, used: Mask) -> tuple[Doubles, Doubles]:
        return self._outcome.take(self._rows[used]).mean_and_error(losses[:, used])

    def curve(self) -> pd.DataFrame:
        error, se = self._mean_and_error(self._losses, np.ones(len(self._rows), bool))
        return pd.DataFrame({"n_groups": self.sizes, "error": error, "se": se})

    def choose_size(
        self, without: Split | None = None, *, paired: bool = False, least: int = 0
    ) -> int:
        """The one-standard-error rule (Breiman and others, 1984), on all rows but `without`'s.

        It takes the smallest size whose error is within one standard error of the lowest.
        With `paired`, sizes are also compared row by row: one that is clearly worse than the best
        is passed over, one that is neither clearly nor much worse will do, and a forced set stays
        alone unless it is clearly worse.
        No size is below `least`.
        """
        used = ~np.isin(self._rows, [] if without is None else without.held_out)
        error, se = self._mean_and_error(self._losses, used)
        best = int(np.where(self.sizes >= least, error, np.inf).argmin())
        loss, loss_se = self._mean_and_error(self._losses - self._losses[best], used)
        clearly_worse = loss > _CLEAR_DIFFERENCE * loss_se
        good = error <= error[best] + se[best]
        if paired:
            is_negligible = loss <= _NEGLIGIBLE * error[0]
            good = np.where(clearly_worse, good & is_negligible, good | is_negligible)
        good |= (
            loss
            <= _INVISIBLE_LOSS * error[0] + _ROUND_OFF * self._outcome.targets.var(axis=0).sum()
        )
        if self.sizes[0] == 0:
            # The best of many sizes beats the empty set by luck alone, so it must do so clearly.
            (covariance,), (own_se,) = self._mean_and_error(self._covariances[[best]], used)
            bar = _CLEAR_COVARIANCE * np.sqrt(used.mean())  # What it would be with all rows.
            good[0] = not (clearly_worse[0] or covariance > bar * own_se)
        elif paired:
            good[0] |= not clearly_worse[0]
        return int(self.sizes[(good & (self.sizes >= least)).argmax()])

    def held_out(self, sizes: Sequence[int]) -> tuple[Rows, Doubles]:
        """The splits' held-out rows in turn, and their predictions at each split's own size."""
        rows = np.concatenate([split.held_out for split in self._splits])
        pairs = zip(self._paths, sizes, strict=True)
        return rows, np.vstack([predictions_at(path, np.array([size]))[0] for path, size in pairs])

    def score(self, sizes: Sequence[int]) -> float:
        """R², or balanced accuracy, of `held_out`."""
        rows, predicted = self.held_out(sizes)
        return self._outcome.take(rows).score(predicted)


def least_that_predicts(
    outcome: Outcome, splits: Sequence[Split], nested: Sequence[Doubles]
) -> Doubles:
    """For each split, the predictions of the least model that the other splits show to be enough.

    `nested` has each model's predictions of the splits' held-out rows in turn, the largest model
    first. A guess comes last.
    """
    ends = np.cumsum([len(split.held_out) for split in splits])
    sizes, paths = np.arange(len(nested), -1, -1), list[Arrays]()
    for split, own in zip(splits, np.split(np.array(nested), ends[:-1], axis=1), strict=True):
        guess = np.broadcast_to(outcome.guess(split.training), own[:1].shape)
        paths.append({"sizes": sizes, "predictions": np.vstack([own, guess])})
    validation = HeldOutLosses(outcome, splits, paths)
    return validation.held_out([validation.choose_size(split, paired=True) for split in splits])[1]


def predictions_at(path: Arrays, sizes: Rows) -> Doubles:
    """The predictions (sizes, rows, outputs) of the path's largest set within each size."""
    return np.asarray(path["predictions"][np.argmax(path["sizes"] <= sizes[:, None], axis=1)])
