"""Fitting the model that is kept, and cross-validating it on the way."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

import numpy as np

from ..core.aliases import Doubles, Mask, Rows
from ..design.outcome import Outcome
from ..families.links import HeldOut
from ..features.transformers import CurveFeatures
from ..inputs.curves import Curves
from ..selection.splits import Split, make_splits
from .members import MAX_COMPONENTS, BlendMembers, SelectionFold
from .predictor import Predictor
from .table import InputTable, tabulate_inputs

_N_FOLDS = 5
_MAX_CURVES = 60_000  # samples times variables: a table of a few hundred megabytes
_MIN_ROWS = 6000  # however many the variables; more hardly improve a model of this size
_ENOUGH_HELD_OUT = 1000  # rows give a handful of weights, and a 90% interval to a percent
_SOLE_EFFORT = 10.0  # of an analysis' model, which shares its time with the selection and tests
_LATEST_SHARE = 0.2  # of a series, as in any other fold
_MIN_TRAINING = 5  # rows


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
    """Fit to all variables of usable, complete curves."""
    rng = np.random.default_rng(seed)
    rows = outcome.thin(np.arange(len(curves)), max_rows(curves), rng)
    some, own = curves if len(rows) == len(curves) else curves[rows], outcome.take(rows)
    parts = tabulate_inputs(some, features, MAX_COMPONENTS, n_jobs=n_jobs)
    if not parts:
        return guessing(outcome)[0]
    splits, names = make_splits(own, _N_FOLDS, 1, rng), {part.input.group for part in parts}
    held = np.cumsum([own.quota(split.held_out, None).sum() for split in splits])
    folds = [
        SelectionFold(split, names)
        for split in splits[: 1 + np.searchsorted(held, _ENOUGH_HELD_OUT)]
    ]
    return CrossValidation(
        parts, names, outcome, rows, folds, seed, _SOLE_EFFORT, n_jobs
    ).predictor()


def guessing(outcome: Outcome) -> tuple[Predictor, HeldOut]:
    """The model without any variable, and its predictions."""
    rows, family = np.arange(len(outcome)), outcome.family
    guess = outcome.guess(rows)
    guessed = HeldOut(rows, np.tile(guess, (len(rows), 1)), outcome.design.units)
    link = family.link.calibrate(family, guessed)
    return Predictor((), family.loss.origin(guess), np.zeros((0, len(guess))), (), link), guessed


class CrossValidation:
    """Cross-validates a model of the variables `kept`, and fits it as a `predictor`.

    The parts and the folds hold only these `rows` of the outcome.

    Attributes
    ----------
    held_out : HeldOut
        One prediction for each row that some fold held out: the mean, if several did.
    """

    def __init__(
        self,
        parts: Sequence[InputTable],
        kept: Collection[str],
        outcome: Outcome,
        rows: Rows,
        folds: Sequence[SelectionFold],
        seed: tuple[int, ...],
        effort: float,
        n_jobs: int | None,
    ) -> None:
        self._outcome, self._rows, self._kept, self._n_jobs = outcome, rows, kept, n_jobs
        self._members = BlendMembers(parts, kept, outcome.take(rows), seed, effort)
        self._stack, self._penalties = self._members.validate(folds, n_jobs)
        self._weights = self._stack.weights()
        blends = np.vstack([self._stack.cross_fitted(k) for k in range(len(folds))])
        guesses = np.array([fold.is_null for fold in folds])[self._stack.folds, None]
        self._blends = self._by_row(blends)
        self.held_out = self._by_row(np.where(guesses, self._stack.null_predictions, blends))

    def _by_row(self, predicted: Doubles) -> HeldOut:
        rows, at = np.unique(self._rows[self._stack.rows], return_inverse=True)
        means = np.transpose([np.bincount(at, each) / np.bincount(at) for each in predicted.T])
        return HeldOut(rows, means, self._outcome.design.units[rows])

    def predictor(self) -> Predictor:
        family = self._outcome.family
        link = family.link.calibrate(family, self._blends, self._harder_splits())
        weights = dict(zip(self._members.names, self._weights.tolist(), strict=True))
        return self._members.fit(weights, self._penalties, link, self._n_jobs)

    @cached_property
    def on_new_clusters(self) -> HeldOut | None:
        """Predictions with each cluster held out whole; None if the folds do that already."""
        design = self._members.outcome.design
        if design.n_blocks >= _N_FOLDS:
            return None
        return self._holding_out([design.blocks == k for k in range(design.n_blocks)])

    def _harder_splits(self) -> Iterator[HeldOut]:
        """Yield predictions under harder splits: of new clusters, and of the latest samples."""
        design, found = self._members.outcome.design, [self.on_new_clusters]
        if design.is_series and design.sequence is not None:
            latest = design.sequence > np.quantile(design.sequence, 1 - _LATEST_SHARE)
            found.append(self._holding_out([latest]))
        yield from filter(None, found)

    def _holding_out(self, masks: Sequence[Mask]) -> HeldOut | None:
        usable = (out for out in masks if (~out).sum() >= _MIN_TRAINING)
        folds = [
            SelectionFold(Split(*map(np.flatnonzero, (~out, out))), self._kept) for out in usable
        ]
        if not folds:
            return None
        stack = self._members.validate(folds, self._n_jobs, self._penalties)[0]
        return HeldOut(self._rows[stack.rows], stack.blend(self._weights), stack.folds)
