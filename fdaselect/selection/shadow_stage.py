"""One stage of the shadow test: forests on groups beside their row-shuffled copies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv

from ..forest import Columns, grow_forest, tree_seconds
from ..runner import Arrays, Runner
from .learners import MAX_ROWS_PER_TREE, ForestLearner, count_tried, side_by_side
from .p_values import Floats, Method, corrected, count_exceedances
from .resampling import Split, shuffle_rows

FEW_GROUPS = 40

_MIN_TREES = 50
_BUDGET_RANGE = (240, 10_000)  # trees
_ITERATION_SECONDS = 0.024
_WIDE_FACTOR, _WIDE_TREES = 4, 4000
_SIGNAL_TO_NOISE = 10.0
_N_PILOT_ITERATIONS = 8
_STRONG_SCORE = 4.0  # standard deviations of the shadows, in the pilot
_CERTAIN_SCORE = 10.0
_MIN_ITERATIONS = 40
_MANY_ITERATIONS = 120
_MIN_POOL = 240
_TRIED_RANGE = (4, 400)
_TASK_SECONDS = 0.05
_DOUBT = 0.025
_CLEAR_MARGIN = 1.5


@dataclass(frozen=True)
class ShadowSettings:
    """0 trees or iterations, and no `preselection`, are chosen from the data."""

    alpha: float = 0.05
    method: Method = "leave_one_out"
    n_trees: int = 0
    n_iterations: int = 0
    preselection: Sequence[tuple[int, float]] | None = None
    max_features: Any = "auto"
    plain: bool = False  # the paper's forests: deep, and on the outcome alone
    effort: float = 1.0  # scales the budget of trees


@dataclass(frozen=True, eq=False)
class _Design:
    """One forest of an iteration: some of the groups and their shadows, on some response."""

    members: NDArray[np.intp]
    columns: Columns
    groups: Sequence[Columns]
    n_tried: int
    response: Floats | None = None


@dataclass(frozen=True, eq=False)
class _Iterations:
    designs: Sequence[_Design]
    plain: bool
    n_trees: int
    seed: tuple[int, ...]
    numbers: range = range(0)


class Stage:
    """Iterations on one set of groups.

    Attributes:
        z: (original or shadow, iterations, groups).
    """

    def __init__(
        self,
        runner: Runner,
        groups: Sequence[Columns],
        settings: ShadowSettings,
        seed: tuple[int, ...],
        n_iterations: int,
        n_hypotheses: int,
    ) -> None:
        self._runner, self._settings, self._groups = runner, settings, groups
        self._learner: ForestLearner = runner.data
        self._n_rows = int(self._learner.outcome.quota(slice(None), MAX_ROWS_PER_TREE).sum())
        self.z: Floats = np.empty((2, 0, len(groups)))
        # Enough shadow values for a p-value to reach Holm's strictest level.
        n_values = max(1.25 * n_hypotheses / settings.alpha, _MIN_POOL)
        width = 1 if settings.method == "per_group" else len(groups)
        least = n_iterations or max(ceil(n_values / width), _MIN_ITERATIONS)
        most = n_iterations or max(_MANY_ITERATIONS, 5 * least // 4)

        design = self._design(np.arange(len(groups)))
        self._task = _Iterations([design], settings.plain, settings.n_trees, seed)
        if not settings.plain:
            seconds = _ITERATION_SECONDS * sqrt(max(len(groups) / 8, 1))
            affordable = seconds / tree_seconds(self._n_rows, design.n_tried)
            if n_hypotheses > FEW_GROUPS and all(len(group) == 1 for group in groups):
                # A tree meets few of many single columns, so forest noise hides the weak ones.
                affordable = max(affordable, min(_WIDE_FACTOR * affordable, _WIDE_TREES))
            # Many iterations share out a larger budget, but not in proportion.
            effort = settings.effort * sqrt(min(_MANY_ITERATIONS / least, 1))
            self._plan(max(int(effort * np.clip(affordable, *_BUDGET_RANGE)), _MIN_TREES))
        self._extend(least, most)
        while len(self.z[0]) < most and not self._settled(n_hypotheses):
            self._extend(min(2 * len(self.z[0]), most), most)

    @property
    def n_trees(self) -> int:
        return self._task.n_trees

    def _design(self, members: NDArray[np.intp]) -> _Design:
        groups = [self._groups[g] for g in members]
        mean_size = sum(map(len, groups)) / len(groups)
        if not self._settings.plain:
            # Listed only once, a scalar beside curves would hardly ever be tried.
            groups = [np.tile(each, ceil(mean_size / 8 / len(each))) for each in groups]
        shadows = [columns + self._learner.coded.codes.shape[1] for columns in groups]
        columns, positions = side_by_side([*groups, *shadows])
        # Few for single columns, so that correlated ones each get a turn; more for large groups,
        # in which only a few columns may matter.
        auto = int(np.clip(sqrt(len(columns)) * 0.45 * mean_size**0.42, *_TRIED_RANGE))
        auto = min(auto, len(columns) // 2)
        n_tried = count_tried(self._settings.max_features, len(columns), auto)
        return _Design(members, columns, positions, n_tried)

    def _plan(self, most: int) -> None:
        """From a pilot, choose up to `most` trees, and give weak groups forests of their own.

        Forest noise adds variance 1 to a shadow's z, while the rest grows with the trees. More
        trees only make the test less conservative, so the pilot does not cost the level.
        """
        (design,) = self._task.designs
        n_pilot = max((self.n_trees or most) // 2, _MIN_TREES)
        pilot = replace(self._task, n_trees=n_pilot, seed=(*self._task.seed, 1))
        original, shadow = self._run(self._runner.portion(0, 0), pilot, range(_N_PILOT_ITERATIONS))
        variance = max(shadow.var(axis=0, ddof=1).mean(), 1 + 1e-9)
        scores = np.median(original, axis=0) / sqrt(variance)
        wanted = n_pilot * _SIGNAL_TO_NOISE / (variance - 1)
        if scores.min() > _CERTAIN_SCORE:
            wanted = n_pilot * (_CERTAIN_SCORE / scores.min()) ** 2
        designs, strong = [design], scores >= _STRONG_SCORE
        if strong.any() and not strong.all():
            # Strong groups take the splits that weak ones need, and their effects act as noise.
            designs.append(self._design(np.flatnonzero(~strong)))
            if len(self._learner.outcome.classes) <= 2:
                designs.append(replace(designs[-1], response=self._residual(strong)))
        n_trees = self.n_trees or max(int(min(wanted, most / min(len(designs), 2))), _MIN_TREES)
        self._task = replace(self._task, designs=designs, n_trees=n_trees)

    def _residual(self, strong: NDArray[np.bool_]) -> Floats:
        """What the strong groups leave unexplained out of bag; NaN for rows without a vote."""
        outcome = self._learner.outcome
        groups = [self._groups[g] for g in np.flatnonzero(strong).tolist()]
        seed = np.random.SeedSequence((*self._task.seed, 2))
        predicted = self._learner.assess(groups, Split.whole(len(outcome)), seed).prediction[:, -1]
        known = ~np.isnan(predicted)
        # A forest's predictions are shrunk towards the mean, and a straight line undoes that.
        weights = np.sqrt(outcome.weights[known])
        line = np.column_stack([np.ones(len(outcome)), predicted])
        fitted = np.linalg.lstsq(line[known] * weights[:, None], outcome.values[known] * weights)
        return np.asarray(outcome.values - line @ fitted[0])

    def _run(self, runner: Runner, task: _Iterations, numbers: range) -> Floats:
        seconds = sum(task.n_trees * tree_seconds(self._n_rows, d.n_tried) for d in task.designs)
        size = ceil(_TASK_SECONDS / seconds)
        tasks = [replace(task, numbers=numbers[i : i + size]) for i in range(0, len(numbers), size)]
        return np.hstack([part["z"] for part in runner.map(_iterate, tasks)])

    def _extend(self, n_iterations: int, at_most: int) -> None:
        done = len(self.z[0])
        runner = self._runner.portion(done / at_most, n_iterations / at_most)
        self.z = np.hstack([self.z, self._run(runner, self._task, range(done, n_iterations))])

    def exceedances(self) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
        return count_exceedances(self.z[0], self.z[1], self._settings.method)

    def _settled(self, n_hypotheses: int) -> bool:
        """Whether the corrections decide alike at both ends of every p-value's error bar."""
        n_above, n_compared, margin = self.exceedances()
        fewest = np.where(n_above, gammaincinv(np.maximum(n_above, 1), _DOUBT), 0)
        most = np.where(margin > _CLEAR_MARGIN, 0, gammaincinv(n_above + 1, 1 - _DOUBT))
        bounds = (np.minimum((1 + n) / (1 + n_compared), 1) for n in (fewest, most))
        # Bonferroni stands in for Holm, whose library version collects garbage on every call.
        low, high = (corrected(p, n_hypotheses, ("fdr_bh", "bonferroni")) for p in bounds)
        return np.array_equal(low <= self._settings.alpha, high <= self._settings.alpha)


def _iterate(learner: ForestLearner, task: _Iterations) -> Arrays:
    """A group in several forests gets its largest z, and so does its shadow."""
    z = np.full((2, len(task.numbers), len(task.designs[0].members)), -np.inf)
    for i, number in enumerate(task.numbers):
        shuffle, *seeds = np.random.SeedSequence(task.seed, spawn_key=(number,)).spawn(4)
        donors = shuffle_rows(learner.outcome, np.random.default_rng(shuffle))
        for design, seed in zip(task.designs, seeds, strict=False):
            response = design.response
            forest = grow_forest(
                learner.coded,
                learner.outcome,
                design.columns,
                design.groups,
                n_trees=task.n_trees,
                n_tried=design.n_tried,
                seed=seed,
                training=None if response is None else np.flatnonzero(~np.isnan(response)),
                response=response,
                donors=donors,
                shallow=not task.plain,
                max_rows=MAX_ROWS_PER_TREE,
            )
            z[:, i, design.members] = np.maximum(z[:, i, design.members], forest.z.reshape(2, -1))
    return {"z": z}
