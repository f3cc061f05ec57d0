"""Fitting the members of the blend: in folds to weigh them, and on all rows to keep them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..core.aliases import Codes, Columns, Doubles, Floats
from ..design.outcome import Outcome
from ..execution.threads import in_threads
from ..families.links import Link
from ..forest import CodedColumns, rank_codes
from ..selection.learners import ForestLearner, count_tried
from ..selection.splits import Split
from .blending import HeldOutStack, balanced_weights
from .forests import class_effort, grow_kept_trees, residual_learner
from .linear import PRODUCTS, SELECTIVE, fit_linear, linear_member_names
from .predictor import Predictor
from .table import InputTable
from .terms import AdditiveTerm
from .trends import trend_features
from .weighted_rows import WeightedRows
from .wide_ridges import RidgeSolver, build_wide_ridges

FOREST, RESIDUAL_FOREST, TREND_FOREST = "forest", "residual forest", "trend forest"
MAX_COMPONENTS = 160
"""Principal components in a ridge, over all its variables. Its time goes with their cube."""

_N_TREND_TREES = 150  # on so few columns a tree is cheap, so the rows do not limit their number
_FOLD_EFFORT = 0.25  # of a kept forest's trees, so that five folds cost about one more forest


def quick_member_names(outcome: Outcome) -> list[str]:
    """The names of the members that are quick enough to fit at every step of an elimination."""
    has_residuals = outcome.less(outcome.targets) is not None
    return [FOREST, *linear_member_names(outcome), *[RESIDUAL_FOREST] * has_residuals]


@dataclass(frozen=True, eq=False)
class SelectionFold:
    """A split, and the variables that were selected without its held-out rows.

    A fold that `is_null` would have selected no variable. It is scored with the null prediction,
    which offsets the luck of a narrow selection, but its variables still help to weigh the members.
    """

    split: Split
    variables: Collection[str]
    is_null: bool = False


class BlendMembers:
    """Fits all members of a model of the variables `kept`.

    The `tables` hold those variables, and those of every fold. `effort` multiplies the work that
    may go into the pattern ridge.
    """

    def __init__(
        self,
        tables: Sequence[InputTable],
        kept: Collection[str],
        outcome: Outcome,
        seed: tuple[int, ...],
        effort: float,
    ) -> None:
        self.outcome, self._tables, self._kept, self._seed = outcome, tables, kept, seed
        self._X = np.hstack([table.values for table in tables])
        self._codes = rank_codes(self._X)
        self._groups = np.repeat(
            [table.input.group for table in tables], [table.values.shape[1] for table in tables]
        )
        self._ridges = build_wide_ridges(self._tables_of(kept), effort, np.random.default_rng(seed))
        self._solvers: dict[tuple[str, frozenset[str]], RidgeSolver] = {}
        self.names = [*quick_member_names(outcome), TREND_FOREST, *self._ridges]

    def validate(
        self,
        folds: Sequence[SelectionFold],
        n_jobs: int | None,
        penalties: dict[str, int] | None = None,
    ) -> tuple[HeldOutStack, dict[str, int]]:
        """Cross-validate the members. Returns their predictions and each wide ridge's penalty.

        A penalty is given by its position in the ridge's grid. Unless `penalties` fixes them, each
        fold uses those that are best on the other rows.
        """
        splits = [fold.split for fold in folds]
        for fold, name in product(folds, self._ridges):
            self._solver(name, fold.variables)  # Once for each set, before the threads share it.
        by_fold = list(in_threads(self._predict_fold, folds, n_jobs))
        predictions = [np.stack([each[name][:, 0] for name in self.names], 1) for each in by_fold]
        stack = HeldOutStack.of(self.outcome, self.names, splits, predictions)
        null_errors = stack.null_predictions - self.outcome.targets[stack.rows]
        row_weights, chosen = balanced_weights(self.outcome, stack.rows), {}
        for name in self._ridges:
            predicted = np.concatenate([each[name] for each in by_fold])
            deviations = predicted - stack.null_predictions[:, None]
            losses = np.square(deviations + null_errors[:, None]).sum(axis=2) * row_weights[:, None]
            chosen[name] = penalties[name] if penalties else int(losses.sum(axis=0).argmin())
            for k in range(len(folds)):
                best_outside = losses[stack.rows_outside(k)].sum(axis=0).argmin()
                in_fold, penalty = stack.folds == k, chosen[name] if penalties else best_outside
                stack.deviations[in_fold, self.names.index(name)] = deviations[in_fold, penalty]
        return stack, chosen

    def _predict_fold(self, fold: SelectionFold) -> dict[str, Doubles]:
        """Fit each member to a fold's training rows, and predict its held-out rows.

        Returns, by name, arrays (held-out rows, penalties, outputs). Only wide ridges have more
        than one penalty.
        """
        outcome, split, tables = self.outcome, fold.split, self._tables_of(fold.variables)
        null_predictions = np.tile(outcome.guess(split.training), (len(outcome), 1))
        predictions = dict.fromkeys(self.names, null_predictions)
        training = WeightedRows(outcome, split.training)
        if tables:
            linear = fit_linear(tables, outcome, training, MAX_COMPONENTS)
            predictions |= linear.by_name()
            seeds = np.random.SeedSequence((*self._seed, int(split.held_out[0]))).spawn(3)
            learners = self._forest_learners(fold.variables, linear.selective)
            for (name, learner, _), seed in zip(learners, seeds, strict=False):
                columns = np.arange(len(learner.coded.categorical))
                effort = _FOLD_EFFORT * class_effort(outcome)
                predictions[name] = learner.grow(columns, [], split, seed, effort).prediction
                predictions[name] += linear.selective if name == RESIDUAL_FOREST else 0
        stacked = {name: each[:, None] for name, each in predictions.items()}
        for name in self._ridges:
            deviations = self._solver(name, fold.variables).deviations(training, outcome.targets)
            stacked[name] = null_predictions[:, None] + deviations
        return {name: each[split.held_out] for name, each in stacked.items()}

    def fit(
        self, weights: dict[str, float], penalties: dict[str, int], link: Link, n_jobs: int | None
    ) -> Predictor:
        """Fit the members to all rows, and blend them with these `weights` into a `Predictor`.

        The linear members on the tables' columns are summed into one linear function. Forests and
        wide ridges without weight are not fitted.
        """
        outcome, tables = self.outcome, self._tables_of(self._kept)
        training = WeightedRows(outcome, np.arange(len(outcome)))
        X = self._X[:, self._columns_of(self._kept)]
        linear = fit_linear(tables, outcome, training, MAX_COMPONENTS)
        null_prediction = outcome.guess(training.rows)
        linear_weights = np.array([weights[name] for name in linear.names])
        linear_weights[SELECTIVE] += weights.get(RESIDUAL_FOREST, 0) / len(SELECTIVE)
        # The wide ridges predict deviations from the null prediction, and the others the outcome.
        of_outcome = sum(weight for name, weight in weights.items() if name not in self._ridges)
        shift = linear_weights @ linear.intercept - of_outcome * null_prediction
        forests, terms = [], []
        if linear.products and weights[PRODUCTS]:
            term = AdditiveTerm.learn(linear.products.source, {}, X)[0]
            slopes = weights[PRODUCTS] * linear.products.weights
            terms.append(replace(term, weights=slopes * term.scale[:, None]))
            shift += term.centre @ slopes
        seeds = np.random.SeedSequence(self._seed).spawn(3)
        learners = self._forest_learners(self._kept, linear.selective)
        for (name, learner, trend), seed in zip(learners, seeds, strict=False):
            if weights[name] and trend:
                term, columns = trend
                learner = replace(learner, n_trees=_N_TREND_TREES)
                forest = weights[name], grow_kept_trees(learner, columns, seed, n_jobs)
                no_weights = np.zeros((len(term.centre), len(null_prediction)))
                terms.append(replace(term, weights=no_weights, forests=(forest,)))
            elif weights[name]:
                forests.append((weights[name], grow_kept_trees(learner, X, seed, n_jobs)))
        for name, ridge in self._ridges.items():
            if weights[name]:
                solver = self._solver(name, self._kept)
                solved = weights[name] * solver.weights(training, outcome.targets, penalties[name])
                terms += ridge.with_weights(solved)
                shift -= (training.weights.astype(np.float32) @ ridge.columns) @ solved
        return Predictor(
            inputs=tuple(table.input for table in tables),
            intercept=outcome.family.loss.origin(null_prediction) + shift,
            weights=np.einsum("m,cmk->ck", linear_weights, np.concatenate(linear.weights)),
            forests=tuple(forests),
            link=link,
            terms=tuple(terms),
            members=tuple(weights.items()),
        )

    def _forest_learners(
        self, variables: Collection[str], fitted: Doubles
    ) -> Iterator[tuple[str, ForestLearner, tuple[AdditiveTerm, Floats] | None]]:
        """Yield each forest's name and learner; the residual forest learns what `fitted` leaves.

        The third item is None, except that the trend forest has a term and columns of its own.
        """
        at = self._columns_of(variables)
        # These trees rank nothing, and those of classes predict best when they differ most.
        tried = min(count_tried(len(at), 1), self.outcome.family.loss.default_max_features(len(at)))
        forest = _forest_learner(self._codes[:, at], self.outcome, tried)
        yield FOREST, forest, None
        if learner := residual_learner(forest, fitted):
            yield RESIDUAL_FOREST, learner, None
        term, columns = AdditiveTerm.learn(
            trend_features(self._tables_of(variables)), {}, self._X[:, at]
        )
        learner = _forest_learner(rank_codes(columns), self.outcome, -(-columns.shape[1] // 3))
        yield TREND_FOREST, learner, (term, columns)

    def _tables_of(self, variables: Collection[str]) -> list[InputTable]:
        return [table for table in self._tables if table.input.group in variables]

    def _columns_of(self, variables: Collection[str]) -> Columns:
        """The positions of these variables' columns among those of all tables."""
        return np.flatnonzero(np.isin(self._groups, list(variables)))

    def _solver(self, name: str, variables: Collection[str]) -> RidgeSolver:
        """The named wide ridge's solver on the kept curves among `variables`, made only once."""
        tables = self._tables_of({*variables} & {*self._kept})
        key = name, frozenset(table.input.name for table in tables if table.curve is not None)
        if key not in self._solvers:
            self._solvers[key] = self._ridges[name].solver_for(key[1])
        return self._solvers[key]


def _forest_learner(codes: Codes, outcome: Outcome, n_tried: int) -> ForestLearner:
    """A forest learner on ordered columns, which tries `n_tried` of them at each split."""
    coded = CodedColumns(np.ascontiguousarray(codes), np.zeros(codes.shape[1], bool))
    return ForestLearner(coded, outcome, max_features=n_tried)
