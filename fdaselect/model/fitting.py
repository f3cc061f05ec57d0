"""Fitting the model that is kept."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.aliases import Doubles, Floats, Mask, Rows
from ..design.outcome import Outcome
from ..execution.threads import in_threads
from ..families.links import HeldOut
from ..features.transformers import CurveFeatures
from ..forest import Coded, Nodes, rank_codes
from ..inputs.curves import Curves
from ..selection.learners import MAX_ROWS_PER_TREE, ForestLearner, count_tried
from ..selection.splits import Split, make_splits
from .blending import blend_weights, blended
from .judge import FOREST, RESIDUAL_FOREST, effort_for, left_over, member_names
from .linear import SELECTIVE, fit_linear
from .predictor import Predictor
from .table import Part, tabulate
from .trees import Trees

_N_FOLDS = 5
_MAX_COMPONENTS = 600
_MAX_CURVES = 60_000  # samples times variables: a table of a few hundred megabytes
_MIN_ROWS = 6000  # however many the variables; more hardly improve a model of this size
_ENOUGH_HELD_OUT = 1000  # rows give a handful of weights, and a 90% interval to a percent
_NEGLIGIBLE_WEIGHT = 0.01  # of all members' weights: such a forest is not worth growing
_FOLD_EFFORT = 0.5
_LATEST_SHARE = 0.2  # of a series, as in any other fold
_MIN_TRAINING = 5  # rows
_ALL = slice(None)


def max_rows(curves: Curves) -> int:
    """How many samples the model's table may hold."""
    return max(_MAX_CURVES // max(len(curves.variables), 1), _MIN_ROWS)


def fit_predictor(
    curves: Curves,
    outcome: Outcome,
    features: CurveFeatures,
    seed: tuple[int, ...],
    n_jobs: int | None,
) -> Predictor:
    """Fit to usable, complete curves."""
    rows = outcome.thin(np.arange(len(curves)), max_rows(curves), np.random.default_rng(seed))
    some = curves if len(rows) == len(curves) else curves[rows]
    parts = tabulate(some, features, _MAX_COMPONENTS, n_jobs=n_jobs)
    return fit_to_parts(parts, outcome, rows, seed, n_jobs)


def fit_to_parts(
    parts: Sequence[Part], outcome: Outcome, rows: Rows, seed: tuple[int, ...], n_jobs: int | None
) -> Predictor:
    """Fit to parts that hold these `rows` of the outcome, or to no part at all."""
    rng, family, outcome = np.random.default_rng(seed), outcome.family, outcome.take(rows)
    everything = np.arange(len(outcome))
    guess = outcome.guess(everything)
    guessed = HeldOut(rows, np.tile(guess, (len(rows), 1)), outcome.design.units)
    constant = Predictor(
        inputs=(),
        intercept=family.loss.origin(guess),
        weights=np.zeros((0, len(guess))),
        forests=(),
        link=family.link.calibrate(family, guessed),
    )
    if not parts:
        return constant
    X = np.hstack([part.values for part in parts])
    coded = Coded(rank_codes(X), np.zeros(X.shape[1], bool))
    members = _Members(
        parts, X, ForestLearner(coded, outcome, max_features=_tried(X, outcome)), seed
    )
    splits = make_splits(outcome, _N_FOLDS, 1, rng)
    held = np.cumsum([outcome.quota(split.held_out, None).sum() for split in splits])
    splits = splits[: 1 + int(np.searchsorted(held, _ENOUGH_HELD_OUT))]
    held_out = members.validate(splits, n_jobs)
    weights = held_out.weights()

    def harder() -> Iterator[HeldOut]:
        for way in _harder_folds(outcome):
            found = members.validate(way, n_jobs)
            yield HeldOut(rows[found.rows], found.blend(weights), found.folds)

    units = outcome.design.units[held_out.rows]
    usual = HeldOut(rows[held_out.rows], held_out.cross_fitted(), units)
    link = family.link.calibrate(family, usual, harder())
    return replace(members.added_to(constant, weights, n_jobs), link=link)


def _harder_folds(outcome: Outcome) -> list[list[Split]]:
    """Ways of holding out what the folds share with their training rows, and new samples may not.

    Folds cut through clusters that are too few to be units, and they lie within a series.
    """
    design, rows = outcome.design, np.arange(len(outcome))
    ways = [[design.blocks == k for k in range(design.n_blocks)]]
    if design.is_series and design.sequence is not None:
        ways.append([design.sequence > np.quantile(design.sequence, 1 - _LATEST_SHARE)])
    usable = ([out for out in way if (~out).sum() >= _MIN_TRAINING] for way in ways)
    return [[Split(rows[~out], rows[out]) for out in way] for way in usable if way]


def _tried(X: Floats, outcome: Outcome) -> int:
    """These trees rank nothing, and those of classes predict best when they differ most."""
    return min(count_tried(X.shape[1], 1), outcome.family.loss.reference_tried(X.shape[1]))


@dataclass(frozen=True, eq=False)
class _HeldOut:
    """The members' `moves` from the plain `guesses`, for rows of the folds that left them out."""

    outcome: Outcome
    rows: Rows
    folds: Rows
    guesses: Doubles
    moves: Doubles

    def weights(self, used: Mask | slice = _ALL) -> Doubles:
        found = blend_weights(self.moves[used], self.guesses[used], self.outcome, self.rows[used])
        return np.asarray(found * (found >= _NEGLIGIBLE_WEIGHT * found.sum()))

    def blend(self, weights: Doubles) -> Doubles:
        return blended(weights, self.moves, self.guesses, self.outcome)

    def cross_fitted(self) -> Doubles:
        """The blend with weights from the other folds. A lone fold is too large to overfit."""
        found = np.empty(self.guesses.shape)
        for fold in np.unique(self.folds):
            own = self.folds == fold
            found[own] = self.blend(self.weights(_ALL if own.all() else ~own))[own]
        return found


@dataclass(frozen=True, eq=False)
class _Members:
    """The members of `Judge`, in its order, on the model's own columns `X`."""

    parts: Sequence[Part]
    X: Floats
    forest: ForestLearner
    seed: tuple[int, ...]

    def validate(self, splits: Sequence[Split], n_jobs: int | None) -> _HeldOut:
        outcome, sizes = self.forest.outcome, [len(split.held_out) for split in splits]
        folds = np.repeat(np.arange(len(splits)), sizes)
        guesses = np.array([outcome.guess(split.training) for split in splits])[folds]
        predictions = np.concatenate(list(in_threads(self._predict, splits, n_jobs)))
        rows = np.concatenate([split.held_out for split in splits])
        return _HeldOut(outcome, rows, folds, guesses, predictions - guesses[:, None])

    def _predict(self, split: Split) -> Doubles:
        """(held-out rows, members, outputs)."""
        outcome, columns = self.forest.outcome, np.arange(self.X.shape[1])
        seeds = np.random.SeedSequence((*self.seed, int(split.held_out[0]))).spawn(2)
        effort = _FOLD_EFFORT * effort_for(outcome)
        linear = fit_linear(self.parts, outcome, split.training, _MAX_COMPONENTS)
        found = [self.forest.grow(columns, [], split, seeds[0], effort).prediction]
        found += list(linear.prediction.transpose(1, 0, 2))
        for learner, fitted in left_over(self.forest, linear, np.arange(len(outcome))):
            found.append(fitted + learner.grow(columns, [], split, seeds[1], effort).prediction)
        return np.stack(found, axis=1)[split.held_out]

    def added_to(self, constant: Predictor, weights: Doubles, n_jobs: int | None) -> Predictor:
        """With the members fitted on all rows, and the linear ones summed into one function."""
        outcome, rows = self.forest.outcome, np.arange(len(self.X))
        linear = fit_linear(self.parts, outcome, rows, _MAX_COMPONENTS)
        named = dict(zip(member_names(outcome), weights, strict=True))
        own = np.array([named[name] for name in linear.names])
        learners = [(named[FOREST], self.forest)]
        for learner, _ in left_over(self.forest, linear, rows):
            own[SELECTIVE] += named[RESIDUAL_FOREST] / len(SELECTIVE)
            learners.append((named[RESIDUAL_FOREST], learner))
        seeds = np.random.SeedSequence(self.seed).spawn(len(learners))
        forests = [
            (float(weight), self._trees(learner.grow_to_keep(seed, n_jobs), learner.outcome))
            for (weight, learner), seed in zip(learners, seeds, strict=True)
            if weight
        ]
        moved = own @ linear.intercept - weights.sum() * outcome.guess(rows)
        return replace(
            constant,
            inputs=tuple(part.input for part in self.parts),
            intercept=constant.intercept + moved,
            weights=np.einsum("m,cmk->ck", own, np.concatenate(linear.weights)),
            forests=tuple(forests),
        )

    def _trees(self, nodes: Nodes, outcome: Outcome) -> Trees:
        """With thresholds on the values, halfway between the codes on either side."""
        codes, thresholds = self.forest.coded.codes, np.zeros(len(nodes.child), np.float32)
        inner = np.flatnonzero(nodes.child)
        used, at = np.unique(nodes.column[inner], return_inverse=True)
        values, ranks = np.sort(self.X[:, used].T), codes[:, used].T
        cells = (ranks + 256 * np.arange(len(used))[:, None]).ravel()
        n_left = np.bincount(cells, minlength=256 * len(used)).reshape(-1, 256).cumsum(axis=1)
        last = n_left[at, nodes.threshold[inner]] - 1
        below, above = values[at, last], values[at, last + 1]
        thresholds[inner] = np.where((below + above) / 2 < above, (below + above) / 2, below)
        size, quota = (
            np.zeros(len(thresholds), np.int32),
            outcome.quota(slice(None), MAX_ROWS_PER_TREE),
        )
        class_weight = outcome.family.loss.vote_weights(quota)
        trees = Trees(
            nodes.roots, nodes.column, thresholds, nodes.child, nodes.vote, size, class_weight
        )
        leaves = trees.leaves(self.X[_some_rows(outcome)]).ravel()
        return replace(trees, size=np.bincount(leaves, minlength=len(size)).astype(np.int32))


def _some_rows(outcome: Outcome) -> Rows:
    """Enough to weigh the branches of a tree, which moves only the split among the shares."""
    return np.arange(0, len(outcome), 1 + len(outcome) // _ENOUGH_HELD_OUT)
