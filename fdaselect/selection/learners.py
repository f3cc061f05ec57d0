"""What elimination fits at each step: our forest, or any scikit-learn model."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from numbers import Integral, Real
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from ..errors import InputError
from ..forest import Coded, Columns, Forest, grow_forest, tree_seconds
from ..outcome import Outcome
from .resampling import Rows, Split, make_splits

MAX_ROWS_PER_TREE = 8000
_FOREST_SECONDS = 0.04
_TREE_RANGE = (50, 200)
_MANY_TRIED = 1000
_N_PERMUTATIONS = 5


class Learner(Protocol):
    @property
    def outcome(self) -> Outcome: ...

    def assess(
        self, groups: Sequence[Columns], split: Split, seed: np.random.SeedSequence
    ) -> Forest:
        """Fit on the training rows, measure the groups on them alone, and predict the rest."""


def count_tried(max_features: Any, n_columns: int, auto: int) -> int:
    """Columns tried per split, from a count, a share, "sqrt", None for all, or "auto"."""
    if max_features is None or max_features in ("auto", "sqrt"):
        return max({"auto": auto, "sqrt": int(sqrt(n_columns)), None: n_columns}[max_features], 1)
    if isinstance(max_features, Integral) and int(max_features) >= 1:
        return min(int(max_features), n_columns)
    if isinstance(max_features, Real) and 0 < float(max_features) <= 1:
        return max(int(float(max_features) * n_columns), 1)
    raise InputError(
        f'max_features must be a count, a share up to 1, "sqrt" or "auto", not {max_features!r}.'
    )


def side_by_side(groups: Sequence[Columns]) -> tuple[Columns, list[Columns]]:
    """The groups' columns in one list, and each group's positions in it."""
    columns = np.concatenate(groups)
    ends = np.cumsum([len(group) for group in groups]).tolist()
    positions = np.arange(len(columns))
    return columns, [positions[a:b] for a, b in zip([0, *ends], ends, strict=False)]


@dataclass(frozen=True, eq=False)
class ForestLearner:
    """Our forest, with out-of-bag importance. `n_trees` 0 sizes each forest by its cost."""

    coded: Coded
    outcome: Outcome
    n_trees: int = 0
    max_features: Any = "auto"

    def assess(
        self, groups: Sequence[Columns], split: Split, seed: np.random.SeedSequence
    ) -> Forest:
        columns, positions = side_by_side(groups)
        return self.grow(columns, positions, split, seed)

    def grow(
        self,
        columns: Columns,
        groups: Sequence[Columns],
        split: Split,
        seed: np.random.SeedSequence,
        effort: float | None = None,
    ) -> Forest:
        """As `assess`, for groups that are positions in `columns` and may overlap."""
        # A third predicts best; among thousands of overlapping columns a tenth finds as much.
        auto = min(ceil(len(columns) / 3), max(_MANY_TRIED, len(columns) // 10))
        n_tried = count_tried(self.max_features, len(columns), auto)
        n_rows = int(self.outcome.quota(split.training, MAX_ROWS_PER_TREE).sum())
        affordable = np.clip(_FOREST_SECONDS / tree_seconds(n_rows, n_tried), *_TREE_RANGE)
        # The forests on all rows give the reported ranking, so they get more trees.
        effort = effort or (1 if len(split.held_out) else 3)
        return grow_forest(
            self.coded,
            self.outcome,
            columns,
            groups,
            n_trees=self.n_trees or int(effort * affordable),
            n_tried=n_tried,
            seed=seed,
            training=split.training,
            held_out=split.held_out,
            max_rows=MAX_ROWS_PER_TREE,
        )


@dataclass(frozen=True, eq=False)
class ModelLearner:
    """A scikit-learn model, with importance by permuting rows that it was not fitted on."""

    estimator: Any
    X: Any
    outcome: Outcome
    n_folds: int = 3

    def assess(
        self, groups: Sequence[Columns], split: Split, seed: np.random.SeedSequence
    ) -> Forest:
        return self.permute(np.sort(np.concatenate(groups)), groups, split, seed)

    def permute(
        self,
        columns: Columns,
        groups: Sequence[Columns],
        split: Split,
        seed: np.random.SeedSequence,
    ) -> Forest:
        """As `assess`, for a model on `columns`, which are sorted and hold every group."""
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
        return Forest(
            mean, np.divide(mean, error, np.zeros(len(mean)), where=error > 0), prediction
        )

    def _cells(self, rows: Rows, columns: Columns) -> Any:
        is_frame = isinstance(self.X, pd.DataFrame)
        return self.X.iloc[rows, columns] if is_frame else self.X[np.ix_(rows, columns)]

    def _fit(self, rows: Rows, columns: Columns, rng: np.random.Generator) -> Any:
        model = clone(self.estimator)
        for name, value in model.get_params().items():
            if name.endswith("random_state") and value is None:
                model.set_params(**{name: int(rng.integers(2**31))})
        y = self.outcome.strata if self.outcome.classes else self.outcome.values
        return model.fit(self._cells(rows, columns), y[rows])

    def _predict(self, model: Any, X: Any) -> NDArray[np.float64]:
        if not self.outcome.classes:
            return np.asarray(model.predict(X), float).reshape(-1, 1)
        indicators = np.eye(len(self.outcome.classes))
        if not hasattr(model, "predict_proba"):
            return np.asarray(indicators[model.predict(X)])
        chances = model.predict_proba(X) @ indicators[model.classes_]
        if self.outcome.balanced and not _weighs_classes(model):
            chances /= self.outcome.counts()
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def _loss(self, prediction: NDArray[np.float64], rows: Rows) -> float:
        losses = np.square(prediction - self.outcome.targets[rows]).sum(axis=1)
        return float(np.average(losses, weights=self.outcome.weights[rows]))


def _weighs_classes(model: Any) -> bool:
    return any(
        name.endswith("class_weight") and value for name, value in model.get_params().items()
    )


def _permuted(X: Any, columns: Columns, rng: np.random.Generator) -> Any:
    order, permuted = rng.permutation(len(X)), X.copy()
    if isinstance(X, pd.DataFrame):
        for j in columns.tolist():
            permuted.isetitem(j, X.iloc[order, j].array)
    else:
        permuted[:, columns] = X[np.ix_(order, columns)]
    return permuted
