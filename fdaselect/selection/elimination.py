"""Recursive group elimination, repeated inside validation splits."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import unknown
from ..forest import Columns
from ..runner import Arrays, Runner
from .choosing import Validation
from .learners import Learner
from .resampling import Split

Scale = Literal["raw", "rescaled"]

_NEGLIGIBLE_SHARE = 0.02
_CLEAR_Z = 2.0


@dataclass(frozen=True, eq=False)
class Elimination:
    """
    Attributes:
        table: By group, rank 1 first: rank, importance, rescaled, selected, frequency.
        error_curve: n_groups, error, se.
        cv_score: R² or balanced accuracy of the whole procedure, the choice of size included.
    """

    table: pd.DataFrame
    error_curve: pd.DataFrame
    cv_score: float


@dataclass(frozen=True, eq=False)
class _Path:
    groups: Sequence[Columns]
    protected: NDArray[np.bool_]
    split: Split
    rescale: bool
    recursive: bool
    step: int
    seed: tuple[int, ...]


def eliminate(
    runner: Runner,
    groups: Mapping[Any, Columns],
    splits: Sequence[Split],
    *,
    seed: tuple[int, ...],
    kept: NDArray[np.bool_] | None = None,
    keep: Iterable[Hashable] = (),
    scale: Scale = "raw",
    recursive: bool = True,
    step: int = 0,
) -> Elimination:
    """Eliminate on all rows for the ranking, and in each split for its error.

    `runner.data` is the `Learner`. `kept` masks the columns that may be used on all rows (its
    first row) and in each split. The groups in `keep` are never dropped.
    """
    learner: Learner = runner.data
    check_scale(scale)
    protected = protected_groups(list(groups), keep)
    everything = Split.whole(len(learner.outcome))
    tasks = [
        _Path(
            [
                usable_columns(columns, None if kept is None else kept[k])
                for columns in groups.values()
            ],
            protected,
            split,
            scale == "rescaled",
            recursive,
            step,
            (*seed, k),
        )
        for k, split in enumerate([everything, *splits])
    ]
    whole, *paths = runner.map(_follow_path, tasks)

    validation = Validation(learner.outcome, splits, paths)
    selected = _survivors(whole, validation.choose_size())
    sizes = [validation.choose_size(without=split) for split in splits]
    chosen = [_survivors(path, size) for path, size in zip(paths, sizes, strict=True)]
    # One path's order among weak groups is mostly noise, so all paths have a say.
    importance, place = (
        np.mean([p[key] for p in (whole, *paths)], axis=0) for key in ("importance", "place")
    )
    table = importance_table(groups, importance, tasks[0].groups).assign(
        selected=selected, frequency=np.mean(chosen, axis=0)
    )
    score = table["rescaled" if scale == "rescaled" else "importance"].to_numpy()
    order = np.lexsort((np.where(selected, -score, place), ~selected))
    return Elimination(ranked(table, order), validation.curve(), validation.score(sizes))


def check_scale(scale: str) -> None:
    if scale not in ("raw", "rescaled"):
        raise unknown("scale", scale, ["raw", "rescaled"])


def protected_groups(names: Sequence[Hashable], keep: Iterable[Hashable]) -> NDArray[np.bool_]:
    keep = [keep] if isinstance(keep, str) else list(keep)
    for name in keep:
        if name not in names:
            raise unknown("name to keep", name, names)
    return np.array([name in keep for name in names])


def usable_columns(columns: Columns, kept: NDArray[np.bool_] | None) -> Columns:
    """A group's kept columns. No group is emptied."""
    return columns[kept[columns]] if kept is not None and kept[columns].any() else columns


def group_index(names: Iterable[Hashable]) -> pd.Index:
    return pd.Index(list(names), name="group", tupleize_cols=False)


def importance_table(
    names: Iterable[Hashable], importance: NDArray[np.float64], groups: Iterable[Columns]
) -> pd.DataFrame:
    rescaled = importance / [len(columns) for columns in groups]
    return pd.DataFrame({"importance": importance, "rescaled": rescaled}, group_index(names))


def ranked(table: pd.DataFrame, order: NDArray[np.intp]) -> pd.DataFrame:
    table = table.iloc[order].copy()
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    return table


def _survivors(path: Arrays, size: int) -> NDArray[np.bool_]:
    """The path's largest set of at most `size` groups."""
    return np.asarray(path["place"] < path["sizes"][path["sizes"] <= size].max())


def _follow_path(learner: Learner, task: _Path) -> Arrays:
    """Fit, predict the held-out rows, drop the weakest groups, and again.

    `place` is 0 for the last group to go. `sizes` and `predictions` have an entry per step.
    """
    n_protected = int(task.protected.sum())
    divisor = np.array([len(group) if task.rescale else 1 for group in task.groups])
    importance, z = np.zeros((2, len(task.groups)))
    alive, place = np.arange(len(task.groups)), np.empty(len(task.groups), np.intp)
    sizes: list[int] = []
    predictions = []
    while len(alive):
        if task.recursive or not sizes or len(task.split.held_out):
            seed = np.random.SeedSequence((*task.seed, len(alive)))
            fitted = learner.assess([task.groups[g] for g in alive.tolist()], task.split, seed)
        if not sizes:
            first_importance = fitted.importance
        if task.recursive or not sizes:
            importance[alive], z[alive] = fitted.importance, fitted.z
        sizes.append(len(alive))
        predictions.append(fitted.prediction[task.split.held_out])
        alive = alive[np.lexsort((-importance[alive] / divisor[alive], ~task.protected[alive]))]
        place[alive] = np.arange(len(alive))
        if len(alive) == n_protected:
            break
        n_dropped = task.step or _safe_drops(importance[alive], z[alive], n_protected)
        alive = alive[: max(len(alive) - n_dropped, n_protected)]
    if not n_protected:
        sizes.append(0)
        guess = learner.outcome.guess(task.split.training)
        predictions.append(np.tile(guess, (len(task.split.held_out), 1)))
    return {
        "place": place,
        "sizes": np.array(sizes),
        "predictions": np.array(predictions),
        "importance": first_importance,
    }


def _safe_drops(importance: NDArray[np.float64], z: NDArray[np.float64], n_protected: int) -> int:
    """How many of the last groups can go at once.

    Those whose importance is lost in forest noise or is negligible even in sum, but at most half,
    so that a masked group gets its turn; and at least a tenth, so that many groups take few steps.
    """
    weakest_first = np.maximum(importance, 0)[::-1]
    negligible = np.cumsum(weakest_first) <= _NEGLIGIBLE_SHARE * weakest_first.sum()
    hopeless = int(np.cumprod(negligible | (z[::-1] < _CLEAR_Z)).sum())
    n_free = len(importance) - n_protected
    return max(min(hopeless, n_free // 2), n_free // 10, 1)
