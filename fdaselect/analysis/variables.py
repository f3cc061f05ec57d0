"""The `variables` step: which variables predict."""

import numpy as np
import pandas as pd

from ..features import grouping
from ..selection.elimination import importance_table, ranked
from ..selection.learners import ForestRunner
from ..selection.splits import Split
from .bands import find_bands
from .prediction import keep_model
from .step import FOLLOW_UP, Findings, work_of
from .study import Study
from .subsets import eliminate_variables

_MAX_LEADING = 6  # as many as one figure can show
_LEADING_SHARE = 0.02  # of all importance


def select_variables(study: Study, found: Findings, runner: ForestRunner) -> Findings:
    """The step `variables`: recursive elimination, and the model of what it selects."""
    elimination = eliminate_variables(study, runner.portion(0, 0.8))
    table, measured = elimination.table, rank_variables(study)
    guide = table["rescaled" if study.request.scale == "rescaled" else "importance"]
    table = table.assign(
        importance=measured["importance"], rescaled=measured["rescaled"], elimination_score=guide
    )
    selected = list(table.index[table["selected"]])
    return {
        FOLLOW_UP: lambda: keep_model(study, elimination) | {"bands": find_bands(study, selected)},
        "variables": table,
        "error_curve": elimination.error_curve,
        "work": work_of("variables", {"elimination": elimination.stages}),
    }


def rank_variables(study: Study) -> pd.DataFrame:
    """The grouped permutation importance in one forest of all variables, and the ranking by it."""
    groups = study.thresholded(grouping.by_variable(study.columns))
    seed = np.random.SeedSequence(study.request.stream("ranking"))
    forest = study.learner.assess(list(groups.values()), Split.whole(len(study.outcome)), seed)
    table = importance_table(groups, forest.importance, groups.values())
    score = table["rescaled" if study.request.scale == "rescaled" else "importance"].to_numpy()
    return ranked(table, np.argsort(-score, kind="stable"))


def leading_variables(study: Study, table: pd.DataFrame) -> list[str]:
    """The `level_variables`, or else the best few curves that are selected or important."""
    if wanted := [name for name in study.request.level_variables if name in table.index]:
        return wanted
    importance = table["importance"].clip(lower=0)
    matters = (importance >= _LEADING_SHARE * importance.sum()) | table.get("selected", False)
    with_curves = [name for name in table.index if study.curves_of([name])]
    return [name for name in with_curves if matters[name]][:_MAX_LEADING] or with_curves[:1]
