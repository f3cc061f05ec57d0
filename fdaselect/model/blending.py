"""How much each member counts, from predictions of rows that it was not fitted on."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls
from scipy.special import softmax

from ..core.aliases import Doubles, Rows
from ..design.outcome import Outcome

_SHARE_SD = 0.3  # before any data, of a member's weight around an equal share
_LOGIT_SD = 8.0  # and of its weight in a logit: enough for certainty, yet finite without errors
_MAX_STEPS = 25
_SETTLED = 1e-2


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
    """Weights of at least 0 for the members' `moves` (rows, members, outputs) from `guesses`.

    For a number, the blend is the guess plus the weighted moves. For classes these are logits.
    """
    weights, targets, n_members = _row_weights(outcome, rows), outcome.targets[rows], moves.shape[1]
    if not outcome.classes:
        X, y = moves[:, :, 0], (targets - guesses)[:, 0]
        noise = np.average(np.square(X - y[:, None]), axis=0, weights=weights).min()
        gram = (X.T * weights) @ X
        pull = max(noise / _SHARE_SD**2, 1e-9 * gram.max()) or 1.0
        return _at_least_zero(
            gram + pull * np.eye(n_members), (X.T * weights) @ y + pull / n_members
        )
    found, pull = np.zeros(n_members), np.eye(n_members) / _LOGIT_SD**2
    flat = moves.transpose(1, 0, 2).reshape(n_members, -1)
    for _ in range(_MAX_STEPS):
        chances = blended(found, moves, guesses, outcome)
        means = np.einsum("rmk,rk->mr", moves, chances)
        curvature = (flat * (weights[:, None] * chances).ravel()) @ flat.T - (
            means * weights
        ) @ means.T
        slope = flat @ (weights[:, None] * (targets - chances)).ravel()
        before, found = found, _at_least_zero(curvature + pull, curvature @ found + slope)
        if np.abs(found - before).max() < _SETTLED:
            break
    return found


def blended(weights: Doubles, moves: Doubles, guesses: Doubles, outcome: Outcome) -> Doubles:
    """(rows, outputs): numbers, or probabilities at equal class sizes."""
    moved = np.einsum("m,rmk->rk", weights, moves)
    return np.asarray(softmax(moved, axis=1) if outcome.classes else guesses + moved)


def class_prior(chances: Doubles, outcome: Outcome, rows: Rows, counts: Rows) -> Doubles:
    """What to add to the logits so that each class is foretold as often as `counts` has it."""
    shares = np.maximum(counts, 0.5) / counts.sum()
    weights = (shares / np.maximum(outcome.counts(rows), 1))[outcome.strata[rows]]
    odds = shares.copy()
    for _ in range(_MAX_STEPS):
        shifted = chances * odds
        odds *= shares / (weights @ (shifted / shifted.sum(axis=1, keepdims=True)))
    return np.asarray(np.log(odds / odds.sum()))


def _at_least_zero(curvature: Doubles, target: Doubles) -> Doubles:
    """The least of w' curvature w / 2 - target' w."""
    factor = cholesky(curvature, check_finite=False)
    return np.asarray(nnls(factor, solve_triangular(factor, target, "T", check_finite=False))[0])
