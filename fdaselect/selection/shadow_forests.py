"""The forests of the shadow test: groups beside their shuffled copies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, log2

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from ..core.aliases import Arrays, Columns, Doubles
from ..core.linear import standardised
from ..forest import grow_forest
from .learners import MAX_ROWS_PER_TREE, ForestLearner, ForestRunner, side_by_side
from .shadow_plan import ShadowPlan
from .shadow_rows import draw_shadow_rows
from .splits import Split

_DEPTH = 3  # deeper splits add more noise to z than signal, and double the cost
_DECIMALS = 9  # of a standard deviation; finer differences are round-off, and must break no tie
_TASK_WORK = 1_000_000  # hides the cost of sending a task, or of saving it


@dataclass(frozen=True, eq=False)
class ForestSpec:
    """What one forest of each iteration fits.

    Attributes
    ----------
    response : array of shape (rows,) or None
        A number, or None for the outcome as it is. Rows where it is NaN are not used.
    within : bool
        Whether it reads the columns as departures from their cluster's mean.
    max_depth : int or None
        None for the paper's trees, which are grown in full on all rows.
    """

    response: Doubles | None = None
    within: bool = False
    max_depth: int | None = None

    def view_of(self, learner: ForestLearner) -> ForestLearner:
        return learner.within if self.within else learner


def forests_for(learner: ForestLearner) -> list[ForestSpec]:
    """The forests to grow: one for each of the family's targets and the design's comparisons.

    Censoring pulls a response towards 0. To a tree, whatever decides the censoring would seem to
    interact with the true causes, so censored times get stumps, which know no interactions.
    """
    design, family = learner.outcome.design, learner.outcome.family
    views = [True] if design.contrast == "paired" else [False, True][: 1 + design.has_offsets]
    # Ranks would undo what an adjustment or censored scores ensure: a mean of 0 in every stratum.
    is_ranked = (
        design.nuisance is None and family.is_exact.all() and not len(learner.outcome.classes)
    )
    specs = []
    for within in views:
        for target in family.forest_targets():
            depth = _DEPTH if family.is_exact.all() else 1
            if target is None:  # Each class must be able to get leaves of its own.
                depth += ceil(log2(learner.outcome.targets.shape[1] / 2))
            else:
                column = design.adjust(target[:, None])
                target = (design.within(column) if within else column)[:, 0]
                target = _normal_scores(target) if is_ranked else target
            specs.append(ForestSpec(target, within, depth))
    return specs


def _normal_scores(values: Doubles) -> Doubles:
    """The scores of van der Waerden (1952), so that no few extreme rows decide the splits."""
    ranks = rankdata(standardised(values).round(_DECIMALS))
    return np.asarray(ndtri(ranks / (len(values) + 1)))


def residualised(
    runner: ForestRunner, spec: ForestSpec, groups: Sequence[Columns], seed: tuple[int, ...]
) -> ForestSpec:
    """The spec with, as its response, the out-of-bag residuals of a forest on these groups.

    A row that was in every tree's bag has no residual, and gets NaN.
    """
    assert spec.response is not None
    learner, weights = runner.data, np.sqrt(runner.data.outcome.weights)
    predicted = (
        spec.view_of(learner)
        .grow(
            np.concatenate(groups),
            [],
            Split.whole(len(weights)),
            np.random.SeedSequence(seed),
            effort=1,
            n_jobs=runner.n_jobs,
            n_groups=len(groups),
            response=spec.response,
        )
        .prediction[:, 0]
    )
    known = ~np.isnan(predicted)
    # A forest's predictions are shrunk towards the mean, and a straight line undoes that.
    line = np.column_stack([np.ones(len(weights)), predicted])
    fitted = np.linalg.lstsq((line * weights[:, None])[known], (spec.response * weights)[known])
    return replace(spec, response=spec.response - line @ fitted[0])


@dataclass(frozen=True, eq=False)
class _Iterations:
    specs: Sequence[ForestSpec]
    plan: ShadowPlan
    columns: Columns
    groups: Sequence[Columns]
    seed: tuple[int, ...]
    numbers: range = range(0)


def measure_shadows(
    runner: ForestRunner,
    groups: Sequence[Columns],
    specs: Sequence[ForestSpec],
    plan: ShadowPlan,
    seed: tuple[int, ...],
) -> Doubles:
    """The importances' z scores, of shape (2, iterations, groups): the groups', and their shadows'.

    Each iteration grows a forest for each of `specs`. The forests are scaled so that their shadows
    spread alike, and each group and each shadow then gets its largest z among them.
    """
    listed = [np.tile(columns, n) for columns, n in zip(groups, plan.repeats, strict=True)]
    shadows = [columns + runner.data.coded.codes.shape[1] for columns in listed]
    task = _Iterations(specs, plan, *side_by_side([*listed, *shadows]), seed)
    numbers, size = range(plan.n_iterations), ceil(_TASK_WORK / plan.work)
    tasks = [replace(task, numbers=numbers[first : first + size]) for first in numbers[::size]]
    z = np.concatenate([each["z"] for each in runner.map(_grow_iterations, tasks)], axis=2)
    spread = np.sqrt(np.maximum(z[:, 1].var(axis=1).mean(axis=1), 1))
    return np.asarray((z.T * (spread.min() / spread)).T.max(axis=0))


def _grow_iterations(learner: ForestLearner, task: _Iterations) -> Arrays:
    """Grow one task's forests. Gives `z` (specs, 2, iterations, groups): groups, then shadows."""
    z = np.empty((len(task.specs), 2, len(task.numbers), len(task.plan.repeats)))
    for i, number in enumerate(task.numbers):
        shuffle, *seeds = np.random.SeedSequence(task.seed, spawn_key=(number,)).spawn(1 + len(z))
        for k, (spec, seed) in enumerate(zip(task.specs, seeds, strict=True)):
            response, rng = spec.response, np.random.default_rng(shuffle)
            measures = grow_forest(
                spec.view_of(learner).with_donors,
                learner.outcome,
                task.columns,
                task.groups,
                n_trees=task.plan.n_trees,
                n_tried=task.plan.n_tried,
                seed=seed,
                training=None if response is None else np.flatnonzero(~np.isnan(response)),
                response=response,
                donors=draw_shadow_rows(learner.outcome.design, rng, within=spec.within),
                max_depth=spec.max_depth,
                max_rows=spec.max_depth and MAX_ROWS_PER_TREE,
            )
            z[k, :, i] = measures.z.reshape(2, -1)
    return {"z": z}
