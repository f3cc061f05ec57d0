"""Recursive group elimination, repeated inside validation splits."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
import pandas as pd

from ..core.aliases import Arrays, Columns, Doubles, Mask, Rows
from ..core.errors import unknown
from ..design.outcome import Outcome
from ..execution.runner import Runner
from .choosing import HeldOutLosses
from .learners import Learner
from .splits import Split

Name = TypeVar("Name", bound=Hashable)
ImportanceScale = Literal["raw", "rescaled"]
Combine = Callable[[Outcome, Sequence[Split], Sequence[Arrays]], list[Arrays]]

_NEGLIGIBLE_SHARE = 0.02  # of all importance: less than the validation error can show
_CLEAR_Z = 2.0  # below this, an importance could be forest noise


@dataclass(frozen=True, eq=False)
class Elimination:
    """What elimination found.

    Attributes
    ----------
    table : DataFrame
        By group, rank 1 first: rank, importance, rescaled, selected, frequency.
    error_curve : DataFrame
        n_groups, error, se.
    cv_score : float
        R² or balanced accuracy of the whole procedure, the choice of size included.
    stages : DataFrame
        One row, as for the shadow test: the forests grown, and their mean number of trees.
    held_out : tuple
        The rows and the predictions that give `cv_score`.
    chosen : array of shape (splits, groups)
        What each split chose without its held-out rows, given that any group is selected.
    chose_any : array of shape (splits,)
        Whether it would have chosen any group by itself.
    """

    table: pd.DataFrame
    error_curve: pd.DataFrame
    cv_score: float
    stages: pd.DataFrame
    held_out: tuple[Rows, Doubles]
    chosen: Mask
    chose_any: Mask


@dataclass(frozen=True, eq=False)
class _PathTask:
    groups: Sequence[Columns]
    protected: Mask
    split: Split
    rescale: bool
    recursive: bool
    step: int
    seed: tuple[int, ...]


def eliminate(
    runner: Runner[Learner],
    groups: Mapping[Name, Columns],
    splits: Sequence[Split],
    *,
    seed: tuple[int, ...],
    passed: Mask | None = None,
    keep: Iterable[Hashable] = (),
    scale: ImportanceScale = "raw",
    recursive: bool = True,
    step: int = 0,
    combine: Combine | None = None,
    by_consensus: bool = False,
) -> Elimination:
    """Recursive elimination of groups (Gregorutti, Michel and Saint-Pierre, 2015).

    A *path* is the sequence of shrinking sets from one elimination. Each split has its own, whose
    held-out errors choose the number of groups.

    Parameters
    ----------
    passed : array of shape (1 + splits, columns), optional
        The columns that may be used on all rows, and in each split.
    keep : iterable, optional
        Groups that are never dropped.
    recursive : bool
        Whether the groups are ranked again after each drop.
    step : int
        Groups to drop at a time; 0 drops the hopeless ones together.
    combine : callable, optional
        For a learner that predicts with several members: makes one prediction of theirs.
    by_consensus : bool
        Whether to select the set on which the splits' paths agree most, comparing sizes row by
        row. Otherwise a further path, on all rows, gives the set.
    """
    learner = runner.data
    check_scale(scale)
    protected = protected_groups(list(groups), keep)
    everything = Split.whole(len(learner.outcome))
    tasks = [
        _PathTask(
            [
                usable_columns(columns, None if passed is None else passed[k])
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
    # Where the paths vote, one more on all rows would add time and hardly any say.
    every = list(runner.map(_follow_path, tasks[by_consensus:]))
    paths = every[-len(splits) :]
    if combine:
        paths = combine(learner.outcome, splits, paths)

    validation = HeldOutLosses(learner.outcome, splits, paths)
    size = validation.choose_size(paired=by_consensus)
    selected = _most_agreed_set(every, size) if by_consensus else _set_of_size(every[0], size)
    sizes = [validation.choose_size(without=split, paired=by_consensus) for split in splits]
    chosen = [_set_of_size(path, size) for path, size in zip(paths, sizes, strict=True)]
    # One path's order among weak groups is mostly noise, so all paths have a say.
    importance, place = (
        np.mean([p[key] for p in every], axis=0) for key in ("importance", "place")
    )
    table = importance_table(groups, importance, tasks[0].groups).assign(
        selected=selected, frequency=np.mean(chosen, axis=0)
    )
    guide = table["rescaled" if scale == "rescaled" else "importance"].to_numpy()
    order = np.lexsort((np.where(selected, -guide, place), ~selected))
    n_trees = np.concatenate([path["n_trees"] for path in every])
    grown = {"n_groups": len(groups), "n_forests": len(n_trees), "n_trees": round(n_trees.mean())}
    stages = pd.DataFrame(grown | {"n_iterations": 1}, pd.Index([1], name="stage"))
    curve, held_out = validation.curve(), validation.held_out(sizes)
    own = [
        _set_of_size(
            path, k or validation.choose_size(split, paired=by_consensus, least=min(size, 1))
        )
        for path, split, k in zip(paths, splits, sizes, strict=True)
    ]
    score = validation.score(sizes)
    return Elimination(
        ranked(table, order), curve, score, stages, held_out, np.array(own), np.array(sizes) > 0
    )


def check_scale(scale: ImportanceScale) -> ImportanceScale:
    if scale not in ("raw", "rescaled"):
        raise unknown("scale", scale, ["raw", "rescaled"])
    return scale


def protected_groups(names: Sequence[Hashable], keep: Iterable[Hashable]) -> Mask:
    keep = [keep] if isinstance(keep, str) else list(keep)
    for name in keep:
        if name not in names:
            raise unknown("name to keep", name, names)
    return np.array([name in keep for name in names])


def usable_columns(columns: Columns, passed: Mask | None) -> Columns:
    """A group's columns that passed the threshold. No group is emptied."""
    return columns[passed[columns]] if passed is not None and passed[columns].any() else columns


