"""The model as the judge of each set of variables in an elimination."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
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
from .linear import SELECTIVE, Linear, fit_linear, linear_names
from .table import Part

FOREST, RESIDUAL_FOREST = "forest", "residual forest"

MAX_COMPONENTS = 160
"""Of the ridges that judge a set: a large set is seen coarsely, and a small one in full."""

_MAX_CORRECTED = 6  # groups; among more, a few trees find nothing in the residuals
_CORRECTION_EFFORT = 0.5
_FEW_CLASSES = 10


def effort_for(outcome: Outcome) -> float:
    """A tree's depth and the cost of a split both rise with the classes, so fewer are grown."""
    return _FEW_CLASSES / max(outcome.targets.shape[1], _FEW_CLASSES)


def member_names(outcome: Outcome) -> list[str]:
    """In the order in which their predictions are stacked."""
    has_residuals = outcome.less(outcome.targets) is not None
    return [FOREST, *linear_names(outcome), *[RESIDUAL_FOREST] * has_residuals]


def left_over(
    learner: ForestLearner, linear: Linear, rows: Rows
) -> Iterator[tuple[ForestLearner, Doubles]]:
    """A learner of what the linear members leave on `rows`, if any can be, and their prediction."""
    fitted = np.zeros(learner.outcome.targets.shape)
    fitted[rows] = linear.prediction[:, SELECTIVE].mean(axis=1)
    if rest := learner.outcome.less(fitted):
        yield replace(learner, outcome=rest, effort=_CORRECTION_EFFORT * learner.effort), fitted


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
        names = member_names(self.outcome)
        members[self.rows[:, None], [names.index(name) for name in linear.names]] = (
            linear.prediction
        )
        for learner, fitted in left_over(self.forest, linear, self.rows):
            if len(groups) <= _MAX_CORRECTED and len(split.held_out):
                inner = Split(self.rows[training], split.held_out)
                fitted += _grow(learner, groups, inner, seed.spawn(1)[0], measured=False).prediction
            members[:, names.index(RESIDUAL_FOREST)] = fitted
        # Trees miss a weak, smooth effect beside strong ones, and would drop it among the noise.
        floor = np.bincount(owners, linear.variances, len(groups))
        picked = np.bincount(owners, linear.picked, len(groups))
        importance = np.maximum(measures.importance, floor)
        z = np.where(picked > 0, np.inf, measures.z)
        return replace(measures, importance=importance, z=z, prediction=members)

    def _members(self, by_forest: Doubles) -> Doubles:
        return np.repeat(by_forest[:, None], len(member_names(self.outcome)), axis=1)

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
        total = np.zeros(outcome.targets.shape)
        for part, weights in zip(parts, linear.weights, strict=True):
            if part.is_scalar:
                total += self.scalars[part.input.name] @ weights[:, SELECTIVE].mean(axis=1)
        total -= total[split.training].mean(axis=0)
        if not (rest := outcome.less(total)):
            return _grow(self.forest, groups, split, seed)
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
    effort, asked = effort_for(forest.outcome), positions if measured else []
    return forest.grow(columns, asked, split, seed, effort, n_groups=len(groups))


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
