"""One stage of the shadow test: forests on groups beside their shuffled copies, as planned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from ..core.aliases import Arrays, Columns, Doubles
from ..design import draw_donors
from ..forest import grow_forest
from .learners import MAX_ROWS_PER_TREE, ForestLearner, ForestRunner, side_by_side
from .shadow_plan import Plan

_TASK_WORK = 1_000_000  # hides the cost of sending a task, or of saving it


@dataclass(frozen=True, eq=False)
class Question:
    """What one forest of each iteration fits.

    Attributes
    ----------
    within : bool
        Whether it reads the columns as departures from their cluster's mean.
    response : array of shape (rows,) or None
        Fitted in place of the outcome. Rows where it is NaN are not used.
    """

    within: bool = False
    response: Doubles | None = None


@dataclass(frozen=True, eq=False)
class _Iterations:
    columns: Columns
    groups: Sequence[Columns]
    questions: Sequence[Question]
    plan: Plan
    plain: bool
    seed: tuple[int, ...]
    numbers: range = range(0)


def run_stage(
    runner: ForestRunner,
    groups: Sequence[Columns],
    questions: Sequence[Question],
    plan: Plan,
    plain: bool,
    seed: tuple[int, ...],
    is_settled: Callable[[Doubles], bool],
) -> Doubles:
    """z as (original or shadow, iterations, groups), up to the first look that settles it."""
    listed = [np.tile(columns, n) for columns, n in zip(groups, plan.repeats, strict=True)]
    shadows = [columns + runner.data.coded.codes.shape[1] for columns in listed]
    task = _Iterations(*side_by_side([*listed, *shadows]), questions, plan, plain, seed)
    z, size = np.empty((len(questions), 2, 0, len(groups))), ceil(_TASK_WORK / plan.work)
    for look in plan.looks:
        numbers = range(z.shape[2], look)
        tasks = [replace(task, numbers=numbers[i : i + size]) for i in range(0, len(numbers), size)]
        part = runner.portion(numbers.start / plan.looks[-1], look / plan.looks[-1])
        z = np.concatenate([z, *(each["z"] for each in part.map(_iterate, tasks))], axis=2)
        if look == plan.looks[-1] or is_settled(_largest(z)):
            break
    return _largest(z)


def _largest(z: Doubles) -> Doubles:
    """Over the forests, for a group and its shadow alike, once their shadows spread alike."""
    spread = np.sqrt(np.maximum(z[:, 1].var(axis=1).mean(axis=1), 1))
    return np.asarray((z * (spread.min() / spread)[:, None, None, None]).max(axis=0))


def _iterate(learner: ForestLearner, task: _Iterations) -> Arrays:
    z = np.empty((len(task.questions), 2, len(task.numbers), len(task.groups) // 2))
    for i, number in enumerate(task.numbers):
        shuffle, *seeds = np.random.SeedSequence(task.seed, spawn_key=(number,)).spawn(1 + len(z))
        for k, (question, seed) in enumerate(zip(task.questions, seeds, strict=True)):
            response, rng = question.response, np.random.default_rng(shuffle)
            forest = grow_forest(
                learner.within.coded if question.within else learner.coded,
                learner.outcome,
                task.columns,
                task.groups,
                n_trees=task.plan.n_trees,
                n_tried=task.plan.n_tried,
                seed=seed,
                training=None if response is None else np.flatnonzero(~np.isnan(response)),
                response=response,
                donors=draw_donors(learner.outcome.design, rng, within=question.within),
                shallow=not task.plain,
                max_rows=None if task.plain else MAX_ROWS_PER_TREE,
            )
            z[k, :, i] = forest.z.reshape(2, -1)
    return {"z": z}
