"""The forest as the learner that elimination and the shadow test fit, on rank-coded columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, sqrt
from numbers import Integral, Real
from typing import Protocol, TypeAlias

import numpy as np

from ..core.aliases import Columns, Doubles, Floats, MaxFeatures, Rows
from ..core.errors import InputError
from ..design.outcome import Outcome
from ..execution.runner import Runner
from ..forest import (
    CodedColumns,
    ForestMeasures,
    Nodes,
    grow_forest,
    grow_nodes,
    rank_codes,
    tree_work,
)
from .shadow_rows import shadow_source
from .splits import Split

MAX_ROWS_PER_TREE = 8000
"""More rows cost time in proportion, and hardly change a ranking or a test."""

_FOREST_WORK = 1_000_000
_TREE_RANGE = (50, 200)  # 500 trees select no better
_MIN_TREES = 20  # leave nearly every row out of some bag
_MAX_TRIED = 400  # screening them is then two thirds of `tree_work`
_BLOCK_VALUES = 4_000_000  # recoded at a time, to bound the memory
_STEPS_PER_CODE = 16  # finer differences between adjusted codes are round-off


class Learner(Protocol):
    @property
    def outcome(self) -> Outcome: ...

    def assess(
        self, groups: Sequence[Columns], split: Split, seed: np.random.SeedSequence
    ) -> ForestMeasures:
        """Fit on the training rows, measure the groups on them alone, and predict the rest."""


def count_tried(n_columns: int, n_groups: int, max_features: MaxFeatures = "auto") -> int:
    """Columns tried per split, from a count, a share, "sqrt", None for all, or "auto".

    For single columns "auto" is the square root (Breiman, 2001), so that correlated ones each get
    a turn. Of a large group only a few columns may matter, so more are tried, up to a third.
    """
    if max_features is None or max_features in ("auto", "sqrt"):
        root = sqrt(n_columns)
        auto = min(round(root * (n_columns / n_groups) ** 0.25), ceil(n_columns / 3), _MAX_TRIED)
        return max({"auto": auto, "sqrt": int(root), None: n_columns}[max_features], 1)
    if isinstance(max_features, Integral) and int(max_features) >= 1:
        return min(int(max_features), n_columns)
    if isinstance(max_features, Real) and 0 < float(max_features) <= 1:
        return max(int(float(max_features) * n_columns), 1)
    raise InputError(
        f'max_features must be a count, a share up to 1, "sqrt" or "auto", not {max_features!r}.'
    )


def side_by_side(groups: Sequence[Columns]) -> tuple[Columns, list[Columns]]:
    """The groups' columns in one list, and each group's positions in it."""
    columns = np.concatenate(groups)
    ends = np.cumsum([len(group) for group in groups]).tolist()
    positions = np.arange(len(columns))
    return columns, [positions[a:b] for a, b in zip([0, *ends], ends, strict=False)]


@dataclass(frozen=True, eq=False)
class ForestLearner:
    """Our forest, with out-of-bag importance. `n_trees` 0 sizes each forest by its cost.

    `n_parts` is that of `grow_forest`; trees that are kept grow in full.
    """

    coded: CodedColumns
    outcome: Outcome
    n_trees: int = 0
    max_features: MaxFeatures = "auto"
    effort: float = 1.0
    n_parts: int = 0

    def adjusted(self) -> ForestLearner:
        """A copy whose columns and numeric outcome are residualised on the design's nuisance."""
        design = self.outcome.design
        if design.nuisance is None:
            return self
        coded = _recoded(self.coded, design.adjust)
        return replace(self, coded=coded, outcome=self.outcome.adjusted())

    @cached_property
    def within(self) -> ForestLearner:
        """A copy whose columns are centred within each unit."""
        return replace(self, coded=_recoded(self.coded, self.outcome.design.within))

    @cached_property
    def with_donors(self) -> CodedColumns:
        """The codes, followed by any further rows that `draw_shadow_rows` names."""
        return CodedColumns(shadow_source(self.coded.codes, self.outcome), self.coded.categorical)

    def assess(
        self, groups: Sequence[Columns], split: Split, seed: np.random.SeedSequence
    ) -> ForestMeasures:
        columns, positions = side_by_side(groups)
        return self.grow(columns, positions, split, seed, n_groups=len(groups))

    def grow(
        self,
        columns: Columns,
        groups: Sequence[Columns],
        split: Split,
        seed: np.random.SeedSequence,
        effort: float | None = None,
        n_jobs: int | None = 1,
        n_groups: int = 1,
        response: Doubles | None = None,
    ) -> ForestMeasures:
        """As `assess`, for groups that are positions in `columns` and may overlap.

        The columns come from `n_groups` disjoint groups, such as variables. `response` is fitted
        in place of the outcome.
        """
        # The forests on all rows give the reported ranking, so they get more trees.
        effort = effort or (1 if len(split.held_out) else 3)
        n_trees, n_tried = self._size(len(columns), n_groups, split.training, effort)
        return grow_forest(
            self.coded,
            self.outcome,
            columns,
            groups,
            n_trees=n_trees,
            n_tried=n_tried,
            seed=seed,
            training=split.training,
            held_out=split.held_out,
            response=response,
            max_rows=MAX_ROWS_PER_TREE,
            n_parts=self.n_parts,
            n_jobs=n_jobs,
        )

    def grow_to_keep(
        self, seed: np.random.SeedSequence, n_jobs: int | None, n_groups: int = 1
    ) -> Nodes:
        """The trees of a forest on all rows and columns."""
        n_rows, n_columns = self.coded.codes.shape
        n_trees, n_tried = self._size(n_columns, n_groups, np.arange(n_rows), 1)
        return grow_nodes(
            self.coded,
            self.outcome,
            n_trees=n_trees,
            n_tried=n_tried,
            seed=seed,
            max_rows=MAX_ROWS_PER_TREE,
            n_jobs=n_jobs,
        )

    def _size(
        self, n_columns: int, n_groups: int, training: Rows, effort: float
    ) -> tuple[int, int]:
        """The number of trees, and of columns tried per split."""
        n_tried = count_tried(n_columns, n_groups, self.max_features)
        n_rows = int(self.outcome.quota(training, MAX_ROWS_PER_TREE).sum())
        affordable = np.clip(_FOREST_WORK / tree_work(n_rows, n_tried), *_TREE_RANGE)
        return self.n_trees or max(int(self.effort * effort * affordable), _MIN_TREES), n_tried


ForestRunner: TypeAlias = Runner[ForestLearner]


def _recoded(coded: CodedColumns, change: Callable[[Floats], Floats]) -> CodedColumns:
    """Apply a linear `change` to the ordered columns' codes, and rank the result again.

    On values in place of codes, one wild value would spread to the other rows.
    """
    codes, ordered = coded.codes.copy(), np.flatnonzero(~coded.categorical)
    for block in np.array_split(ordered, 1 + codes.size // _BLOCK_VALUES):
        if len(block):
            changed = change(codes[:, block].astype(float))
            codes[:, block] = rank_codes(np.rint(_STEPS_PER_CODE * changed))
    return CodedColumns(codes, coded.categorical)
