"""The model that is kept, and its held-out predictions as tables."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from ..core.aliases import Doubles, Rows
from ..families.links import HeldOut
from ..model.fitting import fit_predictor, fit_to_parts
from ..model.judge import Judge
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
        return fit_predictor(study.curves.select(names), outcome, request.features, seed, n_jobs)
    parts = [part for each in judge.parts for part in each if part.input.group in names]
    return fit_to_parts(parts, outcome, judge.rows, seed, n_jobs)


def describe_held_out(study: Study, rows: Rows, predicted: Doubles) -> Findings:
    """From the first prediction of each row, on the scale on which the judge made it."""
    rows, first = np.unique(rows, return_index=True)
    predicted, outcome = predicted[first], study.outcome
    rng = study.request.rng("held-out rows")
    # Shuffled, so that the table tells nothing of which sample is which.
    shown = np.searchsorted(rows, rng.permutation(outcome.thin(rows, _MAX_KEPT_ROWS, rng)))
    allowed_for = (outcome.targets - study.learner.outcome.targets)[rows]
    held_out, family = (
        HeldOut(rows, predicted + allowed_for, outcome.design.units[rows]),
        outcome.family,
    )
    found = family.link.calibrate(family, held_out).describe(family, held_out)
    return cast(
        Findings, found | {"held_out": found["held_out"].iloc[shown].reset_index(drop=True)}
    )
