"""The `levels` step: at which scale the variables matter."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from ..core.aliases import Columns
from ..core.notes import Note
from ..features import grouping
from ..results import ALL_VARIABLES
from ..results.wording import periods
from ..selection.elimination import eliminate, group_index
from ..selection.learners import ForestLearner, ForestRunner
from ..selection.p_values import P_VALUES
from ..selection.shadow_plan import ShadowSettings
from ..selection.shadows import ShadowTest, shadow_test
from .adjusting import residualised_study
from .sharing import once_per_study
from .step import Findings, work_of
from .study import N_FOLDS, Study
from .supports import level_time_importance
from .variables import leading_variables

_BUDGET_SHARE = 0.4  # of that for variables: a level's columns are few and alike
_MAX_WORK = 20_000_000  # under a second: on large data, the test ends after two rounds
_RANKING_EFFORT = 0.25
_ACROSS = "levels across variables"

Levels = Mapping[str, Columns]


def compare_levels_across(study: Study, runner: ForestRunner) -> Findings:
    """Eliminate and test the levels of all variables together. It needs no other step."""
    study = residualised_study(study)
    if len(names := list(_levels_by_variable(study))) < 2:
        return {}
    across = {ALL_VARIABLES: grouping.by_level(study.columns, names)}
    runner = runner.on(study.learner).portion(0, 0.3)
    return {_ACROSS: _compare(study, runner, across, "shadow test across variables")}


def compare_levels(study: Study, found: Findings, runner: ForestRunner) -> Findings:
    """Eliminate and test the levels of each leading variable, and add those of all together."""
    study = residualised_study(study)
    runner, levels = runner.on(study.learner), _levels_by_variable(study)
    leading = leading_variables(study, found["variables"].drop(list(study.request.adjust_for)))
    if not (families := {name: levels[name] for name in leading if name in levels}):
        message = "Levels were skipped: only wavelet features of curves have any."
        return {"notes": (Note("dropped", message),)}
    curves = study.curves_of([*families])
    level_time = level_time_importance(study, runner.portion(0.3, 0.35), curves)
    # The outcome had a part in the choice of these variables, so the levels of all are counted.
    n_levels = sum(map(len, levels.values()))
    own = _compare(study, runner.portion(0.35, 1), families, "shadow test", n_levels)
    if across := found.get(_ACROSS):
        own = {key: pd.concat([own[key], across[key]], ignore_index=True) for key in own}
    return own | {"level_time": level_time}


def _levels_by_variable(study: Study) -> dict[str, Levels]:
    names = sorted(grouping.by_variable(study.columns).keys() - set(study.request.adjust_for))
    return {name: each for name in names if (each := grouping.by_level(study.columns, [name]))}


def _compare(
    study: Study,
    runner: ForestRunner,
    families: Mapping[str, Levels],
    test_name: str,
    n_levels: int | None = None,
) -> Findings:
    """The tables from one test of all these levels, and an elimination within each family."""
    test = _test(study, runner.portion(0, 0.6), families, n_levels)
    runner = runner.on(_ranking_learner(study)).portion(0.6, 1)
    tables, curves, stages = [], [], {test_name: test.stages}
    for k, (name, groups) in enumerate(families.items()):
        elimination = eliminate(
            runner.portion(k / len(families), (k + 1) / len(families)),
            groups,
            study.splits[:N_FOLDS],
            seed=study.request.stream("elimination of levels"),
            passed=study.passed,
            scale=study.request.level_scale,
            by_consensus=True,
        )
        bands = [_band(study, level, groups[level]) for level in elimination.table.index]
        keys = group_index((name, level) for level in elimination.table.index)
        p_values = test.table[P_VALUES].iloc[test.table.index.get_indexer(keys)]
        parts = (pd.DataFrame(bands), elimination.table, p_values)
        tables.append(pd.concat([each.reset_index(drop=True) for each in parts], axis=1))
        curves.append(elimination.error_curve)
        stages[f"elimination in {name}"] = elimination.stages
    return {
        "levels": _stacked(tables, list(families)),
        "level_error_curves": _stacked(curves, list(families)),
        "work": work_of("levels", stages),
    }


@once_per_study
def _ranking_learner(study: Study) -> ForestLearner:
    """A family has only a few levels to rank, so small forests suffice."""
    return replace(study.learner, effort=_RANKING_EFFORT * study.learner.effort)


def _test(
    study: Study, runner: ForestRunner, families: Mapping[str, Levels], n_levels: int | None = None
) -> ShadowTest:
    groups = {(name, k): each for name in sorted(families) for k, each in families[name].items()}
    request = study.request
    settings = ShadowSettings(
        request.alpha,
        preselection=(),
        effort=request.effort,
        budget_share=_BUDGET_SHARE,
        max_work=_MAX_WORK * request.effort,
    )
    seed = request.stream(f"test of levels, {ALL_VARIABLES in families}")
    return shadow_test(runner, study.thresholded(groups), settings, seed, n_levels)


def _band(study: Study, level: str, columns: Columns) -> dict[str, str | float]:
    rows = study.columns.iloc[columns]
    shortest, longest = float(rows["period_min"].min()), float(rows["period_max"].max())
    return {
        "level": level,
        "band": f"periods {periods(study.curves.time_unit, shortest, longest)}",
        "period_min": shortest,
        "period_max": longest,
        "frequency_min": 1 / longest,
        "frequency_max": 1 / shortest,
    }


def _stacked(tables: Sequence[pd.DataFrame], names: Sequence[str]) -> pd.DataFrame:
    stacked = pd.concat(tables, keys=names, names=["variable"])
    return stacked.reset_index("variable").reset_index(drop=True)
