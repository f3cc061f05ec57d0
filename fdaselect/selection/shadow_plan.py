"""How much the shadow test grows: pure functions of the sizes, in units of `tree_work`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal

import numpy as np

from ..core.aliases import MaxFeatures
from ..design.outcome import Outcome
from ..forest import tree_work
from .learners import count_tried
from .p_values import Method

Role = Literal["equal", "leading", "reserve"]

FEW_GROUPS = 40
"""Up to so many groups, pre-selection would save less than its stages cost."""

_ITERATION_WORK = 600_000  # for a few groups: some 700 trees on 100 rows
_GROUPS_PER_TREE = 16  # about the splits of a shallow tree
_MAX_WIDTH = 16  # times the work for a few groups, which keeps a wide table to about a minute
_TREE_RANGE = (240, 10_000)  # with fewer, forest noise hides weak groups; the paper grows no more
_MIN_TREES = 50  # for a z across trees
_SIGNAL_TO_NOISE = 10.0  # forest noise then widens the shadows by only 5%
_N_PILOT_ITERATIONS = 8
_LOOKS = (8, 16, 32, 64, 120)  # iterations after which the test may stop
_LEAST_LOOK = 16  # an undecided stage gets so far, whatever it costs
_STRICT_LOOKS = (16, 32, 64)
_ENOUGH_VALUES = 128  # in the pool; an undecided stage goes on until it has so many
_STAGE_WORK = 55_000_000  # and beyond that while it has cost less: a second or two
_NOISY_VARIANCE = 3.0  # of a shadow's z: a third of it, or more, is then forest noise
_RETRY_EFFORT = 4
_PRESELECTION = ((20, 0.30), (30, 0.15))  # the paper's levels
_MAX_DEEP_ROWS = 500  # on more, too few trees are affordable to average out a deep one's noise
_DEEP_TREES = 2  # times the budget, since a deep tree's importance is noisier
_HANDICAP = 1.5  # standard deviations, which leaves a reserve a fifth of its share of the level


@dataclass(frozen=True)
class ShadowSettings:
    """What the user fixed. 0 trees or iterations, and None for `preselection`, are planned."""

    alpha: float = 0.05
    method: Method = "tail"
    n_trees: int = 0
    n_iterations: int = 0
    preselection: Sequence[tuple[int, float]] | None = None
    max_features: MaxFeatures = "auto"
    plain: bool = False  # the paper's forests: deep, of all groups, and on the outcome alone
    effort: float = 1.0  # scales the budget of trees
    persists: bool = True  # whether a test that the budget left undecided is tried with more


PAPER_SETTINGS = ShadowSettings(
    0.05, "pooled", 10_000, 1000, ((30, 0.30), (120, 0.15)), "sqrt", plain=True
)


@dataclass(frozen=True)
class Plan:
    """One forest in each iteration of a stage.

    Attributes
    ----------
    repeats : tuple of int
        By group, how often its columns are listed.
    n_tried : int
        Columns tried per split.
    n_trees : int
        Its trees.
    looks : tuple of int
        The counts of iterations after which the stage may end.
    work : float
        The cost of the forest.
    deep : bool
        Whether it is the paper's forest: grown in full, and with classes as they are.
    handicap : float
        Taken off its z, in standard deviations of the shadows, before a group's largest counts.
    """

    repeats: tuple[int, ...]
    n_tried: int
    n_trees: int
    looks: tuple[int, ...]
    work: float
    deep: bool = False
    handicap: float = 0.0


@dataclass(frozen=True)
class Pilot:
    """What a pilot showed: the variance of a shadow's z with so many trees."""

    n_trees: int
    variance: float


def plan_preselection(settings: ShadowSettings, n_groups: int) -> Sequence[tuple[int, float]]:
    """The iterations and the level of each stage before the last."""
    if settings.preselection is not None:
        return settings.preselection
    return _PRESELECTION if n_groups > FEW_GROUPS else ()


def plan_retry(
    settings: ShadowSettings, n_iterations: int, variance: float
) -> ShadowSettings | None:
    """For an undecided last stage: more trees, if the budget cut it short and left it noisy.

    On large data a shadow's z is mostly forest noise, which no number of iterations takes out.
    """
    is_planned = settings.persists and not (settings.n_trees or settings.n_iterations)
    if is_planned and n_iterations <= _LEAST_LOOK and variance < _NOISY_VARIANCE:
        return replace(settings, effort=_RETRY_EFFORT * settings.effort)
    return None