def group_index(names: Iterable[Hashable]) -> pd.Index:
    return pd.Index(list(names), name="group", tupleize_cols=False)


def importance_table(
    names: Iterable[Hashable], importance: Doubles, groups: Iterable[Columns]
) -> pd.DataFrame:
    rescaled = importance / [len(columns) for columns in groups]
    return pd.DataFrame({"importance": importance, "rescaled": rescaled}, group_index(names))


def ranked(table: pd.DataFrame, order: Columns) -> pd.DataFrame:
    table = table.iloc[order].copy()
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    return table


def _set_of_size(path: Arrays, size: int) -> Mask:
    """The path's largest set of at most `size` groups."""
    return np.asarray(path["place"] < path["sizes"][path["sizes"] <= size].max())


def _most_agreed_set(paths: Sequence[Arrays], size: int) -> Mask:
    """Of the paths' sets of this size, the one that overlaps most with the others.

    A vote for each group could take both of two twins, or neither.
    """
    sets = np.array([_set_of_size(path, size) for path in paths])
    return np.asarray(sets[np.argmax(sets @ sets.sum(axis=0))])


def _follow_path(learner: Learner, task: _PathTask) -> Arrays:
    """Fit, predict the held-out rows, drop the weakest groups, and again.

    `place` is 0 for the last group to go. `sizes` and `predictions` have an entry per step.
    """
    n_protected = int(task.protected.sum())
    divisor = np.array([len(group) if task.rescale else 1 for group in task.groups])
    importance, z = np.zeros((2, len(task.groups)))
    alive, place = np.arange(len(task.groups)), np.empty(len(task.groups), np.intp)
    sizes: list[int] = []
    predictions, n_trees = [], []
    while len(alive):
        if task.recursive or not sizes or len(task.split.held_out):
            seed = np.random.SeedSequence((*task.seed, len(alive)))
            fitted = learner.assess([task.groups[g] for g in alive.tolist()], task.split, seed)
            n_trees.append(fitted.n_trees)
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
        predictions.append(np.broadcast_to(guess, predictions[-1].shape))
    return {
        "place": place,
        "sizes": np.array(sizes),
        "predictions": np.array(predictions),
        "importance": first_importance,
        "n_trees": np.array(n_trees),
    }


def count_hopeless(importance: Doubles, z: Doubles) -> int:
    """How many of the last groups, in falling order, are noise or negligible even in sum."""
    weakest_first = np.maximum(importance, 0)[::-1]
    negligible = np.cumsum(weakest_first) <= _NEGLIGIBLE_SHARE * weakest_first.sum()
    return int(np.cumprod(negligible | (z[::-1] < _CLEAR_Z)).sum())


def _safe_drops(importance: Doubles, z: Doubles, n_protected: int) -> int:
    """How many of the last groups can go at once.

    The hopeless ones, but at most half, so that a masked group gets its turn; and at least a tenth,
    so that many groups take few steps.
    """
    n_free = len(importance) - n_protected
    return max(min(count_hopeless(importance, z), n_free // 2), n_free // 10, 1)
