"""A user's scikit-learn model in place of the forest."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from ..core.aliases import Columns, Doubles, Floats, Rows
from ..design.outcome import Outcome
from ..forest import ForestMeasures
from .splits import Split, make_splits

_N_PERMUTATIONS = 5  # in each fold, as in scikit-learn's permutation importance


@dataclass(frozen=True, eq=False)
class ModelLearner:
    """A scikit-learn model, with importance by permuting rows that it was not fitted on."""

    estimator: BaseEstimator
    X: pd.DataFrame | Floats
    outcome: Outcome
    n_folds: int = 3

    def assess(
        self, groups: Sequence[Columns], split: Split, seed: np.random.SeedSequence
    ) -> ForestMeasures:
        return self.permute(np.sort(np.concatenate(groups)), groups, split, seed)

    def permute(
        self,
        columns: Columns,
        groups: Sequence[Columns],
        split: Split,
        seed: np.random.SeedSequence,
    ) -> ForestMeasures:
        """Each group's permutation importance, cross-validated within the training rows.

        A model on all training rows then predicts the held-out ones. `columns` are sorted and hold
        every group.
        """
        rng = np.random.default_rng(seed)
        prediction = np.full(self.outcome.targets.shape, np.nan)
        rises = []
        for inner in make_splits(self.outcome.take(split.training), self.n_folds, 1, rng):
            rows = split.training[inner.held_out]
            model = self._fit(split.training[inner.training], columns, rng)
            X = self._cells(rows, columns)
            prediction[rows] = self._predict(model, X)
            loss = self._loss(prediction[rows], rows)
            for _ in range(_N_PERMUTATIONS):
                tables = (_permuted(X, np.searchsorted(columns, group), rng) for group in groups)
                rises.append([self._loss(self._predict(model, x), rows) - loss for x in tables])
        if len(split.held_out):
            model = self._fit(split.training, columns, rng)
            prediction[split.held_out] = self._predict(model, self._cells(split.held_out, columns))
        mean, error = np.mean(rises, axis=0), np.std(rises, axis=0, ddof=1) / sqrt(len(rises))
        z = np.divide(mean, error, np.zeros(len(mean)), where=error > 0)
        return ForestMeasures(mean, z, prediction, n_trees=0)

    def _cells(self, rows: Rows, columns: Columns) -> pd.DataFrame | Floats:
        X = self.X
        return X.iloc[rows, columns] if isinstance(X, pd.DataFrame) else X[np.ix_(rows, columns)]

    def _fit(self, rows: Rows, columns: Columns, rng: np.random.Generator) -> BaseEstimator:
        model = clone(self.estimator)
        for name, value in model.get_params().items():
            if name.endswith("random_state") and value is None:
                model.set_params(**{name: int(rng.integers(2**31))})
        labels = self.outcome.family.loss.labels(self.outcome.values[rows])
        return model.fit(self._cells(rows, columns), labels)

    def _predict(self, model: BaseEstimator, X: pd.DataFrame | Floats) -> Doubles:
        reweigh = self.outcome.balanced and not _weighs_classes(model)
        counts = self.outcome.counts() if reweigh else None
        return self.outcome.family.loss.predict_with(model, X, counts)

    def _loss(self, prediction: Doubles, rows: Rows) -> float:
        losses = np.square(prediction - self.outcome.targets[rows]).sum(axis=1)
        return float(np.average(losses, weights=self.outcome.weights[rows]))


def _weighs_classes(model: BaseEstimator) -> bool:
    return any(
        name.endswith("class_weight") and value for name, value in model.get_params().items()
    )


def _permuted(
    X: pd.DataFrame | Floats, columns: Columns, rng: np.random.Generator
) -> pd.DataFrame | Floats:
    order, permuted = rng.permutation(len(X)), X.copy()
    if isinstance(permuted, pd.DataFrame):
        for j in columns.tolist():
            permuted.isetitem(j, permuted.iloc[order, j].array)
    else:
        permuted[:, columns] = permuted[np.ix_(order, columns)]
    return permuted
