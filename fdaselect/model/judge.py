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
from ..selection.learners import ForestLearner
from ..selection.splits import Split
from .blending import blend_weights, blended, loss_shares
from .linear import ADAPTIVE, SPARSE, Linear, fit_linear
from .table import Part

MAX_COMPONENTS = 160
"""Of the ridges that judge a set: a large set is seen coarsely, and a small one in full."""

_MAX_CORRECTED = 6  # groups; among more, a few trees find nothing in the residuals
_CORRECTION_EFFORT = 0.5


def left_over(learner: ForestLearner, linear: Linear, rows: Rows) -> tuple[ForestLearner, Doubles]:
    """A learner of what the linear members leave of a number on `rows`, and their prediction."""
    fitted = np.zeros(learner.outcome.targets.shape)
    fitted[rows] = linear.prediction[:, [ADAPTIVE, SPARSE]].mean(axis=1)
    outcome = replace(learner.outcome, values=learner.outcome.values - fitted[:, 0])
    return replace(learner, outcome=outcome, effort=_CORRECTION_EFFORT * learner.effort), fitted


@dataclass(frozen=True, eq=False)
class Judge:
    """A `Learner` whose importances are the forest's, and whose predictions are every member's.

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
        if not (parts if len(split.held_out) else any(part.is_scalar for part in parts)):
            measures = self.forest.assess(groups, split, seed)
            return replace(measures, prediction=self._members(measures.prediction))
        training = np.flatnonzero(np.isin(self.rows, split.training))
        linear = fit_linear(parts, self._own_outcome, training, MAX_COMPONENTS)
        measures = self._beyond_scalars(groups, by_group, linear, split, seed)
        members = self._members(measures.prediction)
        members[self.rows, 1:4] = linear.prediction
        if not self.outcome.classes and len(split.held_out):
            learner, members[:, 4] = left_over(self.forest, linear, self.rows)
            if len(groups) <= _MAX_CORRECTED:
                inner = Split(self.rows[training], split.held_out)
                more = learner.grow(np.concatenate(groups), [], inner, seed.spawn(1)[0])
                members[:, 4] += more.prediction
        return replace(measures, prediction=members)

    def _members(self, by_forest: Doubles) -> Doubles:
        """The forest, three linear members and, for a number, those corrected by a forest."""
        return np.repeat(by_forest[:, None], 4 if self.outcome.classes else 5, axis=1)

    def _beyond_scalars(
        self,
        groups: Sequence[Columns],
        by_group: Sequence[Sequence[Part]],
        linear: Linear,
        split: Split,
        seed: np.random.SeedSequence,
    ) -> ForestMeasures:
        """The forest's measures, with each scalar credited with its term in the linear members.

        Trees take one of the hundreds of columns that echo a scalar far more often than itself.
        So they are grown on a number less those terms, and permuting a term adds to its scalar's
        importance. Classes cannot be reduced so, and there the larger of the two counts.
        """
        outcome, fitted = self.outcome, iter(linear.weights)
        rises, picked = np.zeros(len(groups)), np.zeros(len(groups), bool)
        total, shares = np.zeros(outcome.targets.shape), loss_shares(outcome, split.training)
        for k, parts in enumerate(by_group):
            for part, weights in zip(parts, fitted, strict=False):
                if part.is_scalar:
                    term = self.scalars[part.input.name] @ weights[:, [ADAPTIVE, SPARSE]].mean(
                        axis=1
                    )
                    term -= np.average(term[split.training], axis=0, weights=shares)
                    total += term
                    rises[k] += np.average(
                        np.square(term[split.training]).sum(axis=1), weights=shares
                    )
                    picked[k] |= weights[:, SPARSE].any()
        if outcome.classes:
            found = self.forest.assess(groups, split, seed)
            # Permuting costs twice a term's variance, and a Brier score counts an error twice.
            larger = np.where(rises > 0, np.maximum(found.importance, rises), found.importance)
            found = replace(found, importance=larger)
        else:
            rest = replace(outcome, values=outcome.values - total[:, 0])
            found = replace(self.forest, outcome=rest).assess(groups, split, seed)
            importance, prediction = found.importance + 2 * rises, found.prediction + total
            found = replace(found, importance=importance, prediction=prediction)
        return replace(found, z=np.where(picked, np.inf, found.z))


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
