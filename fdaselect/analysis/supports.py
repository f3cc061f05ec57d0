"""Importance over time of one variable's wavelet coefficients, from forests on it alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.aliases import Arrays, Columns
from ..features import grouping
from ..features.wavelets import SMOOTH
from ..selection.learners import ForestLearner, ForestRunner
from ..selection.splits import Split
from .study import Study

_N_REPEATS = 5  # for quartiles
_REPEAT_EFFORT = 0.25  # so that the repeats together cost about one forest
_MAP_EFFORT = 1.5  # since the groups are many and small
_MAX_STRETCHES = 32  # as many as a map can show


@dataclass(frozen=True, eq=False)
class _ForestTask:
    columns: Columns
    groups: Sequence[Columns]
    effort: float
    seed: tuple[int, ...]


def _grow_and_measure(learner: ForestLearner, task: _ForestTask) -> Arrays:
    everything, seed = Split.whole(len(learner.outcome)), np.random.SeedSequence(task.seed)
    forest = learner.grow(task.columns, task.groups, everything, seed, task.effort)
    return {"importance": forest.importance}


def _passed_columns(study: Study, name: str) -> pd.DataFrame:
    """The variable's rows of `study.columns` that pass the threshold on all samples."""
    passed: pd.DataFrame = study.columns[(study.columns["variable"] == name) & study.passed[0]]
    return passed


def time_curves(study: Study, runner: ForestRunner, names: Sequence[str]) -> pd.DataFrame:
    """The paper's curve: rescaled importance of the coefficients whose support meets each time."""
    tables = []
    for k, name in enumerate(names):
        own = _passed_columns(study, name)
        times = grouping.support_times(study.curves.variables[name].times)
        groups = grouping.by_time(own, name, [(time, time) for time in times])
        tasks = [
            _ForestTask(
                own.index.to_numpy(),
                groups,
                _REPEAT_EFFORT,
                (*study.request.stream("time curve"), r),
            )
            for r in range(_N_REPEATS)
        ]
        found = runner.portion(k / len(names), (k + 1) / len(names)).map(_grow_and_measure, tasks)
        sizes = [max(len(group), 1) for group in groups]
        rescaled = np.array([each["importance"] for each in found]) / sizes
        lower, upper = np.quantile(rescaled, [0.25, 0.75], axis=0)
        measures = {"importance": rescaled.mean(axis=0), "lower": lower, "upper": upper}
        tables.append(pd.DataFrame({"variable": name, "time": times, **measures}))
    return pd.concat(tables, ignore_index=True)


def level_time_importance(study: Study, runner: ForestRunner, names: Sequence[str]) -> pd.DataFrame:
    """Importance of the coefficients of each level that are centred in each stretch of time."""
    rows: list[dict[str, object]] = []
    tasks = []
    for name in names:
        own, curve = _passed_columns(study, name), study.curves.variables[name]
        own = own[own["level"] != ""]
        groups = []
        for level, members in grouping.by_level(own).items():
            band, centres = own.iloc[members[0]], own["centre"].to_numpy()[members]
            spacing = band["period_min"] / (2 if level == SMOOTH else 1)
            n = np.clip(len(curve.times) * curve.step // spacing, 1, _MAX_STRETCHES)
            for times in np.array_split(curve.times, int(n)):
                inside = np.abs(centres - (times[0] + times[-1]) / 2) <= len(times) * curve.step / 2
                groups.append(members[inside])
                periods = {key: band[key] for key in ("level", "period_min", "period_max")}
                rows.append({"variable": name, **periods, "start": times[0], "end": times[-1]})
        tasks.append(
            _ForestTask(
                own.index.to_numpy(), groups, _MAP_EFFORT, study.request.stream("levels in time")
            )
        )
    found = runner.map(_grow_and_measure, tasks)
    return pd.DataFrame(rows).assign(importance=np.concatenate([f["importance"] for f in found]))
