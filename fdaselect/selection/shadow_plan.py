"""How much each round of the shadow test grows, in units of `tree_work`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, inf, sqrt

import numpy as np

from ..core.aliases import MaxFeatures
from ..forest import tree_work
from .learners import count_tried
from .p_values import Method

ROUND_SIZES = (8, 16, 32, 64)
"""The trees of each round, as multiples of the budget for one forest."""

_FOREST_WORK = 300_000  # for a few groups: some 400 trees on 100 rows
_GROUPS_PER_TREE = 16  # more are seldom met by any one tree
_MAX_WIDTH = 16  # times the work for a few groups, which keeps a wide table to about a minute
_TREE_RANGE = (80, 6000)  # with fewer, forest noise hides weak groups
_LEAST_SIZE = 1 / 8  # of the mean size of the groups; a smaller one is listed several times
_FEW_TREES = 50  # in a forest, at an effort of 1: with fewer, it misses many of the groups
_MIN_TREES = 20  # at any effort
_MIN_ITERATIONS = 8
_MIN_POOL = 64  # shadow values, whose top quarter gives the scale of the tail to a fourth
_STUDENT_LOSS = 2.5  # a quantile z of Student's t is wider by (z² + 1) / 4 over its freedom; z = 3


@dataclass(frozen=True)
class ShadowSettings:
    """What the user fixed. 0 trees or iterations, and None for `preselection`, are planned."""

    alpha: float = 0.05
    method: Method = "tail"
    n_trees: int = 0
    n_iterations: int = 0
    preselection: Sequence[tuple[int, float]] | None = None
    max_features: MaxFeatures = "auto"
    plain: bool = False  # the paper's test: deep trees on the outcome alone, in one last stage
    effort: float = 1.0  # scales all trees
    budget_share: float = 1.0  # scales the budget, but not the least size of a forest
    max_work: float = inf  # of any round after the second


PAPER_SETTINGS = ShadowSettings(
    0.05, "pooled", 10_000, 1000, ((30, 0.30), (120, 0.15)), "sqrt", plain=True
)


@dataclass(frozen=True)
class ShadowPlan:
    """The forests of one round.

    Attributes
    ----------
    repeats : tuple of int
        By group, how often its columns are listed.
    n_tried : int
        Columns tried per split.
    n_trees : int
        In each forest.
    n_iterations : int
    work : float
        The cost of one iteration.
    """

    repeats: tuple[int, ...]
    n_tried: int
    n_trees: int
    n_iterations: int
    work: float


def fixed_iterations(settings: ShadowSettings, n_groups: int, n_hypotheses: int) -> int:
    """The number of iterations that the user or the method needs; 0 if it may be planned."""
    if settings.n_iterations or settings.method == "tail":
        return settings.n_iterations
    # A counted p-value has a floor, which must lie below Holm's strictest level.
    per_iteration = 1 if settings.method == "per_group" else n_groups
    least = ceil(1.25 * n_hypotheses / min(settings.alpha, 0.01) / per_iteration)
    return max(least, _MIN_ITERATIONS)


def plan_round(
    settings: ShadowSettings,
    n_rows: int,
    sizes: Sequence[int],
    n_forests: int,
    *,
    number: int = 0,
    n_iterations: int = 0,
    variance_per_tree: float = 0.0,
) -> ShadowPlan:
    """Trees and iterations for groups of these `sizes`, in round `number` or for `n_iterations`.

    A shadow's z has the variance 1 + c T with T trees, where 1 is forest noise and c is
    `variance_per_tree`. A score loses 1 / (2 c T) of itself to that noise, and `_STUDENT_LOSS` / B
    to having only B iterations. The round's trees are shared out so that the sum is least.
    """
    mean_size = sum(sizes) / len(sizes)
    # Listed only once, a scalar beside curves would hardly ever be tried.
    # More copies than it takes to be tried about once at each split only cost time.
    once = 2 * sum(sizes) / count_tried(2 * sum(sizes), 2 * len(sizes), settings.max_features)
    least_size = 1 if settings.plain else min(_LEAST_SIZE * mean_size, once)
    repeats = tuple(ceil(least_size / size) for size in sizes)
    n_columns = 2 * int(np.dot(repeats, sizes))
    n_tried = count_tried(n_columns, 2 * len(sizes), settings.max_features)
    per_tree = tree_work(n_rows, n_tried)

    # A tree meets only a few of many groups, and each must then pass a stricter correction.
    width = np.clip((len(sizes) / _GROUPS_PER_TREE) ** 2, 1, _MAX_WIDTH)
    share = settings.budget_share * settings.effort
    budget = share * np.clip(_FOREST_WORK * width / per_tree, *_TREE_RANGE)
    few_trees = max(_FEW_TREES * settings.effort, _MIN_TREES)
    n_trees = budget = budget / min(n_forests, 2)
    if not n_iterations:
        total = ROUND_SIZES[number] * budget
        best = min(sqrt(2 * _STUDENT_LOSS * variance_per_tree * total), total / few_trees)
        least = max(_MIN_ITERATIONS, _MIN_POOL / len(sizes))
        n_iterations = ceil(max(total / settings.n_trees if settings.n_trees else best, least))
        n_trees = total / n_iterations
    n_trees = settings.n_trees or int(max(n_trees, few_trees))
    return ShadowPlan(repeats, n_tried, n_trees, n_iterations, n_forests * n_trees * per_tree)
