"""The members of the blend, fitted in folds and on all rows."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..core.aliases import Codes, Columns, Doubles, Floats
from ..design.outcome import Outcome
from ..execution.threads import in_threads
from ..families.links import Link
from ..forest import Coded, rank_codes
from ..selection.learners import ForestLearner, count_tried
from ..selection.splits import Split
from .blending import Stack, loss_shares
from .forests import effort_for, kept_trees, residual_learner
from .linear import PRODUCTS, SELECTIVE, fit_linear, linear_names
from .predictor import Predictor
from .table import Part
from .terms import Term
from .training import Training
from .trends import trend_factors
from .wide_ridges import Problem, wide_ridges

FOREST, RESIDUAL_FOREST, TREND_FOREST = "forest", "residual forest", "trend forest"
MAX_COMPONENTS = 160
"""Of the ridges: a large set of variables is seen coarsely, and a small one in full."""

_N_TREND_TREES = 150  # whatever the rows: on so few columns, fewer leave noise
_FOLD_EFFORT = 0.25  # of a kept forest's trees


def judging_members(outcome: Outcome) -> list[str]:
    """Those that are quick enough to be fitted to every set of variables in an elimination."""
    has_residuals = outcome.less(outcome.targets) is not None
    return [FOREST, *linear_names(outcome), *[RESIDUAL_FOREST] * has_residuals]


@dataclass(frozen=True, eq=False)
class Fold:
    """A split, and the variables that were chosen without its held-out rows.

    One that `guesses` would have chosen none. It is scored so, which offsets the luck of a narrow
    selection, but its variables still help to weigh the members.
    """

    split: Split
    variables: Collection[str]
    guesses: bool = False


class Members:
    """Of a model of the variables `kept`. The parts hold these, and those of every fold.

    `effort` multiplies the work that may go into patterns.
    """

    def __init__(
        self,
        parts: Sequence[Part],
        kept: Collection[str],
        outcome: Outcome,
        seed: tuple[int, ...],
        effort: float,
    ) -> None:
        self.outcome, self._parts, self._kept, self._seed = outcome, parts, kept, seed
        self._X = np.hstack([part.values for part in parts])
        self._codes = rank_codes(self._X)
        self._groups = np.repeat(
            [part.input.group for part in parts], [part.values.shape[1] for part in parts]
        )
        self._ridges = wide_ridges(self._parts_of(kept), effort, np.random.default_rng(seed))
        self._problems: dict[tuple[str, frozenset[str]], Problem] = {}
        self.names = [*judging_members(outcome), TREND_FOREST, *self._ridges]

    def validate(
        self, folds: Sequence[Fold], n_jobs: int | None, penalties: dict[str, int] | None = None
    ) -> tuple[Stack, dict[str, int]]:
        """The held-out predictions, and the wide ridges' best penalties unless these are given."""
        splits = [fold.split for fold in folds]
        for fold, name in product(folds, self._ridges):
            self._problem(name, fold.variables)  # Once for each set, before the threads share it.
        found = list(in_threads(self._predict, folds, n_jobs))
        predictions = [np.stack([each[name][:, 0] for name in self.names], 1) for each in found]
        stack, chosen = Stack.of(self.outcome, self.names, splits, predictions), {}
        for name in self._ridges:
            moves = np.concatenate([each[name] for each in found]) - stack.guesses[:, None]
            errors = moves + (stack.guesses - self.outcome.targets[stack.rows])[:, None]
            losses = np.square(errors).sum(axis=2) * loss_shares(self.outcome, stack.rows)[:, None]
            chosen[name] = penalties[name] if penalties else int(losses.sum(axis=0).argmin())
            for k in range(len(folds)):
                own, best = stack.folds == k, losses[stack.beyond(k)].sum(axis=0).argmin()
                at = self.names.index(name)
                stack.moves[own, at] = moves[own, chosen[name] if penalties else best]
        return stack, chosen

    def _predict(self, fold: Fold) -> dict[str, Doubles]:
        """(held-out rows, penalties or 1, outputs), by name."""
        outcome, split, parts = self.outcome, fold.split, self._parts_of(fold.variables)
        guesses = np.tile(outcome.guess(split.training), (len(outcome), 1))
        found = dict.fromkeys(self.names, guesses)
        training = Training(outcome, split.training)
        if parts:
            linear = fit_linear(parts, outcome, training, MAX_COMPONENTS)
            found |= linear.by_name()
            seeds = np.random.SeedSequence((*self._seed, int(split.held_out[0]))).spawn(3)
            learners = self._forests(fold.variables, linear.selective)
            for (name, learner, _), seed in zip(learners, seeds, strict=False):
                columns = np.arange(len(learner.coded.categorical))
                effort = _FOLD_EFFORT * effort_for(outcome)
                found[name] = learner.grow(columns, [], split, seed, effort).prediction
                found[name] += linear.selective if name == RESIDUAL_FOREST else 0
        stacked = {name: each[:, None] for name, each in found.items()}
        for name in self._ridges:
            moves = self._problem(name, fold.variables).moves(training, outcome.targets)
            stacked[name] = guesses[:, None] + moves
        return {name: each[split.held_out] for name, each in stacked.items()}

    def fit(
        self, weights: dict[str, float], penalties: dict[str, int], link: Link, n_jobs: int | None
    ) -> Predictor:
        """On all rows. The linear members on the inputs' columns are summed into one function."""
        outcome, parts = self.outcome, self._parts_of(self._kept)
        training, X = Training(outcome, np.arange(len(outcome))), self._X[:, self._at(self._kept)]
        linear = fit_linear(parts, outcome, training, MAX_COMPONENTS)
        guess = outcome.guess(training.rows)
        own = np.array([weights[name] for name in linear.names])
        own[SELECTIVE] += weights.get(RESIDUAL_FOREST, 0) / len(SELECTIVE)
        # The wide ridges predict moves from the guess, and the others predict the outcome.
        of_outcome = sum(weight for name, weight in weights.items() if name not in self._ridges)
        moved = own @ linear.intercept - of_outcome * guess
        forests, terms = [], []
        if linear.products and weights[PRODUCTS]:
            term = Term.learn(linear.products.source, {}, X)[0]
            slopes = weights[PRODUCTS] * linear.products.weights
            terms.append(replace(term, weights=slopes * term.scale[:, None]))
            moved += term.centre @ slopes
        seeds = np.random.SeedSequence(self._seed).spawn(3)
        for (name, learner, trend), seed in zip(
            self._forests(self._kept, linear.selective), seeds, strict=False
        ):
            if weights[name]:
                learner = replace(learner, n_trees=_N_TREND_TREES) if trend else learner
                forest = weights[name], kept_trees(learner, trend[1] if trend else X, seed, n_jobs)
                if trend:
                    still = np.zeros((len(trend[0].centre), len(guess)))
                    terms.append(replace(trend[0], weights=still, forests=(forest,)))
                else:
                    forests.append(forest)
        for name, ridge in self._ridges.items():
            if weights[name]:
                problem = self._problem(name, self._kept)
                solved = weights[name] * problem.weights(training, outcome.targets, penalties[name])
                terms += ridge.with_weights(solved)
                moved -= (training.shares.astype(np.float32) @ ridge.columns) @ solved
        return Predictor(
            inputs=tuple(part.input for part in parts),
            intercept=outcome.family.loss.origin(guess) + moved,
            weights=np.einsum("m,cmk->ck", own, np.concatenate(linear.weights)),
            forests=tuple(forests),
            link=link,
            terms=tuple(terms),
            members=tuple(weights.items()),
        )

    def _forests(
        self, variables: Collection[str], fitted: Doubles
    ) -> Iterator[tuple[str, ForestLearner, tuple[Term, Floats] | None]]:
        """Each forest's name and learner, and its term and columns if it has its own."""
        at = self._at(variables)
        # These trees rank nothing, and those of classes predict best when they differ most.
        tried = min(count_tried(len(at), 1), self.outcome.family.loss.reference_tried(len(at)))
        forest = _learner(self._codes[:, at], self.outcome, tried)
        yield FOREST, forest, None
        if learner := residual_learner(forest, fitted):
            yield RESIDUAL_FOREST, learner, None
        term, columns = Term.learn(trend_factors(self._parts_of(variables)), {}, self._X[:, at])
        learner = _learner(rank_codes(columns), self.outcome, -(-columns.shape[1] // 3))
        yield TREND_FOREST, learner, (term, columns)

    def _parts_of(self, variables: Collection[str]) -> list[Part]:
        return [part for part in self._parts if part.input.group in variables]

    def _at(self, variables: Collection[str]) -> Columns:
        return np.flatnonzero(np.isin(self._groups, list(variables)))

    def _problem(self, name: str, variables: Collection[str]) -> Problem:
        parts = self._parts_of({*variables} & {*self._kept})
        key = name, frozenset(part.input.name for part in parts if part.curve is not None)
        if key not in self._problems:
            self._problems[key] = self._ridges[name].reading(key[1])
        return self._problems[key]


def _learner(codes: Codes, outcome: Outcome, n_tried: int) -> ForestLearner:
    coded = Coded(np.ascontiguousarray(codes), np.zeros(codes.shape[1], bool))
    return ForestLearner(coded, outcome, max_features=n_tried)
