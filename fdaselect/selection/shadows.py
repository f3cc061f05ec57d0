"""The shadowVIMP test: forests on groups beside their row-shuffled copies, in stages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, sqrt
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaincinv

from ..forest import Columns, grow_forest, tree_seconds
from ..runner import Arrays, Runner
from .elimination import group_index
from .learners import MAX_ROWS_PER_TREE, ForestLearner, count_tried, side_by_side
from .p_values import Method, adjust, count_exceedances
from .resampling import shuffle_rows

Floats = NDArray[np.float64]

_TREE_RANGE = (48, 10_000)
_ITERATION_SECONDS = 0.03
_SIGNAL_TO_NOISE = 12.0
_N_PILOT_ITERATIONS = 8
_MIN_ITERATIONS = 40
_FEW_GROUPS = 40
_PRESELECTION = ((20, 0.30), (40, 0.15))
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


PAPER_SETTINGS = ShadowSettings(0.05, "pooled", 10_000, 1000, ((30, 0.30), (120, 0.15)), "sqrt")


@dataclass(frozen=True, eq=False)
class ShadowTest:
    """
    Attributes:
        table: By group: p_value, p_fdr, p_fwer, and the last stage that it was in.
        history: stage, iteration, group, and the z of the original and of its shadow.
        stages: By stage: n_groups, n_trees, n_iterations.
    """

    table: pd.DataFrame
    history: pd.DataFrame
    stages: pd.DataFrame


@dataclass(frozen=True, eq=False)
class _Iterations:
    columns: Columns
    groups: Sequence[Columns]
    n_tried: int
    n_trees: int
    seed: tuple[int, ...]
    numbers: range


def shadow_test(
    runner: Runner,
    groups: Mapping[Any, Columns],
    settings: ShadowSettings,
    seed: tuple[int, ...],
    n_hypotheses: int | None = None,
) -> ShadowTest:
    """Test disjoint groups. `runner.data` is the `ForestLearner`."""
    names, members = group_index(groups), list(groups.values())
    n_hypotheses = n_hypotheses or len(names)
    automatic = settings.preselection is None
    preselection = _PRESELECTION if settings.preselection is None else settings.preselection
    if automatic and len(names) <= _FEW_GROUPS:
        preselection = ()
    table = pd.DataFrame({"p_value": 1.0, "p_fdr": 1.0, "p_fwer": 1.0, "stage": 0}, names)
    alive = np.arange(len(names))
    histories, stages = [], []
    n_stages = len(preselection) + 1
    for number, (n_iterations, level) in enumerate([*preselection, (0, 0.0)], start=1):
        part = runner.portion((number - 1) / n_stages, number / n_stages)
        stage = _Stage(part, [members[g] for g in alive], settings, (*seed, number))
        if number < n_stages or settings.n_iterations:
            stage.extend(n_iterations or settings.n_iterations)
        else:
            stage.run_until_settled(n_hypotheses)
        n_above, n_compared, margin = count_exceedances(*stage.z, settings.method)
        p_values = (1 + n_above) / (1 + n_compared)
        table.iloc[alive, 0], table.iloc[alive, 3] = p_values, number
        histories.append(stage.history(number, names[alive]))
        stages.append((number, len(alive), stage.task.n_trees, len(stage.z[0])))
        if number == n_stages:
            table.iloc[alive, :3] = adjust(p_values, n_hypotheses).to_numpy()
            break
        # Too few survivors would make too small a pool for the p-values that Holm needs.
        n_least = max(_FEW_GROUPS // 2, len(names) // 25) if automatic else 0
        n_survivors = max(int((p_values <= level).sum()), n_least)
        alive = np.sort(alive[np.lexsort((-margin, p_values))[:n_survivors]])
        if not len(alive):
            break
    columns = ["stage", "n_groups", "n_trees", "n_iterations"]
    summary = pd.DataFrame(stages, columns=columns).set_index("stage")
    return ShadowTest(table, pd.concat(histories, ignore_index=True), summary)


class _Stage:
    """Iterations on one set of groups. `z` is (original or shadow, iterations, groups)."""

    def __init__(
        self, runner: Runner, groups: list[Columns], settings: ShadowSettings, seed: tuple[int, ...]
    ) -> None:
        learner: ForestLearner = runner.data
        self.runner, self.settings = runner, settings
        self.z: Floats = np.empty((2, 0, len(groups)))
        if settings.max_features == "auto":
            groups = _repeat_small_groups(groups)
        shadows = [columns + learner.coded.codes.shape[1] for columns in groups]
        columns, positions = side_by_side([*groups, *shadows])
        n_tried = count_tried(
            settings.max_features, len(columns), _auto_tried(len(columns), len(groups))
        )
        n_rows = int(learner.outcome.quota(slice(None), MAX_ROWS_PER_TREE).sum())
        self._tree_seconds = tree_seconds(n_rows, n_tried)
        self.task = _Iterations(columns, positions, n_tried, settings.n_trees, seed, range(0))
        if not settings.n_trees:
            self.task = replace(self.task, n_trees=self._enough_trees(len(groups)))

    def _enough_trees(self, n_groups: int) -> int:
        """Enough for a shadow's z to vary far more with the shuffle than with forest noise.

        That noise has variance 1 and the rest grows with the trees, so a pilot can tell.
        """
        seconds = _ITERATION_SECONDS * max(sqrt(n_groups / 8), 1)
        most = int(np.clip(seconds / self._tree_seconds, *_TREE_RANGE))
        if most == _TREE_RANGE[0]:
            return most
        pilot = replace(
            self.task, n_trees=max(most // 4, _TREE_RANGE[0]), seed=(*self.task.seed, 1)
        )
        shadow = self._run(self.runner.portion(0, 0), pilot, range(_N_PILOT_ITERATIONS))[1]
        signal = max(shadow.var(axis=0, ddof=1).mean() - 1, 1e-9)
        return int(np.clip(pilot.n_trees * _SIGNAL_TO_NOISE / signal, pilot.n_trees, most))

    def _run(self, runner: Runner, task: _Iterations, numbers: range) -> Floats:
        size = ceil(_TASK_SECONDS / (task.n_trees * self._tree_seconds))
        tasks = [replace(task, numbers=numbers[i : i + size]) for i in range(0, len(numbers), size)]
        return np.hstack([part["z"] for part in runner.map(_iterate, tasks)])

    def extend(self, n_iterations: int, at_most: int | None = None) -> None:
        done, whole = len(self.z[0]), at_most or n_iterations
        runner = self.runner.portion(done / whole, n_iterations / whole)
        self.z = np.hstack([self.z, self._run(runner, self.task, range(done, n_iterations))])

    def run_until_settled(self, n_hypotheses: int) -> None:
        """From just enough iterations to reach Holm's level, double them while a decision is open."""
        pool_width = 1 if self.settings.method == "per_group" else self.z.shape[2]
        least = max(ceil(1.25 * n_hypotheses / (self.settings.alpha * pool_width)), _MIN_ITERATIONS)
        most = max(4 * _MIN_ITERATIONS, 2 * least)
        self.extend(least, most)
        while len(self.z[0]) < most and not self._settled(n_hypotheses):
            self.extend(min(2 * len(self.z[0]), most), most)

    def _settled(self, n_hypotheses: int) -> bool:
        """Whether both corrections decide alike at both ends of every p-value's error bar."""
        n_above, n_compared, margin = count_exceedances(*self.z, self.settings.method)
        fewest = np.where(n_above, gammaincinv(np.maximum(n_above, 1), _DOUBT), 0)
        most = np.where(margin > _CLEAR_MARGIN, 0, gammaincinv(n_above + 1, 1 - _DOUBT))
        bounds = (np.minimum((1 + n) / (1 + n_compared), 1) for n in (fewest, most))
        low, high = (adjust(p, n_hypotheses).to_numpy()[:, 1:] for p in bounds)
        return np.array_equal(low <= self.settings.alpha, high <= self.settings.alpha)

    def history(self, number: int, names: pd.Index) -> pd.DataFrame:
        n_iterations = len(self.z[0])
        return pd.DataFrame(
            {
                "stage": number,
                "iteration": np.repeat(np.arange(n_iterations), len(names)),
                "group": np.tile(names.to_numpy(), n_iterations),
                "original": self.z[0].ravel(),
                "shadow": self.z[1].ravel(),
            }
        )


def _auto_tried(n_columns: int, n_groups: int) -> int:
    """The square root for single columns, as in the paper; more for groups of many."""
    return int(sqrt(n_columns) * min((n_columns / (2 * n_groups)) ** 0.25, 2))


def _repeat_small_groups(groups: list[Columns]) -> list[Columns]:
    """List a small group's columns several times, or a scalar beside curves is rarely tried."""
    least = sum(map(len, groups)) / len(groups) / 8
    return [np.tile(columns, ceil(least / len(columns))) for columns in groups]


def _iterate(learner: ForestLearner, task: _Iterations) -> Arrays:
    z = []
    for number in task.numbers:
        shuffle_seed, forest_seed = np.random.SeedSequence(task.seed, spawn_key=(number,)).spawn(2)
        forest = grow_forest(
            learner.coded,
            learner.outcome,
            task.columns,
            task.groups,
            n_trees=task.n_trees,
            n_tried=task.n_tried,
            seed=forest_seed,
            donors=shuffle_rows(learner.outcome, np.random.default_rng(shuffle_seed)),
            max_rows=MAX_ROWS_PER_TREE,
        )
        z.append(forest.z.reshape(2, -1))
    return {"z": np.stack(z, axis=1)}
