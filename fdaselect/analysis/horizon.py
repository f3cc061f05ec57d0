"""The `horizon` step: how well the outcome is predicted from what was known up to each time."""

from collections.abc import Sequence
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone

from ..core.aliases import Arrays, Columns, Doubles
from ..core.notes import Note
from ..features import grouping
from ..features.transformers import WaveletFeatures
from ..inputs.curves import Curves, Variable
from ..inputs.truncation import values_known_by
from ..inputs.usable import flaw_of
from ..selection.choosing import least_that_predicts
from ..selection.elimination import count_hopeless
from ..selection.learners import ForestLearner, ForestRunner
from ..selection.splits import Split
from .adjusting import residualised_study
from .step import Findings
from .study import N_FOLDS, Study, completed, on_curves
from .subsets import fold_context, predict_by_fold, predict_with

_N_EVEN = 8  # cuts show the course
_N_REFINED = 6  # and these place its steepest rises to a sixty-fourth of the window or so
_N_COLUMNS = 512  # of each curve, where a few curves would get up to 2,048 and their summaries


def find_horizon(study: Study, found: Findings, runner: ForestRunner) -> Findings:
    """The step `horizon`: the held-out score from the curves up to each of several times.

    Each cut is made in the curves as they were given, before anything is filled or fitted.
    """
    if not study.curves.variables:
        return {"notes": (Note("dropped", "The horizon was skipped: there are no curves."),)}
    sign = -1 if study.curves.axis_falls else 1
    moments = np.unique(np.concatenate([sign * c.times for c in study.curves.variables.values()]))
    even = np.unique(np.linspace(0, len(moments) - 1, _N_EVEN + 1)[1:].round().astype(int))
    shortlists = [
        _shortlists(study, sign, moments[at], runner.portion(0, 0)) for at in even.tolist()
    ]
    scores, of_scalars = dict[int, tuple[float, float]](), dict[str, Doubles]()

    def measure(at: int) -> None:
        after = int(np.searchsorted(even, at))
        nearest = shortlists[max(after - 1, 0) : after + 1]
        by_fold = [set().union(*each) for each in zip(*nearest, strict=True)]
        given = study.source.select(sorted(set().union(*by_fold))).reordered(study.source_rows)
        start, end = np.array([len(scores), len(scores) + 1]) / (_N_EVEN + _N_REFINED)
        data = _known_by(given, sign, moments[at])
        scores[at] = _score(study, given, data, by_fold, of_scalars, runner.portion(start, end))

    for at in even.tolist():
        measure(at)
    for _ in range(_N_REFINED):
        places = np.array([-1, *sorted(scores)])
        rises = np.diff([study.outcome.chance_score, *(scores[at][0] for at in places[1:])])
        if len(gaps := np.flatnonzero(np.diff(places) > 1)):
            gap = gaps[(rises * np.sqrt(np.diff(places)))[gaps].argmax()]
            measure(int(places[gap] + places[gap + 1]) // 2)
    rows = [(sign * moments[at], *scores[at]) for at in sorted(scores)]
    return {"horizon": pd.DataFrame(rows, columns=["time", "score", "se"])}


def _shortlists(study: Study, sign: int, moment: float, runner: ForestRunner) -> list[set[str]]:
    """For each fold, the variables that are worth cutting and transforming again.

    Those are the scalars, the forced variables, and the curves that a forest on the fold's
    training rows has a use for, among the study's own columns that are centred by this moment.
    What those columns hold of later times can add a variable, but reaches no prediction.
    """
    study = residualised_study(study)
    table, forced = study.columns, set(study.request.keep)
    centres = sign * table["centre"].to_numpy(float)
    groups = study.thresholded(grouping.by_variable(table))
    forced |= {name for name in groups if not study.curves_of([name])}
    groups = {name: columns[~(centres[columns] > moment)] for name, columns in groups.items()}
    groups = {name: columns for name, columns in groups.items() if len(columns)}
    splits, names = study.splits[:N_FOLDS], list(groups)
    if not groups:
        return [forced] * len(splits)
    seed = study.request.stream("shortlists of the horizon")
    tasks = [(list(groups.values()), split, (*seed, k)) for k, split in enumerate(splits)]
    found = runner.on(study.learner).map(_useful_groups, tasks)
    return [forced | {names[k] for k in each["useful"]} for each in found]


def _useful_groups(
    learner: ForestLearner, task: tuple[Sequence[Columns], Split, tuple[int, ...]]
) -> Arrays:
    groups, split, seed = task
    forest = learner.assess(groups, split, np.random.SeedSequence(seed))
    ranked = np.argsort(-forest.importance, kind="stable")
    n_useful = len(ranked) - count_hopeless(forest.importance[ranked], forest.z[ranked])
    return {"useful": ranked[: max(n_useful, 1)]}


def _known_by(curves: Curves, sign: int, moment: float) -> dict[str, Variable]:
    """The scalars, and the usable part of each curve up to a moment of the flight."""
    data: dict[str, Variable] = {name: curves.part(name) for name in curves.scalars.columns}
    for name, curve in curves.variables.items():
        known = sign * curve.times <= moment
        if known.any() and flaw_of(values := values_known_by(curves, name, known)) is None:
            data[name] = replace(curve, values=values, times=curve.times[known])
    return data


def _score(
    study: Study,
    given: Curves,
    data: dict[str, Variable],
    by_fold: Sequence[set[str]],
    of_scalars: dict[str, Doubles],
    runner: ForestRunner,
) -> tuple[float, float]:
    """The held-out score of the model, each fold with its own variables, and its standard error.

    `of_scalars` keeps the predictions from the scalars alone, which most cuts share.
    """
    if not data:
        return study.outcome.chance_score, 0.0
    curves, _ = completed(given.with_data(data), study.outcome, study.request)
    earlier = on_curves(_with_fewer_columns(study), curves, N_FOLDS)
    context = fold_context(earlier)
    sets = [[name for name in context.groups if name in names] for names in by_fold]
    scalars = [name for name in context.groups if not earlier.curves_of([name])]
    rows, nested = predict_by_fold(earlier, runner, [sets])
    # Curves that say nothing yet only add noise, and nobody would then use them.
    if scalars:
        key = str(joblib.hash((context.scorer.rows, context.scorer.scalars)))
        if key not in of_scalars:
            of_scalars[key] = predict_with(earlier, runner.portion(1, 1), [scalars])[1][0]
        nested.append(of_scalars[key])
    predicted = least_that_predicts(context.scorer.outcome, context.splits[:N_FOLDS], nested)
    outcome = context.scorer.outcome.take(rows)
    (score,), (error,) = outcome.mean_and_error(outcome.row_scores(predicted)[None])
    return float(score), float(error)


def _with_fewer_columns(study: Study) -> Study:
    features = study.request.features
    if isinstance(features, WaveletFeatures) and features.max_coefficients == "auto":
        features = clone(features).set_params(max_coefficients=_N_COLUMNS)
    return replace(study, request=replace(study.request, features=features))
