"""The model that is kept, its cross-validated scores, and its held-out predictions as tables."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain, compress, repeat
from typing import cast

import numpy as np

from ..core.aliases import Rows
from ..design.outcome import Outcome
from ..families.links import HeldOut
from ..model.fitting import CrossValidation, guessing, max_rows
from ..model.members import MAX_COMPONENTS, SelectionFold
from ..model.table import InputTable, tabulate_inputs
from ..results.checksums import sample_checksums
from ..selection.elimination import Elimination
from ..selection.splits import Split
from .step import Findings
from .study import N_FOLDS, Study
from .subsets import fold_context

_MAX_KEPT_ROWS = 2000  # as many points as a plot can show
_MAX_REPEATED_ROWS = 250  # with more, other folds move the score by under a hundredth


def keep_model(study: Study, elimination: Elimination) -> Findings:
    """Fit the model of the selected variables, and find its held-out scores and tables.

    New samples have no cluster or date, so the model and `cv_score` are not adjusted for any. Each
    fold fits the same members as the kept model, to the variables that it chose by itself.
    """
    context, outcome = fold_context(study), study.outcome
    selected = list(elimination.table.index[elimination.table["selected"]])
    chosen = [list(compress(context.groups, each)) for each in elimination.chosen]
    chosen = chosen[: None if len(outcome) <= _MAX_REPEATED_ROWS else N_FOLDS]
    scalars = [name for name in context.groups if not study.curves_of([name])]
    parts, rows = _unadjusted(study, set(selected).union(scalars, *chosen))
    model, held_out = guessing(outcome)
    found: Findings = {}
    if any(part.input.group in selected for part in parts):
        validation = _cross_validate(
            study, outcome, parts, rows, chosen, selected, ~elimination.chose_any
        )
        model, held_out = validation.predictor(), validation.held_out
        if on_new := validation.on_new_clusters:
            found["new_cluster_score"] = _score(outcome, on_new)
    model = model.with_reference(study.source, study.source_rows, outcome.design)
    found["model"] = model.on_grids_of(study.source)
    found["cv_score"] = _score(
        outcome, held_out._replace(predicted=model.link.bounded(held_out.predicted))
    )
    if len(scalars) < len(context.groups) and any(part.input.group in scalars for part in parts):
        alone = _cross_validate(study, outcome, parts, rows, [scalars] * N_FOLDS, scalars)
        found["scalar_score"] = _score(outcome, alone.held_out)
    if outcome.design.n_blocks > 1:
        found["within_score"] = elimination.cv_score
    elif outcome.design.contrast == "paired" or outcome.design.has_offsets:
        found["within_score"] = _score_within(study, chosen)
    tables = model.link.describe(outcome.family, held_out)
    checksums = sample_checksums(study.source, model.variables)
    checksums = checksums.iloc[study.source_rows[held_out.rows]]
    tables["samples"] = (
        tables["held_out"].set_axis(checksums.index).assign(checksum=checksums.array)
    )
    rng = study.request.rng("held-out rows")
    # Shuffled, so that the table tells nothing of which sample is which.
    shown = rng.permutation(outcome.thin(held_out.rows, _MAX_KEPT_ROWS, rng))
    table = tables["held_out"].iloc[np.searchsorted(held_out.rows, shown)].reset_index(drop=True)
    return found | cast(Findings, tables | {"held_out": table})


def _unadjusted(study: Study, names: Collection[str]) -> tuple[list[InputTable], Rows]:
    """The parts of these variables, and the rows that they hold."""
    scorer, request, outcome = fold_context(study).scorer, study.request, study.outcome
    is_adjusted = outcome.design.nuisance is not None or request.adjust_for
    if not names or not (is_adjusted or len(scorer.rows) < len(outcome)):
        return [part for each in scorer.tables for part in each], scorer.rows
    curves = study.curves.select(sorted(names))
    rows = outcome.thin(np.arange(len(outcome)), max_rows(curves), request.rng("model"))
    some = curves if len(rows) == len(curves) else curves[rows]
    return tabulate_inputs(some, request.features, MAX_COMPONENTS, n_jobs=request.n_jobs), rows


def _score_within(study: Study, chosen: Sequence[Sequence[str]]) -> float:
    """The score on departures from the cluster's mean, in clusters that were held out whole.

    A fold that chose nothing for new clusters takes all variables.
    """
    context = fold_context(study)
    sets, outcome = (
        [each or list(context.groups) for each in chosen[:N_FOLDS]],
        context.scorer.outcome,
    )
    outcome = outcome.less(outcome.targets - outcome.design.within(outcome.targets)) or outcome
    within, names = outcome.design.take(context.scorer.rows).within, set().union(*sets)
    parts = [
        p.with_rows_mapped(within)
        for each in context.scorer.tables
        for p in each
        if p.input.group in names
    ]
    return _score(
        outcome, _cross_validate(study, outcome, parts, context.scorer.rows, sets, names).held_out
    )


def _cross_validate(
    study: Study,
    outcome: Outcome,
    parts: Sequence[InputTable],
    rows: Rows,
    sets: Sequence[Collection[str]],
    kept: Collection[str],
    guesses: Iterable[bool] = (),
) -> CrossValidation:
    """Cross-validate a model of `kept`, with each of the first splits on one of the `sets`."""
    folds = []
    for split, names, guess in zip(
        fold_context(study).splits, sets, chain(guesses, repeat(False)), strict=False
    ):
        places = (np.flatnonzero(np.isin(rows, each)) for each in (split.training, split.held_out))
        folds.append(SelectionFold(Split(*places), names, guess))
    needed, request = set(kept).union(*sets), study.request
    own = [part for part in parts if part.input.group in needed]
    folds = [fold for fold in folds if len(fold.split.held_out)]
    return CrossValidation(
        own, kept, outcome, rows, folds, request.stream("model"), request.effort, request.n_jobs
    )


def _score(outcome: Outcome, held_out: HeldOut) -> float:
    return outcome.take(held_out.rows).score(held_out.predicted)
