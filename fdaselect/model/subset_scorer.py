"""Scoring subsets of the variables with the quick members, for recursive elimination."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.aliases import Arrays, Columns, Doubles, Floats, Rows
from ..design.outcome import Outcome
from ..forest import ForestMeasures
from ..selection.choosing import predictions_at
from ..selection.learners import ForestLearner, side_by_side
from ..selection.splits import Split
from .blending import HeldOutStack
from .forests import class_effort, residual_learner
from .linear import SELECTIVE, LinearFit, fit_linear
from .members import FOREST, MAX_COMPONENTS, RESIDUAL_FOREST, quick_member_names
from .table import InputTable
from .weighted_rows import WeightedRows

# Among more groups, its few trees seldom try the columns that matter, so it is not grown.
_MAX_GROUPS_WITH_RESIDUAL_FOREST = 6


@dataclass(frozen=True, eq=False)
class SubsetScorer:
    """A `Learner` that fits the quick members to a subset of the variables.

    A group's importance is the forest's permutation importance, or the variance of its linear term
    if that is larger.

    Attributes
    ----------
    forest : ForestLearner
    owners : array of shape (columns,)
        The position in `tables` of the group of each of the forest's columns.
    tables : sequence of sequences of InputTable
        By group, the tables of its curves and scalars.
    rows : array
        The forest's rows that the tables hold, in rising order. Only these can be held out.
    scalars : mapping
        Each scalar's columns for all rows.
    """

    forest: ForestLearner
    owners: Columns
    tables: Sequence[Sequence[InputTable]]
    rows: Rows
    scalars: Mapping[str, Floats]

    @property
    def outcome(self) -> Outcome:
        return self.forest.outcome

    @cached_property
    def _table_outcome(self) -> Outcome:
        return self.outcome.take(self.rows)

    def assess(
        self, groups: Sequence[Columns], split: Split, seed: np.random.SeedSequence
    ) -> ForestMeasures:
        """Fit to the split's training rows, measure the `groups`, and predict the other rows.

        The prediction has the shape (rows, members, outputs). A group that forward selection or a
        product uses gets an infinite z, which marks it as clearly of use.
        """
        by_group = [self.tables[self.owners[columns[0]]] for columns in groups]
        tables, forest = [table for each in by_group for table in each], self._forest_for(split)
        names, outcome = quick_member_names(self.outcome), self._table_outcome
        if not tables:
            measures = _grow(forest, groups, split, seed)
            return replace(measures, prediction=np.stack([measures.prediction] * len(names), 1))
        training = WeightedRows(
            outcome, np.flatnonzero(np.isin(self.rows, split.training)), outcome.design.nuisance
        )
        linear = fit_linear(tables, outcome, training, MAX_COMPONENTS)
        owners = np.repeat(np.arange(len(groups)), [len(each) for each in by_group])
        measures = self._grow_adjusted_for_scalars(
            forest, groups, tables, owners, linear, split, seed
        )
        predictions = {FOREST: measures.prediction[self.rows], **linear.by_name()}
        fitted = np.zeros(self.outcome.targets.shape)
        fitted[self.rows] = linear.selective
        if learner := residual_learner(forest, fitted):
            if len(groups) <= _MAX_GROUPS_WITH_RESIDUAL_FOREST and len(split.held_out):
                inner = Split(self.rows[training.rows], split.held_out)
                fitted += _grow(learner, groups, inner, seed.spawn(1)[0], measured=False).prediction
            predictions[RESIDUAL_FOREST] = fitted[self.rows]
        elif outcome.design.nuisance is not None:
            # Adjusted columns show the trend or the cluster, and this outcome still follows those.
            predictions[FOREST][:] = outcome.guess(training.rows)
        members = np.zeros((len(fitted), len(names), outcome.targets.shape[1]))
        members[self.rows] = np.stack([predictions[name] for name in names], axis=1)
        # Trees miss a weak, smooth effect beside strong ones, and would drop it among the noise.
        linear_importance = np.bincount(owners, linear.variances, len(groups))
        picked = np.bincount(owners, linear.picked, len(groups))
        importance = np.maximum(measures.importance, linear_importance)
        z = np.where(picked > 0, np.inf, measures.z)
        return replace(measures, importance=importance, z=z, prediction=members)

    def _forest_for(self, split: Split) -> ForestLearner:
        """The forest learner, with the nuisance regressed out anew on the training rows alone."""
        outcome, rows = self.outcome, split.training
        if outcome.design.nuisance is None:
            return self.forest
        values = outcome.values.copy()
        values[rows] = outcome.take(rows).adjusted().values
        return replace(self.forest, outcome=replace(outcome, values=values))

    def _grow_adjusted_for_scalars(
        self,
        forest: ForestLearner,
        groups: Sequence[Columns],
        tables: Sequence[InputTable],
        owners: Columns,
        linear: LinearFit,
        split: Split,
        seed: np.random.SeedSequence,
    ) -> ForestMeasures:
        """Grow the forest on the outcome less the scalars' linear terms, and credit those terms.

        Trees split on one of the hundreds of columns that correlate with a scalar far more often
        than on the scalar itself, which would hide its importance. Permuting an additive term
        raises the squared error by twice its variance (Gregorutti, Michel and Saint-Pierre, 2015),
        so that is added to the scalar's importance. Classes have no residuals, and get the plain
        forest.
        """
        outcome = forest.outcome
        scalar_effects = np.zeros(outcome.targets.shape)
        for table, weights in zip(tables, linear.weights, strict=True):
            if table.is_scalar:
                scalar_effects += self.scalars[table.input.name] @ weights[:, SELECTIVE].mean(
                    axis=1
                )
        scalar_effects -= scalar_effects[split.training].mean(axis=0)
        if not (residuals := outcome.less(scalar_effects)):
            return _grow(forest, groups, split, seed)
        measures = _grow(replace(forest, outcome=residuals), groups, split, seed)
        variances = linear.variances * [table.is_scalar for table in tables]
        importance = measures.importance + 2 * np.bincount(owners, variances, len(groups))
        return replace(
            measures, importance=importance, prediction=measures.prediction + scalar_effects
        )


def _grow(
    forest: ForestLearner,
    groups: Sequence[Columns],
    split: Split,
    seed: np.random.SeedSequence,
    *,
    measured: bool = True,
) -> ForestMeasures:
    """Grow a forest on the groups' columns, and unless not `measured` find their importance.

    Every elimination path counts equally in the ranking, so that on all rows gets no more trees
    than the others.
    """
    columns, positions = side_by_side(groups)
    effort, measured_groups = class_effort(forest.outcome), positions if measured else []
    return forest.grow(columns, measured_groups, split, seed, effort, n_groups=len(groups))


def blend_paths(outcome: Outcome, splits: Sequence[Split], paths: Sequence[Arrays]) -> list[Arrays]:
    """Replace the members' predictions in each split's elimination path by those of their blend.

    At each number of variables, a split's weights are fitted to the predictions of its training
    rows, made when other splits held those out.
    """
    sizes = np.unique(np.concatenate([path["sizes"] for path in paths]))
    blends: list[list[Doubles]] = [[] for _ in splits]
    for size in sizes[::-1]:
        members = [predictions_at(path, size[None])[0] for path in paths]
        stack = HeldOutStack.of(outcome, quick_member_names(outcome), splits, members)
        for k, path in enumerate(paths):
            if size in path["sizes"]:
                blends[k].append(stack.cross_fitted(k))
    return [
        path | {"predictions": np.array(blend)} for path, blend in zip(paths, blends, strict=True)
    ]
