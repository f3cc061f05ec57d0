"""Stacking (Wolpert, 1992): the members' weights in the blend, from held-out predictions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.aliases import Doubles, Mask, Rows
from ..design.outcome import Outcome
from ..selection.splits import Split

# A member with less of the total weight is dropped, which saves fitting, storing and running it.
_NEGLIGIBLE_WEIGHT = 0.02
_ALL = slice(None)


def balanced_weights(outcome: Outcome, rows: Rows) -> Doubles:
    """Weights of these rows that add up to 1, with an equal total for each class."""
    weights = 1 / outcome.counts(rows)[outcome.strata[rows]]
    return np.asarray(weights / weights.sum())


@dataclass(frozen=True, eq=False)
class HeldOutStack:
    """The members' held-out predictions in all folds, one below another.

    A sample has one entry for each fold that held it out.

    Attributes
    ----------
    outcome : Outcome
    names : sequence of str
        Of the members.
    rows, folds : arrays of shape (entries,)
        Each entry's row of the outcome, and the number of its fold.
    null_predictions : array of shape (entries, outputs)
        The prediction without any variable: the mean of the fold's training rows.
    deviations : array of shape (entries, members, outputs)
        Each member's prediction less the null prediction.
    """

    outcome: Outcome
    names: Sequence[str]
    rows: Rows
    folds: Rows
    null_predictions: Doubles
    deviations: Doubles

    @classmethod
    def of(
        cls,
        outcome: Outcome,
        names: Sequence[str],
        splits: Sequence[Split],
        predictions: Sequence[Doubles],
    ) -> HeldOutStack:
        """Stack the splits' `predictions`, each of shape (held-out rows, members, outputs)."""
        folds = np.repeat(np.arange(len(splits)), [len(split.held_out) for split in splits])
        null_predictions = np.array([outcome.guess(split.training) for split in splits])[folds]
        rows = np.concatenate([split.held_out for split in splits])
        deviations = np.concatenate(predictions) - null_predictions[:, None]
        return cls(outcome, names, rows, folds, null_predictions, deviations)

    def weights(self, used: Mask | slice = _ALL) -> Doubles:
        """Fit the members' weights, of at least 0 each, to the entries that are `used`.

        The entries are weighted to add up to the effective number of distinct rows (Kish, 1965), so
        that repeated folds do not count as more data.
        """
        rows = self.rows[used]
        row_weights = balanced_weights(self.outcome, rows)
        counts = row_weights / np.square(np.bincount(rows, row_weights)).sum()
        errors = self.outcome.targets[rows] - self.null_predictions[used]
        fitted = self.outcome.family.loss.stack(self.deviations[used], errors, counts, self.names)
        return np.asarray(fitted * (fitted >= _NEGLIGIBLE_WEIGHT * fitted.sum()))

    def blend(self, weights: Doubles, used: Mask | slice = _ALL) -> Doubles:
        """The blend (entries, outputs): numbers, or probabilities at equal class sizes."""
        loss = self.outcome.family.loss
        deviation = np.einsum("m,rmk->rk", weights, self.deviations[used])
        return loss.predictions(loss.origin(self.null_predictions[used]) + deviation)

    def rows_outside(self, fold: int) -> Mask:
        """Mark the entries of the rows that this fold did not hold out.

        If there are none, all are marked: a single fold is used only where it has enough rows that
        a few weights cannot overfit them.
        """
        others = ~np.isin(self.rows, self.rows[self.folds == fold])
        return others if others.any() else ~others

    def cross_fitted(self, fold: int) -> Doubles:
        """The blend's predictions in one fold, with weights that were fitted to the other rows."""
        return self.blend(self.weights(self.rows_outside(fold)), self.folds == fold)
