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
from .blending import blend_weights, blended
from .linear import SELECTIVE, SPARSE, Linear, fit_linear
from .table import Part

MAX_COMPONENTS = 160
"""Of the ridges that judge a set: a large set is seen coarsely, and a small one in full."""

_MAX_CORRECTED = 6  # groups; among more, a few trees find nothing in the residuals
_CORRECTION_EFFORT = 0.5
_TRIED_PER_ROOT = 6
_FEW_CLASSES = 10


def effort_for(outcome: Outcome) -> float:
    """A tree's depth and the cost of a split both rise with the classes, so fewer are grown."""
    return _FEW_CLASSES / max(len(outcome.classes), _FEW_CLASSES)


def count_tried(n_columns: int) -> int:
    """Columns per split. The linear members find the few strong ones, so trees may be diverse."""
    return int(min(np.ceil(n_columns / 3), _TRIED_PER_ROOT * np.sqrt(n_columns)))


def left_over(learner: ForestLearner, linear: Linear, rows: Rows) -> tuple[ForestLearner, Doubles]:
    """A learner of what the linear members leave of a number on `rows`, and their prediction."""
    fitted = np.zeros(learner.outcome.targets.shape)
    fitted[rows] = linear.prediction[:, SELECTIVE].mean(axis=1)
    outcome = replace(learner.outcome, values=learner.outcome.values - fitted[:, 0])
    return replace(learner, outcome=outcome, effort=_CORRECTION_EFFORT * learner.effort), fitted


@dataclass(frozen=True, eq=False)
class Judge:
    """A `Learner` whose predictions are every member's.

    A group's importance is the forest's, or the variance of its linear term if that is larger.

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
        parts = [part for each in by_group for part in each]
        if not parts:
            measures = _grow(self.forest, groups, split, seed)
            return replace(measures, prediction=self._members(measures.prediction))
        training = np.flatnonzero(np.isin(self.rows, split.training))
        linear = fit_linear(parts, self._own_outcome, training, MAX_COMPONENTS)
        owners = np.repeat(np.arange(len(groups)), [len(each) for each in by_group])
        measures = self._beyond_scalars(groups, parts, owners, linear, split, seed)
        members = self._members(measures.prediction)
        members[self.rows, 1:4] = linear.prediction
        if not self.outcome.classes and len(split.held_out):
            learner, members[:, 4] = left_over(self.forest, linear, self.rows)
            if len(groups) <= _MAX_CORRECTED:
                inner = Split(self.rows[training], split.held_out)
                more = _grow(learner, groups, inner, seed.spawn(1)[0], measured=False)
                members[:, 4] += more.prediction
        # Trees miss a weak, smooth effect beside strong ones, and would drop it among the noise.
        floor = np.bincount(owners, linear.variances, len(groups))
        picked = np.bincount(owners, [own[:, SPARSE].any() for own in linear.weights], len(groups))
        importance = np.maximum(measures.importance, floor)
        z = np.where(picked > 0, np.inf, measures.z)
        return replace(measures, importance=importance, z=z, prediction=members)

    def _members(self, by_forest: Doubles) -> Doubles:
        """The forest, three linear members and, for a number, those corrected by a forest."""
        return np.repeat(by_forest[:, None], 4 if self.outcome.classes else 5, axis=1)

    def _beyond_scalars(
        self,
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
        outcome = self.outcome
        if outcome.classes:
            return _grow(self.forest, groups, split, seed)
        total = np.zeros(outcome.targets.shape)
        for part, weights in zip(parts, linear.weights, strict=True):
            if part.is_scalar:
                total += self.scalars[part.input.name] @ weights[:, SELECTIVE].mean(axis=1)
        total -= total[split.training].mean()
        rest = replace(outcome, values=outcome.values - total[:, 0])
        found = _grow(replace(self.forest, outcome=rest), groups, split, seed)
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
    tried = replace(forest, max_features=count_tried(len(columns)))
    return tried.grow(
        columns, positions if measured else [], split, seed, effort_for(forest.outcome)
    )


def blend_paths(outcome: Outcome, splits: Sequence[Split], paths: Sequence[Arrays]) -> list[Arrays]:
    """The paths with one prediction in place of the members'.

    A split's weights at each size are fitted to the predictions of its training rows, made when
    other splits held those out.
    """
    sizes = np.unique(np.concatenate([path["sizes"] for path in paths]))
    rows = np.concatenate([split.held_out for split in splits])
    owner = np.repeat(np.arange(len(splits)), [len(split.held_out) for split in splits])
    guesses = np.array([outcome.guess(split.training) for split in splits])[owner]
    usable = [~np.isin(rows, split.held_out) for split in splits]
    found: list[list[Doubles]] = [[] for _ in splits]
    for size in sizes[::-1]:
        members = np.concatenate([predictions_at(path, size[None])[0] for path in paths])
        moves = members - guesses[:, None]
        for k, (path, other) in enumerate(zip(paths, usable, strict=True)):
            if size in path["sizes"]:
                weights = blend_weights(moves[other], guesses[other], outcome, rows[other])
                found[k].append(blended(weights, moves[owner == k], guesses[owner == k], outcome))
    return [path | {"predictions": np.array(own)} for path, own in zip(paths, found, strict=True)]
