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
    members : array of int
        The groups in it, as positions among those of the stage.
    within : bool
        Whether it reads the columns as departures from their cluster's mean.
    response : array of shape (rows,) or None
        Fitted in place of the outcome. Rows where it is NaN are not used.
    """

    members: Columns
    within: bool = False
    response: Doubles | None = None


@dataclass(frozen=True, eq=False)
class _PlannedForest:
    question: Question
    plan: Plan
    columns: Columns
    groups: Sequence[Columns]


@dataclass(frozen=True, eq=False)
class _Iterations:
    forests: Sequence[_PlannedForest]
    n_groups: int
    seed: tuple[int, ...]
    numbers: range = range(0)


def run_stage(
    runner: ForestRunner,
    groups: Sequence[Columns],
    forests: Sequence[tuple[Question, Plan]],
    seed: tuple[int, ...],
    is_settled: Callable[[Doubles], bool],
) -> Doubles:
    """z as (original or shadow, iterations, groups), up to the first look that settles it."""
    planned = []
    for question, plan in forests:
        pairs = zip(question.members.tolist(), plan.repeats, strict=True)
        listed = [np.tile(groups[g], n) for g, n in pairs]
        shadows = [columns + runner.data.coded.codes.shape[1] for columns in listed]
        planned.append(_PlannedForest(question, plan, *side_by_side([*listed, *shadows])))
    task, looks = _Iterations(planned, len(groups), seed), planned[0].plan.looks
    handicaps = np.array([each.plan.handicap for each in planned])
    z = np.empty((len(planned), 2, 0, len(groups)))
    size = ceil(_TASK_WORK / sum(each.plan.work for each in planned))
    for look in looks:
        numbers = range(z.shape[2], look)
        tasks = [replace(task, numbers=numbers[i : i + size]) for i in range(0, len(numbers), size)]
        part = runner.portion(numbers.start / looks[-1], look / looks[-1])
        z = np.concatenate([z, *(each["z"] for each in part.map(_iterate, tasks))], axis=2)
        if look == looks[-1] or is_settled(_largest(z, handicaps)):
            break
    return _largest(z, handicaps)


def _largest(z: Doubles, handicaps: Doubles) -> Doubles:
    """Over a group's forests, for it and its shadow alike, once their shadows spread alike."""
    spread = np.sqrt(np.maximum(np.nanmean(z[:, 1].var(axis=1), axis=1), 1))
    alike = z.T * (spread.min() / spread) - handicaps * spread.min()
    return np.asarray(np.nanmax(alike.T, axis=0))


def _iterate(learner: ForestLearner, task: _Iterations) -> Arrays:
    z = np.full((len(task.forests), 2, len(task.numbers), task.n_groups), np.nan)
    for i, number in enumerate(task.numbers):
        shuffle, *seeds = np.random.SeedSequence(task.seed, spawn_key=(number,)).spawn(1 + len(z))
        for k, (forest, seed) in enumerate(zip(task.forests, seeds, strict=True)):
            question, rng = forest.question, np.random.default_rng(shuffle)
            response = question.response
            measures = grow_forest(
                learner.within.coded if question.within else learner.coded,
                replace(learner.outcome, balanced=False) if forest.plan.deep else learner.outcome,
                forest.columns,
                forest.groups,
                n_trees=forest.plan.n_trees,
                n_tried=forest.plan.n_tried,
                seed=seed,
                training=None if response is None else np.flatnonzero(~np.isnan(response)),
                response=response,
                donors=draw_donors(learner.outcome.design, rng, within=question.within),
                shallow=not forest.plan.deep,
                max_rows=None if forest.plan.deep else MAX_ROWS_PER_TREE,
            )
            z[k, :, i][:, question.members] = measures.z.reshape(2, -1)
    return {"z": z}
