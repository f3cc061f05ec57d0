"""The model as the judge of each set of variables in an elimination."""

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
from .blending import Stack
from .forests import effort_for, residual_learner
from .linear import SELECTIVE, Linear, fit_linear
from .members import FOREST, MAX_COMPONENTS, RESIDUAL_FOREST, judging_members
from .table import Part
from .training import Training

_MAX_CORRECTED = 6  # groups; among more, a few trees find nothing in the residuals


@dataclass(frozen=True, eq=False)
class Judge:
    """A `Learner` whose predictions are those of the members that are quick to fit.

    What guides the elimination is the forest's importance of a group, or the variance of its linear
    term if that is larger.

    Attributes
    ----------
    forest : ForestLearner
    owners : array of shape (columns,)
        The position in `parts` of the group of each of the forest's columns.
    parts : sequence of sequences of Part
        By group.
    rows : array
        The forest's rows that the parts hold, in rising order. Only these can be held out.
    scalars : mapping
        Each scalar's columns for all rows.
    """

    forest: ForestLearner
    owners: Columns
    parts: Sequence[Sequence[Part]]
    rows: Rows
    scalars: Mapping[str, Floats]

    @property
    def outcome(self) -> Outcome:
        return self.forest.outcome

    @cached_property
    def _own_outcome(self) -> Outcome:
        return self.outcome.take(self.rows)

    def assess(
        self, groups: Sequence[Columns], split: Split, seed: np.random.SeedSequence
    ) -> ForestMeasures:
        """The prediction has the shape (rows, members, outputs)."""
        by_group = [self.parts[self.owners[columns[0]]] for columns in groups]
        parts, forest = [part for each in by_group for part in each], self._forest_for(split)
        names, own = judging_members(self.outcome), self._own_outcome
        if not parts:
            measures = _grow(forest, groups, split, seed)
            return replace(measures, prediction=np.stack([measures.prediction] * len(names), 1))
        training = Training(
            own, np.flatnonzero(np.isin(self.rows, split.training)), own.design.nuisance
        )
        linear = fit_linear(parts, own, training, MAX_COMPONENTS)
        owners = np.repeat(np.arange(len(groups)), [len(each) for each in by_group])
        measures = self._beyond_scalars(forest, groups, parts, owners, linear, split, seed)
        found = {FOREST: measures.prediction[self.rows], **linear.by_name()}
        fitted = np.zeros(self.outcome.targets.shape)
        fitted[self.rows] = linear.selective
        if learner := residual_learner(forest, fitted):
            if len(groups) <= _MAX_CORRECTED and len(split.held_out):
                inner = Split(self.rows[training.rows], split.held_out)
                fitted += _grow(learner, groups, inner, seed.spawn(1)[0], measured=False).prediction
            found[RESIDUAL_FOREST] = fitted[self.rows]
        elif own.design.nuisance is not None:
            # Adjusted columns show the trend or the cluster, and this outcome still follows those.
            found[FOREST][:] = own.guess(training.rows)
        members = np.zeros((len(fitted), len(names), own.targets.shape[1]))
        members[self.rows] = np.stack([found[name] for name in names], axis=1)
        # Trees miss a weak, smooth effect beside strong ones, and would drop it among the noise.
        floor = np.bincount(owners, linear.variances, len(groups))
        picked = np.bincount(owners, linear.picked, len(groups))
        importance = np.maximum(measures.importance, floor)
        z = np.where(picked > 0, np.inf, measures.z)
        return replace(measures, importance=importance, z=z, prediction=members)

    def _forest_for(self, split: Split) -> ForestLearner:
        """With the nuisance fitted anew to the training rows. See `Training`."""
        outcome, rows = self.outcome, split.training
        if outcome.design.nuisance is None:
            return self.forest
        values = outcome.values.copy()
        values[rows] = outcome.take(rows).adjusted().values
        return replace(self.forest, outcome=replace(outcome, values=values))

    def _beyond_scalars(
        self,
        forest: ForestLearner,
        groups: Sequence[Columns],
        parts: Sequence[Part],
        owners: Columns,
        linear: Linear,
        split: Split,
        seed: np.random.SeedSequence,
    ) -> ForestMeasures:
        """The forest's measures, with each scalar credited with its term in the linear members.

        Trees take one of the hundreds of columns that echo a scalar far more often than itself.
        So they are grown on a number less those terms, and permuting a term, which costs twice
        its variance, adds to its scalar's importance. Classes cannot be reduced so.
        """
        outcome = forest.outcome
        total = np.zeros(outcome.targets.shape)
        for part, weights in zip(parts, linear.weights, strict=True):
            if part.is_scalar:
                total += self.scalars[part.input.name] @ weights[:, SELECTIVE].mean(axis=1)
        total -= total[split.training].mean(axis=0)
        if not (rest := outcome.less(total)):
            return _grow(forest, groups, split, seed)
        found = _grow(replace(forest, outcome=rest), groups, split, seed)
        variances = linear.variances * [part.is_scalar for part in parts]
        importance = found.importance + 2 * np.bincount(owners, variances, len(groups))
        return replace(found, importance=importance, prediction=found.prediction + total)


def _grow(
    forest: ForestLearner,
    groups: Sequence[Columns],
    split: Split,
    seed: np.random.SeedSequence,
    *,
    measured: bool = True,
) -> ForestMeasures:
    """Every path has an equal say in the ranking, so that on all rows gets no more trees."""
    columns, positions = side_by_side(groups)
    effort, asked = effort_for(forest.outcome), positions if measured else []
    return forest.grow(columns, asked, split, seed, effort, n_groups=len(groups))


def blend_paths(outcome: Outcome, splits: Sequence[Split], paths: Sequence[Arrays]) -> list[Arrays]:
    """The paths with one prediction in place of the members'.

    A split's weights at each size are fitted to the predictions of its training rows, made when
    other splits held those out.
    """
    sizes = np.unique(np.concatenate([path["sizes"] for path in paths]))
    found: list[list[Doubles]] = [[] for _ in splits]
    for size in sizes[::-1]:
        members = [predictions_at(path, size[None])[0] for path in paths]
        stack = Stack.of(outcome, judging_members(outcome), splits, members)
        for k, path in enumerate(paths):
            if size in path["sizes"]:
                found[k].append(stack.cross_fitted(k))
    return [path | {"predictions": np.array(own)} for path, own in zip(paths, found, strict=True)]
