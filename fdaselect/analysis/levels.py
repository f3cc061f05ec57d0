"""The `levels` step: at which scale the variables matter."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..features import grouping
from ..features.thresholding import SMOOTH
from ..forest import Columns
from ..results import ALL_VARIABLES
from ..runner import Runner
from ..selection.elimination import Scale, eliminate, group_index
from ..selection.shadow_stage import ShadowSettings
from ..selection.shadows import shadow_test
from .study import N_FOLDS, Study
from .supports import level_time_importance
from .variables import P_VALUES

_EFFORT = 0.4
_MIN_TESTED_SHARE = 0.2


def analyze_levels(
    study: Study,
    runner: Runner,
    ranking: Sequence[str],
    chosen: Sequence[str],
    alpha: float,
    scale: Scale,
) -> dict[str, Any]:
    """Eliminate and test the levels of each chosen variable, and of all variables together."""
    levels = {name: grouping.by_level(study.columns, [name]) for name in sorted(ranking)}
    levels = {name: groups for name, groups in levels.items() if groups}
    chosen = [name for name in chosen if name in levels]
    if not chosen:
        return {}
    p_values = [_test_within(study, runner.portion(0, 0.35), levels, ranking, chosen, alpha)]
    families = {name: levels[name] for name in chosen}
    if len(levels) > 1:
        families[ALL_VARIABLES] = across = grouping.by_level(study.columns)
        groups = study.thresholded({(ALL_VARIABLES, level): each for level, each in across.items()})
        test = shadow_test(
            runner.portion(0.35, 0.55),
            groups,
            ShadowSettings(alpha, effort=_EFFORT),
            (study.seed, 4),
        )
        p_values.append(test.table)
    tested = pd.concat(p_values)[P_VALUES]

    # One repeat of the folds fewer than for variables, since there are several families.
    splits = study.splits[: max(len(study.splits) - N_FOLDS, N_FOLDS)]
    tables, curves = [], []
    for k, (name, groups) in enumerate(families.items()):
        part = runner.portion(0.55, 0.95).portion(k / len(families), (k + 1) / len(families))
        found = eliminate(part, groups, splits, seed=(study.seed, 5), kept=study.kept, scale=scale)
        bands = [_band(study, level, groups[level]) for level in found.table.index]
        keys = group_index((name, level) for level in found.table.index)
        rows = tested.iloc[tested.index.get_indexer(keys)]
        parts = (pd.DataFrame(bands), found.table, rows)
        tables.append(pd.concat([each.reset_index(drop=True) for each in parts], axis=1))
        curves.append(found.error_curve)
    return {
        "levels": _stacked(tables, list(families)),
        "level_error_curves": _stacked(curves, list(families)),
        "level_time": level_time_importance(
            study, runner.portion(0.95, 1), study.curves_of(chosen)
        ),
    }


def _test_within(
    study: Study,
    runner: Runner,
    levels: dict[str, dict[str, Columns]],
    ranking: Sequence[str],
    chosen: Sequence[str],
    alpha: float,
) -> pd.DataFrame:
    """Corrected for the levels of every variable, since the outcome had a part in the choice.

    The next variables are tested too if the pool of shadows would be too small without them.
    """
    in_order = list(dict.fromkeys([*chosen, *(name for name in ranking if name in levels)]))
    tested = sorted(in_order[: max(len(chosen), int(_MIN_TESTED_SHARE * len(levels)))])
    groups = {(name, level): each for name in tested for level, each in levels[name].items()}
    settings = ShadowSettings(alpha, preselection=(), effort=_EFFORT)
    n_hypotheses = sum(map(len, levels.values()))
    return shadow_test(
        runner, study.thresholded(groups), settings, (study.seed, 3), n_hypotheses
    ).table


def _band(study: Study, level: str, columns: Columns) -> dict[str, Any]:
    rows, unit = study.columns.iloc[columns], study.curves.time_unit
    shortest, longest = float(rows["period_min"].min()), float(rows["period_max"].max())
    periods = f"over {shortest:.4g}" if level == SMOOTH else f"{shortest:.4g} to {longest:.4g}"
    return {
        "level": level,
        "band": f"periods {periods} {unit}".strip(),
        "period_min": shortest,
        "period_max": longest,
        "frequency_min": 1 / longest,
        "frequency_max": 1 / shortest,
    }


def _stacked(tables: Sequence[pd.DataFrame], names: Sequence[str]) -> pd.DataFrame:
    stacked = pd.concat(tables, keys=names, names=["variable"])
    return stacked.reset_index("variable").reset_index(drop=True)
