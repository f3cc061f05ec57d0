"""The `variables` and `test` steps: which variables predict, and which carry information."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..features import grouping
from ..runner import Runner
from ..selection.elimination import Scale, eliminate, importance_table, ranked
from ..selection.resampling import Split
from ..selection.shadow_stage import ShadowSettings
from ..selection.shadows import shadow_test
from .study import Study

P_VALUES = ["p_value", "p_fdr", "p_fwer"]

_MAX_LEADING = 6
_LEADING_SHARE = 0.02


def select_variables(
    study: Study, runner: Runner, keep: Iterable[str], scale: Scale
) -> dict[str, Any]:
    found = eliminate(
        runner,
        grouping.by_variable(study.columns),
        study.splits,
        seed=(study.seed, 1),
        kept=study.kept,
        keep=keep,
        scale=scale,
    )
    return {"variables": found.table, "error_curve": found.error_curve, "cv_score": found.cv_score}


def rank_variables(study: Study, runner: Runner, scale: Scale) -> pd.DataFrame:
    """The ranking of one forest, for an analysis without elimination."""
    groups = study.thresholded(grouping.by_variable(study.columns))
    everything, seed = Split.whole(len(study.outcome)), np.random.SeedSequence((study.seed, 1))
    forest = runner.data.assess(list(groups.values()), everything, seed)
    table = importance_table(groups, forest.importance, groups.values())
    score = table["rescaled" if scale == "rescaled" else "importance"].to_numpy()
    return ranked(table, np.argsort(-score, kind="stable"))


def find_significant(
    study: Study, runner: Runner, table: pd.DataFrame, alpha: float
) -> dict[str, Any]:
    groups = study.thresholded(grouping.by_variable(study.columns))
    found = shadow_test(runner, groups, ShadowSettings(alpha), (study.seed, 2))
    return {"variables": table.join(found.table[P_VALUES]), "history": found.history}


def leading_variables(study: Study, table: pd.DataFrame) -> list[str]:
    """The best few curves or bundles that are selected or hold a share of the importance."""
    importance = table["importance"].clip(lower=0)
    matters = (importance >= _LEADING_SHARE * importance.sum()) | table.get("selected", False)
    with_curves = [name for name in table.index if study.curves_of([name])]
    return [name for name in with_curves if matters[name]][:_MAX_LEADING] or with_curves[:1]
