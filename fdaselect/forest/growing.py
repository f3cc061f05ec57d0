"""Growing a forest: from columns and groups to kernel calls, and from totals to measures."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, log2
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.aliases import Codes, Columns, Doubles, Mask, Rows
from ..execution.threads import in_threads, stop_if_cancelled
from .kernel import grow_trees
from .splitting import MAX_WITHOUT_SHORTLIST
from .state import (
    MAX_SMALL_SPLITS,
    TILE_COLUMNS,
    Indices,
    Problem,
    Random,
    Totals,
    Workspace,
    allocate_totals,
    allocate_workspace,
)

if TYPE_CHECKING:
    from ..design.outcome import Outcome

_MIN_SPLIT = 5  # the node size for regression in R's randomForest (Liaw and Wiener, 2002)
# The model of cost is in visits of a row to a node.
_COLUMNS_PER_VISIT = 180  # shortlisting among so many columns costs about one visit
_CODES_PER_VISIT = 100  # and so does copying so many codes into a pool
_CALL_WORK = (2_000_000, 10_000_000)  # enough to hide Python's share, and little enough for Ctrl-C
_POOL_SHARE = 0.12  # of the work may go into filling pools


@dataclass(frozen=True, eq=False)
class CodedColumns:
    """Rank codes (rows, columns), and which columns are unordered categories."""

    codes: Codes
    categorical: Mask


@dataclass(frozen=True, eq=False)
class ForestMeasures:
    """What is kept of a forest.

    Attributes
    ----------
    importance : array of shape (groups,)
        The mean rise in a tree's out-of-bag loss.
    z : array of shape (groups,)
        The importance over its standard error; 0 for an unused group. The error comes from the
        variance across trees, averaged with that over permutations if `max_depth` keeps them small.
    prediction : array of shape (rows, outputs)
        The mean, or the class probabilities, from the trees that did not see the row; NaN if
        there are none.
    """

    importance: Doubles
    z: Doubles
    prediction: Doubles
    n_trees: int


class Nodes(NamedTuple):
    """The nodes of several trees as flat arrays. A right child follows the left one."""

    roots: Rows
    column: NDArray[np.int32]
    threshold: Codes  # codes up to this one go left
    child: NDArray[np.int32]  # 0 for a leaf
    vote: NDArray[np.float32]  # a leaf's mean, or its class


def tree_work(n_rows: int, n_tried: int) -> float:
    """One tree's cost, in visits of a row to a node. Work is sized by it, never by a clock."""
    return n_rows * log2(n_rows + 1) * (1 + n_tried / _COLUMNS_PER_VISIT)


def grow_forest(
    coded: CodedColumns,
    outcome: Outcome,
    columns: Columns,
    groups: Sequence[Columns],
    *,
    n_trees: int,
    n_tried: int,
    seed: np.random.SeedSequence,
    training: Rows | None = None,
    held_out: Rows | None = None,
    response: Doubles | None = None,
    donors: Rows | None = None,
    max_rows: int | None = None,
    max_depth: int | None = None,
    n_parts: int = 0,
    n_jobs: int | None = 1,
) -> ForestMeasures:
    """Grow a forest, and measure the out-of-bag permutation importance of groups of columns.

    A group's columns are permuted together (Gregorutti, Michel and Saint-Pierre, 2015). No tree is
    kept.

    Parameters
    ----------
    coded : CodedColumns
    outcome : Outcome
    columns : array
        The features. A column may be listed more than once. With `n` columns in `coded`, the
        number `n + j` is the shadow of column `j`.
    groups : sequence of arrays
        Positions in `columns`. They may overlap.
    n_trees : int
    n_tried : int
        Features tried at each split.
    seed : SeedSequence
    training, held_out : arrays, optional
        The rows to grow on, by default all; and further rows to predict.
    response : array of shape (rows,), optional
        A number to fit in place of the outcome.
    donors : array of shape (rows,), optional
        The row in which each row reads its shadows.
    max_rows : int, optional
        The most rows from which one tree draws its bag.
    max_depth : int, optional
    n_parts : int, default=0
        If not 0, a node with at most `1 / n_parts` of the rows is a leaf.
    n_jobs : int, optional
        Threads. The result does not depend on them.
    """
    problem, centre, scale = _build_problem(
        coded,
        outcome,
        columns,
        groups,
        n_tried,
        training,
        held_out,
        response,
        donors,
        max_rows,
        max_depth,
        n_parts,
    )
    totals = _grow_in_threads(problem, len(groups), n_trees, seed, n_jobs)

    mean = totals.importance / n_trees
    variance = (totals.squares / n_trees - mean**2) / max(n_trees - 1, 1)
    if max_depth and 2**max_depth - 1 <= MAX_SMALL_SPLITS:
        # Without an effect both estimate the same. Alone, the first grows with the effect and damps
        # it, and the second gives shadows a tail that is heavier than exponential.
        variance = (variance + totals.donor_variance / n_trees**2) / 2
    # The floor keeps z finite, and large, if every tree gives the same rise.
    error = np.maximum(np.sqrt(np.maximum(variance, 0)), np.abs(mean) / n_trees)
    with np.errstate(invalid="ignore", divide="ignore"):
        prediction = totals.votes / totals.n_votes[:, None] * scale + centre
        if problem.n_classes:
            prediction *= problem.loss_weight
            prediction /= prediction.sum(axis=1, keepdims=True)
        z = np.where(error > 0, mean / error, 0.0)
    return ForestMeasures(mean * scale**2, z, prediction, n_trees)


