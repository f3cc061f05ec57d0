"""The model that is kept, and its held-out predictions as tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import rankdata

from ..core.aliases import Doubles, Rows
from ..model.blending import class_prior
from ..model.fitting import fit_predictor, fit_to_parts
from ..model.judge import Judge
from ..model.link import Link
from ..model.predictor import Predictor
from .step import Findings
from .study import Study

_MAX_KEPT_ROWS = 2000  # as many points as a plot can show


def keep_model(study: Study, judge: Judge, names: Sequence[str]) -> Predictor:
    """The model of these variables. New samples have no cluster or date, so it is not adjusted."""
    request, outcome = study.request, study.outcome
    seed, n_jobs = request.stream("model"), request.n_jobs
    is_adjusted = outcome.design.nuisance is not None or request.adjust_for
    if names and (is_adjusted or len(judge.rows) < len(outcome)):
        model = fit_predictor(study.curves.select(names), outcome, request.features, seed, n_jobs)
    else:
        parts = [part for each in judge.parts for part in each if part.input.group in names]
        model = fit_to_parts(parts, outcome, judge.rows, seed, n_jobs)
    return replace(model, link=Link.between(outcome.values, study.recorded.values))


def describe_held_out(study: Study, rows: Rows, predicted: Doubles) -> Findings:
    """From the first prediction of each row, on the scale on which the judge made it."""
    rows, first = np.unique(rows, return_index=True)
    predicted, outcome = predicted[first], study.outcome
    rng = study.request.rng("held-out rows")
    # Shuffled, so that the table tells nothing of which sample is which.
    shown = np.searchsorted(rows, rng.permutation(outcome.thin(rows, _MAX_KEPT_ROWS, rng)))
    if not outcome.classes:
        allowed_for = (outcome.values - study.learner.outcome.values)[rows]
        values = Link.between(outcome.values, study.recorded.values)(predicted[:, 0] + allowed_for)
        table = pd.DataFrame({"observed": study.recorded.values[rows], "predicted": values})
        return {"held_out": table.iloc[shown].reset_index(drop=True)}
    labels, n = np.array([str(label) for label in outcome.classes]), len(outcome.classes)
    observed, called = outcome.strata[rows], predicted.argmax(axis=1)
    prior = class_prior(predicted, outcome, rows, outcome.counts())
    chances = softmax(np.log(np.maximum(predicted, np.finfo(float).tiny)) + prior, axis=1)
    table = pd.DataFrame({"observed": labels[observed], "predicted": labels[called]})
    table["probability"] = chances[:, 1] if n == 2 else chances[np.arange(len(rows)), called]
    confusion = pd.DataFrame({"observed": np.repeat(labels, n), "predicted": np.tile(labels, n)})
    return {
        "held_out": table.iloc[shown].reset_index(drop=True),
        "confusion": confusion.assign(count=np.bincount(observed * n + called, minlength=n * n)),
        "auc": _auc(predicted, observed),
    }


def _auc(chances: Doubles, observed: Rows) -> float:
    """Of each class against the others, averaged over the classes."""
    ranks, counts = rankdata(chances, axis=0), np.bincount(observed, minlength=chances.shape[1])
    sums = np.bincount(observed, ranks[np.arange(len(observed)), observed], len(counts))
    pairs = counts * (len(observed) - counts)
    return float(np.mean((sums - counts * (counts + 1) / 2)[pairs > 0] / pairs[pairs > 0]))
