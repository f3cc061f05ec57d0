"""How much each member counts, from predictions of rows that it was not fitted on."""

import numpy as np

from ..core.aliases import Doubles, Rows
from ..design.outcome import Outcome


def loss_shares(outcome: Outcome, rows: Rows) -> Doubles:
    """Each row's share of a mean loss over these rows, in which the classes count equally."""
    weights = 1 / outcome.counts(rows)[outcome.strata[rows]]
    return np.asarray(weights / weights.sum())


def _row_weights(outcome: Outcome, rows: Rows) -> Doubles:
    """The loss weights of rows that may repeat, adding up to the number of cases they hold."""
    weights = loss_shares(outcome, rows)
    by_row = np.bincount(rows, weights)
    return np.asarray(weights * by_row.sum() / np.square(by_row).sum())


def blend_weights(moves: Doubles, guesses: Doubles, outcome: Outcome, rows: Rows) -> Doubles:
    """Weights of at least 0 for the members' `moves` (rows, members, outputs) from `guesses`."""
    errors = outcome.targets[rows] - guesses
    return outcome.family.loss.stack(moves, errors, _row_weights(outcome, rows))


def blended(weights: Doubles, moves: Doubles, guesses: Doubles, outcome: Outcome) -> Doubles:
    """(rows, outputs): numbers, or probabilities at equal class sizes."""
    loss = outcome.family.loss
    return loss.predictions(loss.origin(guesses) + np.einsum("m,rmk->rk", weights, moves))
