"""How much of `cv_score` each variable adds to the drivers and the forced variables."""

from collections.abc import Sequence

import numpy as np

from ..core.aliases import Doubles, Rows
from ..design.outcome import Outcome
from ..execution.threads import in_threads
from ..model.ridge import fit_ridges
from ..model.table import InputTable
from ..selection.learners import ForestRunner
from .study import N_FOLDS, Study
from .subsets import fold_context, predict_with

_N_COMPONENTS = 12  # of each block of columns; a variable with more to add would be a driver


def added_scores(study: Study, runner: ForestRunner, drivers: Sequence[str]) -> dict[str, float]:
    """What each variable adds to the held-out score of the drivers and the kept variables.

    For one of those, it is the loss when the model is refitted without it. For any other variable,
    it is the gain from a ridge regression of that model's residuals on it.
    """
    context = fold_context(study)
    inside = [name for name in context.groups if name in (*drivers, *study.request.keep)]
    fewer = [[other for other in inside if other != name] for name in inside]
    rows, (predicted, *without) = predict_with(study, runner, [inside, *fewer])
    outcome = context.scorer.outcome.take(rows)
    sizes = [len(split.held_out) for split in context.splits[:N_FOLDS]]
    folds, at = np.repeat(np.arange(len(sizes)), sizes), np.searchsorted(context.scorer.rows, rows)
    parts = dict(zip(context.groups, context.scorer.tables, strict=True))

    def score_with(name: str) -> float:
        return outcome.score(_add_ridge_correction(predicted, outcome, parts[name], at, folds))

    outside, score = [name for name in parts if name not in inside], outcome.score(predicted)
    more = in_threads(score_with, outside, study.request.n_jobs)
    # A model that does worse than guessing would not be used.
    less = (max(outcome.score(each), min(outcome.chance_score, score)) for each in without)
    added = {name: score - each for name, each in zip(inside, less, strict=True)}
    return added | {name: each - score for name, each in zip(outside, more, strict=True)}


def _add_ridge_correction(
    predicted: Doubles, outcome: Outcome, parts: Sequence[InputTable], at: Rows, folds: Rows
) -> Doubles:
    """Correct held-out predictions by a cross-validated ridge of their residuals on `parts`.

    `at` gives the predicted rows' positions in the parts, and `folds` each one's fold.
    """
    scores = [block.scores[at, :_N_COMPONENTS] for part in parts for block in part.blocks]
    if not scores:
        return predicted
    blocks = np.repeat(np.arange(len(scores)), [each.shape[1] for each in scores])
    Z, corrected = np.hstack(scores, dtype=float), predicted.copy()
    residual = outcome.targets - predicted
    scale = residual.std() or 1.0
    for fold in range(folds.max() + 1):
        used = folds != fold
        weights = outcome.weights[used] / outcome.weights[used].mean()
        centred, root = Z - np.average(Z[used], axis=0, weights=weights), np.sqrt(weights)[:, None]
        fitted = fit_ridges(centred[used] * root, residual[used] * root / scale, blocks, used.sum())
        corrected[~used] += centred[~used] @ next(fitted) * scale
    return corrected
