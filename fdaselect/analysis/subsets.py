"""Scoring subsets of the variables with the model: in an elimination, and for given subsets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.aliases import Arrays, Columns, Doubles, Floats, Mask, Rows
from ..features import grouping
from ..forest import CodedColumns
from ..model.fitting import max_rows
from ..model.members import MAX_COMPONENTS, quick_member_names
from ..model.subset_scorer import SubsetScorer, blend_paths
from ..model.table import tabulate_inputs
from ..selection.elimination import Elimination, eliminate, usable_columns
from ..selection.learners import ForestLearner, ForestRunner
from ..selection.splits import Split
from .adjusting import covariate_names, residualised_study, with_residualised_curves
from .sharing import once_per_study
from .study import N_FOLDS, Study

_FOREST_EFFORT = 0.3  # the linear members carry most of the prediction
_PREDICTION_EFFORT = 0.7  # of those trees: enough to predict, where nothing is ranked


@dataclass(frozen=True, eq=False)
class FoldContext:
    """The scorer of subsets, each variable's columns, and the splits within the scorer's rows."""

    scorer: SubsetScorer
    groups: dict[str, Columns]
    splits: Sequence[Split]
    passed: Mask


@once_per_study
def fold_context(given: Study) -> FoldContext:
    """What scoring a subset needs, made once for a study.

    Curves are residualised on the variables in `adjust_for`, so that none is selected as an echo.
    """
    study, beyond = with_residualised_curves(given), residualised_study(given)
    request, outcome, curves = study.request, study.outcome, study.curves
    # One repeat of the folds fewer than the study has, since the model varies less than a forest.
    splits = study.splits[: max(len(study.splits) - N_FOLDS, N_FOLDS)]
    rows = np.unique(np.concatenate([split.held_out for split in splits]))
    rows = outcome.thin(rows, max_rows(curves), request.rng("rows of the model"))
    some, known = curves if len(rows) == len(curves) else curves[rows], covariate_names(study)
    others = [name for name in curves.names if name not in known]
    parts, scalars = [], dict[str, Floats]()
    for names, design in ((known, outcome.design), (others, beyond.outcome.design)):
        if names:
            own = some.with_data({name: some.part(name) for name in names})
            adjust = None if design.nuisance is None else design.take(rows).adjust
            made = tabulate_inputs(
                own, request.features, MAX_COMPONENTS, adjust, request.n_jobs, study.learned
            )
            inputs = [part.input for part in made if part.is_scalar]
            scalars |= {each.name: design.adjust(each.columns(curves)) for each in inputs}
            parts += made
    groups, owners = grouping.by_variable(study.columns), np.empty(len(study.columns), np.intp)
    for k, columns in enumerate(groups.values()):
        owners[columns] = k
    by_group = [[part for part in parts if part.input.group == name] for name in groups]
    splits = [Split(each.training, np.intersect1d(each.held_out, rows)) for each in splits]
    scorer = SubsetScorer(_forest(study, beyond), owners, by_group, rows, scalars)
    return FoldContext(
        scorer, groups, [split for split in splits if len(split.held_out)], study.passed
    )


def _forest(study: Study, beyond: Study) -> ForestLearner:
    """The scorer's forest: on the known variables as they are, and the others residualised."""
    learner = replace(study.learner, effort=_FOREST_EFFORT * study.learner.effort)
    if not study.request.adjust_for:
        return learner
    is_known = study.columns["variable"].isin(covariate_names(study)).to_numpy()
    codes = np.where(is_known, learner.coded.codes, beyond.learner.coded.codes)
    return replace(learner, coded=CodedColumns(codes, learner.coded.categorical))


def eliminate_variables(study: Study, runner: ForestRunner) -> Elimination:
    context = fold_context(study)
    return eliminate(
        runner.on(context.scorer),
        context.groups,
        context.splits,
        seed=study.request.stream("elimination"),
        passed=context.passed,
        combine=blend_paths,
        by_consensus=True,
        keep=[name for name in study.request.keep if name in context.groups],
        scale=study.request.scale,
    )


@dataclass(frozen=True, eq=False)
class _PredictionTask:
    groups: Sequence[Columns]
    split: Split
    seed: tuple[int, ...]


def predict_with(
    study: Study, runner: ForestRunner, sets: Sequence[Sequence[str]]
) -> tuple[Rows, list[Doubles]]:
    """The held-out rows of one round of folds, and their predictions from each set of variables."""
    return predict_by_fold(study, runner, [[names] * N_FOLDS for names in sets])


def predict_by_fold(
    study: Study, runner: ForestRunner, models: Sequence[Sequence[Sequence[str]]]
) -> tuple[Rows, list[Doubles]]:
    """As `predict_with`, where each model has a set of variables for each fold."""
    context, seed = fold_context(study), study.request.stream("given sets")
    splits = context.splits[:N_FOLDS]
    tasks = [
        _PredictionTask(
            [usable_columns(context.groups[n], context.passed[k]) for n in names], split, (*seed, k)
        )
        for sets in models
        for k, (split, names) in enumerate(zip(splits, sets, strict=False), 1)
    ]
    found, predictions = iter(runner.on(context.scorer).map(_predict, tasks)), []
    for _ in models:
        paths = blend_paths(context.scorer.outcome, splits, [next(found) for _ in splits])
        predictions.append(np.vstack([path["predictions"][0] for path in paths]))
    return np.concatenate([split.held_out for split in splits]), predictions


def _predict(scorer: SubsetScorer, task: _PredictionTask) -> Arrays:
    """The members' predictions, as a path of one step. Without variables, each member guesses."""
    split, outcome = task.split, scorer.outcome
    if task.groups:
        light = replace(
            scorer, forest=replace(scorer.forest, effort=_PREDICTION_EFFORT * scorer.forest.effort)
        )
        measures = light.assess(task.groups, split, np.random.SeedSequence(task.seed))
        members = measures.prediction[split.held_out]
    else:
        shape = len(split.held_out), len(quick_member_names(outcome)), 1
        members = np.tile(outcome.guess(split.training), shape)
    return {"sizes": np.ones(1, int), "predictions": members[None]}
