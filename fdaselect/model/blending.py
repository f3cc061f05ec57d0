"""How much each member counts, from predictions of rows that it was not fitted on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.aliases import Doubles, Mask, Rows
from ..design.outcome import Outcome
from ..selection.splits import Split

_NEGLIGIBLE_WEIGHT = 0.02  # of all members' weights: such a member is not worth keeping
_ALL = slice(None)


def loss_shares(outcome: Outcome, rows: Rows) -> Doubles:
    """Each row's share of a mean loss over these rows, in which the classes count equally."""
    weights = 1 / outcome.counts(rows)[outcome.strata[rows]]
    return np.asarray(weights / weights.sum())


@dataclass(frozen=True, eq=False)
class Stack:
    """The members' `moves` (rows, members, outputs) from the `guesses` of the folds' training rows.

    A row comes once for each fold that held it out.
    """

    outcome: Outcome
    names: Sequence[str]
    rows: Rows
    folds: Rows
    guesses: Doubles
    moves: Doubles

    @classmethod
    def of(
        cls,
        outcome: Outcome,
        names: Sequence[str],
        splits: Sequence[Split],
        predictions: Sequence[Doubles],
    ) -> Stack:
        """From each split's predictions (held-out rows, members, outputs)."""
        folds = np.repeat(np.arange(len(splits)), [len(split.held_out) for split in splits])
        guesses = np.array([outcome.guess(split.training) for split in splits])[folds]
        rows = np.concatenate([split.held_out for split in splits])
        moves = np.concatenate(predictions) - guesses[:, None]
        return cls(outcome, names, rows, folds, guesses, moves)

    def weights(self, used: Mask | slice = _ALL) -> Doubles:
        """Of at least 0. The rows count for as many cases as they hold."""
        rows = self.rows[used]
        shares = loss_shares(self.outcome, rows)
        counts = shares / np.square(np.bincount(rows, shares)).sum()
        errors = self.outcome.targets[rows] - self.guesses[used]
        found = self.outcome.family.loss.stack(self.moves[used], errors, counts, self.names)
        return np.asarray(found * (found >= _NEGLIGIBLE_WEIGHT * found.sum()))

    def blend(self, weights: Doubles, used: Mask | slice = _ALL) -> Doubles:
        """(rows, outputs): numbers, or probabilities at equal class sizes."""
        loss, moved = self.outcome.family.loss, np.einsum("m,rmk->rk", weights, self.moves[used])
        return loss.predictions(loss.origin(self.guesses[used]) + moved)

    def beyond(self, fold: int) -> Mask:
        """The predictions of other rows than this fold's. A lone fold is too large to overfit."""
        others = ~np.isin(self.rows, self.rows[self.folds == fold])
        return others if others.any() else ~others

    def cross_fitted(self, fold: int) -> Doubles:
        """A fold's blend, with weights from the other rows."""
        return self.blend(self.weights(self.beyond(fold)), self.folds == fold)