def plan_roles(outcome: Outcome, sizes: Sequence[int], n_forests: int, is_last: bool) -> list[Role]:
    """Whether the paper's forest leads a stage, and the others only catch what it masks.

    A correction for many columns reads the shadows far out in their tail. Deep trees' votes on
    classes are bounded, so that tail is lighter, but they need many trees and even classes.
    """
    design, n_used = outcome.design, outcome.quota(slice(None), _MAX_DEEP_ROWS).sum()
    is_simple = design.rows_are_units and design.nuisance is None and n_used == len(outcome)
    is_wide_table = len(sizes) > FEW_GROUPS and max(sizes) == 1
    if is_last and is_wide_table and outcome.classes and is_simple:
        return ["reserve" if k else "leading" for k in range(n_forests)]
    return ["equal"] * n_forests


def plan_stage(
    settings: ShadowSettings,
    n_rows: int,
    sizes: Sequence[int],
    n_forests: int,
    n_hypotheses: int,
    pilot: Pilot | None,
    role: Role = "equal",
) -> Plan:
    """Trees and iterations for groups of these `sizes`. Without a `pilot`, those of the pilot."""
    mean_size = sum(sizes) / len(sizes)
    # Listed only once, a scalar beside curves would hardly ever be tried.
    repeats = tuple(1 if settings.plain else ceil(mean_size / 8 / size) for size in sizes)
    n_columns = 2 * int(np.dot(repeats, sizes))
    n_tried = count_tried(n_columns, 2 * len(sizes), settings.max_features)
    per_tree = tree_work(n_rows, n_tried)

    # A tree meets only a few of many groups, and each must then pass a stricter correction.
    width = np.clip((len(sizes) / _GROUPS_PER_TREE) ** 2, 1, _MAX_WIDTH)
    affordable = np.clip(_ITERATION_WORK * width / per_tree, *_TREE_RANGE)
    affordable *= _DEEP_TREES if role == "leading" else 1 / min(n_forests, 2)
    n_trees = settings.n_trees or settings.effort * affordable
    if pilot is None and not settings.plain:
        n_trees = max(n_trees / 2, min(n_trees, _MIN_TREES))
    if pilot is not None and not settings.n_trees:
        # Forest noise adds 1 to the variance of z, while the rest of it grows with the trees.
        wanted = pilot.n_trees * _SIGNAL_TO_NOISE / max(pilot.variance - 1, 1e-9)
        n_trees = min(n_trees, settings.effort * wanted)
    n_trees = int(n_trees if settings.n_trees else max(n_trees, _MIN_TREES))
    work = n_trees * per_tree
    looks: tuple[int, ...] = (_N_PILOT_ITERATIONS,)
    if pilot is not None or settings.plain:
        n_affordable = settings.effort * _STAGE_WORK / (n_forests * work)
        looks = _looks(settings, len(sizes), n_hypotheses, n_affordable)
    deep, handicap = settings.plain or role == "leading", _HANDICAP * (role == "reserve")
    return Plan(repeats, n_tried, n_trees, looks, work, deep, handicap)


def _looks(
    settings: ShadowSettings, n_groups: int, n_hypotheses: int, n_affordable: float
) -> tuple[int, ...]:
    if settings.n_iterations:
        return (settings.n_iterations,)
    if settings.method == "tail":
        # A strict correction reads the pool far out in its tail, and so needs a larger one.
        if n_hypotheses > FEW_GROUPS and settings.preselection is None:
            return _STRICT_LOOKS
        most = max(_LEAST_LOOK, n_affordable)
        return tuple(n for n in _LOOKS if n <= most or n // 2 * n_groups < _ENOUGH_VALUES)
    # A counted p-value has a floor, which must lie below Holm's strictest level.
    per_iteration = 1 if settings.method == "per_group" else n_groups
    least = ceil(1.25 * n_hypotheses / min(settings.alpha, 0.01) / per_iteration)
    first = max(least, _LEAST_LOOK)
    return (first, *(n for n in _LOOKS if n > first))