def grow_nodes(
    coded: CodedColumns,
    outcome: Outcome,
    *,
    n_trees: int,
    n_tried: int,
    seed: np.random.SeedSequence,
    max_rows: int,
    n_jobs: int | None,
) -> Nodes:
    """Grow trees on all rows and columns, none of them categorical, and return their nodes."""
    columns = np.arange(len(coded.categorical))
    problem, centre, scale = _build_problem(coded, outcome, columns, [], n_tried, max_rows=max_rows)
    generators, local = _generators(seed, n_trees), threading.local()

    def grow(index: int) -> Nodes:
        stop_if_cancelled()
        if not hasattr(local, "workspace"):
            local.workspace, local.totals = (
                allocate_workspace(problem, 0),
                allocate_totals(problem, 0),
            )
        grow_trees(problem, local.workspace, local.totals, 1, 1, generators[index])
        return _last_tree(local.workspace)

    trees = list(in_threads(grow, range(n_trees), n_jobs))
    _, column, threshold, child, vote = map(np.concatenate, zip(*trees, strict=True))
    sizes = [len(tree.child) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    child += np.repeat(roots, sizes) * (child > 0)
    return Nodes(roots, column, threshold, child, (vote * scale + centre).astype(np.float32))


def _last_tree(workspace: Workspace) -> Nodes:
    """Copy the workspace's tree, with zeros wherever it still holds parts of an earlier one."""
    tree, n = workspace.tree, 1
    while (last := int(tree.child[:n].max())) >= n:
        n = last + 2
    inner = tree.child[:n] > 0
    column = (workspace.pool.sources[tree.slot[:n]] * inner).astype(np.int32)
    child, vote = tree.child[:n].astype(np.int32), tree.vote[:n] * ~inner
    return Nodes(np.zeros(1, np.intp), column, tree.threshold[:n] * inner, child, vote + 0)


def _build_problem(
    coded: CodedColumns,
    outcome: Outcome,
    columns: Columns,
    groups: Sequence[Columns],
    n_tried: int,
    training: Rows | None = None,
    held_out: Rows | None = None,
    response: Doubles | None = None,
    donors: Rows | None = None,
    max_rows: int | None = None,
    max_depth: int | None = None,
    n_parts: int = 0,
) -> tuple[Problem, float, float]:
    """Turn the arguments of `grow_forest` into the arrays that the kernel reads.

    Also returns the centre and scale by which a numeric outcome was standardised.
    """
    rows = np.arange(len(outcome))
    training = rows if training is None else training
    quota = outcome.quota(training, max_rows)
    n_classes = len(outcome.classes) if response is None else 0
    min_split = 1 if n_classes else _MIN_SPLIT
    if n_parts:
        # A rare class must be able to get leaves of its own, but not each of very many.
        n_rows = quota.min() * max(n_classes / 3, 1) if n_classes else quota.sum()
        min_split = max(min_split, int(n_rows // n_parts))
    loss_weight = (
        1 / np.maximum(quota, 1) if outcome.balanced and n_classes else np.ones(len(quota))
    )
    y, centre, scale = outcome.values if response is None else response, 0.0, 1.0
    if not n_classes:
        centre, scale = y[training].mean(), y[training].std() or 1.0
    members = np.concatenate([*groups, rows[:0]])
    group_of_member = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    group_starts = np.r_[0, np.bincount(members, minlength=len(columns)).cumsum()]
    width = len(coded.categorical)
    standardised = ((y - centre) / scale).astype(np.float32)
    problem = Problem(
        codes=np.ascontiguousarray(coded.codes, np.uint8),
        categorical=coded.categorical.astype(np.uint8),
        y=standardised,
        n_classes=n_classes,
        strata=_indices(outcome.strata),
        clusters=_indices(outcome.design.units),
        training=_indices(training[np.argsort(standardised[training], kind="stable")]),
        held_out=_indices(rows[:0] if held_out is None else held_out),
        quota=_indices(quota),
        available=_indices(outcome.counts(training)),
        loss_weight=loss_weight.astype(np.float32),
        donors=_indices(rows if donors is None else donors),
        sources=_indices(columns),
        tiles=_tile_starts(columns[columns < width]),
        shadow_tiles=_tile_starts(columns[columns >= width] - width),
        group_starts=_indices(group_starts),
        group_ids=_indices(group_of_member[np.argsort(members, kind="stable")]),
        n_tried=int(min(max(n_tried, 1), len(columns))),
        min_split=min_split,
        max_depth=max_depth or len(outcome),
    )
    return problem, centre, scale


def _generators(seed: np.random.SeedSequence, count: int) -> list[Random]:
    states = np.asarray(seed.generate_state(count, np.uint64), np.uint64)
    return [Random(states[[k]]) for k in range(count)]


def _indices(values: NDArray[Any]) -> Indices:
    return np.ascontiguousarray(values, np.int32)


def _tile_starts(columns: Columns) -> Indices:
    """The first column of each run of `TILE_COLUMNS` columns that holds one of `columns`."""
    return _indices(np.flatnonzero(np.bincount(columns // TILE_COLUMNS)) * TILE_COLUMNS)


def _grow_in_threads(
    problem: Problem, n_groups: int, n_trees: int, seed: np.random.SeedSequence, n_jobs: int | None
) -> Totals:
    """Grow the trees in several calls of the kernel, and add up their totals in order.

    Each call has its own seed, and its size follows from `tree_work`, not from `n_jobs`.
    """
    n_pooled = int(problem.quota.sum())
    per_tree = tree_work(n_pooled, problem.n_tried)
    per_pool = (n_pooled + len(problem.held_out)) * len(problem.sources) / _CODES_PER_VISIT
    shortest, longest = (ceil(work / per_tree) for work in _CALL_WORK)
    trees_per_pool = min(ceil(per_pool / per_tree / _POOL_SHARE), longest)
    if problem.n_tried <= MAX_WITHOUT_SHORTLIST and n_pooled == len(problem.training):
        trees_per_pool = shortest  # Such trees draw their own columns, so a pool never goes stale.
    n_calls = ceil(n_trees / max(trees_per_pool, shortest))
    sizes = np.diff(np.linspace(0, n_trees, n_calls + 1).round().astype(int))
    generators, local = _generators(seed, n_calls), threading.local()

    def call(index: int) -> Totals:
        stop_if_cancelled()
        if not hasattr(local, "workspace"):
            local.workspace = allocate_workspace(problem, n_groups)
        part, random = allocate_totals(problem, n_groups), generators[index]
        grow_trees(problem, local.workspace, part, int(sizes[index]), trees_per_pool, random)
        return part

    parts = in_threads(call, range(n_calls), n_jobs if n_calls > 1 else 1)
    totals = next(parts)
    for part in parts:
        totals.add(part)
    return totals
