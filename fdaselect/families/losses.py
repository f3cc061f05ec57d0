"""What the learners minimise, and how their predictions are blended under each loss."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls
from scipy.special import softmax

from ..core.aliases import Doubles, Rows

_SHARE_SD = 0.15  # before any data, of a member's weight around an equal share
_TOTAL_LOGIT_SD = 16.0  # of all weights in a logit: enough for certainty, yet finite without errors
_LOGIT_SD = 2.0  # and of one around its share of that
_LOGIT_SHARES = {"forest": 5.0, "pattern ridge": 10.0}
"""Against 1 for any other member: what few rows cannot tell. See benchmarks/archives.py."""

_MAX_STEPS = 25  # of Newton's method for the weights; a cap
_SETTLED = 1e-2  # a change of weight that hardly moves a probability


class Loss(ABC):
    """Squared distance between predictions and `targets`, both (rows, outputs).

    A blend is a stack (Wolpert, 1992; Breiman, 1996): its members' `moves` (rows, members,
    outputs) from the plain guess, with weights of at least 0, add up to a linear predictor.
    """

    @abstractmethod
    def strata(self, values: Doubles) -> Rows:
        """Number each row's stratum: its class, or 0. Strata count equally in a balanced loss."""

    @abstractmethod
    def targets(self, values: Doubles) -> Doubles:
        """What predictions (rows, outputs) are compared with: the number, or class indicators."""

    @abstractmethod
    def residuals(self, values: Doubles, fitted: Doubles) -> Doubles | None:
        """The values less `fitted`, for a forest to learn; None if it cannot learn residuals."""

    def contrasts(self) -> dict[str, Doubles]:
        """Directions among the outputs that get linear members of their own, by name."""
        return {}

    def offsets(self) -> dict[str, Doubles]:
        """Constant moves that those members need beside them, by name."""
        return {}

    @abstractmethod
    def origin(self, guesses: Doubles) -> Doubles:
        """The linear predictor that gives the constant predictions `guesses`."""

    @abstractmethod
    def predictions(self, predictor: Doubles) -> Doubles:
        """Apply the inverse link to a linear predictor."""

    @abstractmethod
    def stack(
        self, moves: Doubles, errors: Doubles, weights: Doubles, names: Sequence[str]
    ) -> Doubles:
        """Fit the members' weights in a blend, of at least 0 each.

        `errors` are the targets less the constant prediction, and `weights` are those of the rows.
        """

    @abstractmethod
    def bounded(self, variances: Doubles, total: float) -> Doubles:
        """Cap the `variances` of some terms, whose sum has the variance `total`, for classes."""

    @abstractmethod
    def error(self, predicted: Doubles, targets: Doubles) -> Doubles:
        """Each row's part in an out-of-bag error (Breiman, 2001)."""

    @abstractmethod
    def default_max_features(self, n_columns: int) -> int:
        """The columns tried per split by default in R's randomForest (Liaw and Wiener, 2002)."""

    @abstractmethod
    def vote_weights(self, counts: Rows) -> Doubles:
        """The weight of a tree's vote for each class; empty for a number."""

    @abstractmethod
    def labels(self, values: Doubles) -> NDArray[Any]:
        """The values as the `y` to which a scikit-learn model is fitted."""

    @abstractmethod
    def predict_with(self, model: Any, X: Any, counts: Rows | None) -> Doubles:
        """A scikit-learn model's predictions; with class `counts`, reweighted to equal classes."""


class SquaredError(Loss):
    """The loss for a numeric outcome."""

    def strata(self, values: Doubles) -> Rows:
        return np.zeros(len(values), np.intp)

    def targets(self, values: Doubles) -> Doubles:
        return values[:, None]

    def residuals(self, values: Doubles, fitted: Doubles) -> Doubles:
        return values - fitted[:, 0]

    def origin(self, guesses: Doubles) -> Doubles:
        return guesses

    def predictions(self, predictor: Doubles) -> Doubles:
        return predictor

    def stack(
        self, moves: Doubles, errors: Doubles, weights: Doubles, names: Sequence[str]
    ) -> Doubles:
        """Least squares, in which a member also pays for its own error, the more so in few rows.

        That is Q-aggregation (Dai, Rigollet and Zhang, 2012): a poor member gets no weight by luck.
        """
        X, y, n_members = moves[:, :, 0], errors[:, 0], moves.shape[1]
        own = np.average(np.square(X - y[:, None]), axis=0, weights=weights)
        gram = (X.T * weights) @ X
        pull = max(own.min() / _SHARE_SD**2, 1e-9 * gram.max()) or 1.0
        target = (X.T * weights) @ y + pull / n_members - n_members * (own - own.min())
        return _nonnegative_minimum(gram + pull * np.eye(n_members), target)

    def bounded(self, variances: Doubles, total: float) -> Doubles:
        return variances

    def error(self, predicted: Doubles, targets: Doubles) -> Doubles:
        return np.square(predicted - targets)[:, 0]

    def default_max_features(self, n_columns: int) -> int:
        return max(n_columns // 3, 1)

    def vote_weights(self, counts: Rows) -> Doubles:
        return np.empty(0)

    def labels(self, values: Doubles) -> Doubles:
        return values

    def predict_with(self, model: Any, X: Any, counts: Rows | None) -> Doubles:
        return np.asarray(model.predict(X), float).reshape(-1, 1)


@dataclass(frozen=True)
class Brier(Loss):
    """The loss for classes: the Brier score (1950) at equal class sizes, with a softmax link."""

    classes: tuple[Hashable, ...]

    def strata(self, values: Doubles) -> Rows:
        return values.astype(np.intp)

    def targets(self, values: Doubles) -> Doubles:
        return np.eye(len(self.classes))[self.strata(values)]

    def residuals(self, values: Doubles, fitted: Doubles) -> None:
        return None

    def origin(self, guesses: Doubles) -> Doubles:
        return np.zeros_like(guesses)

    def predictions(self, predictor: Doubles) -> Doubles:
        return np.asarray(softmax(predictor, axis=-1))

    def stack(
        self, moves: Doubles, errors: Doubles, weights: Doubles, names: Sequence[str]
    ) -> Doubles:
        """Fit a multinomial logit in the members by Newton's method, under a normal prior."""
        n_members, targets = moves.shape[1], errors > 0
        prior = np.array([_LOGIT_SHARES.get(name, 1.0) for name in names])
        prior /= prior.sum()
        covariance = _LOGIT_SD**2 * np.eye(n_members) + _TOTAL_LOGIT_SD**2 * np.outer(prior, prior)
        found, pull = np.zeros(n_members), np.linalg.inv(covariance)
        flat = moves.transpose(1, 0, 2).reshape(n_members, -1)
        for _ in range(_MAX_STEPS):
            chances = self.predictions((found @ flat).reshape(errors.shape))
            means = np.einsum("rmk,rk->mr", moves, chances)
            squares = (flat * (weights[:, None] * chances).ravel()) @ flat.T
            curvature = squares - (means * weights) @ means.T
            slope = flat @ (weights[:, None] * (targets - chances)).ravel()
            before, found = found, _nonnegative_minimum(curvature + pull, curvature @ found + slope)
            if np.abs(found - before).max() < _SETTLED:
                break
        return found

    def bounded(self, variances: Doubles, total: float) -> Doubles:
        """Scale the variances down to at most `total` in sum.

        Chances are bounded, so terms that cancel each other count for no more than their sum.
        """
        return np.asarray(variances * min(total / (variances.sum() or 1), 1))

    def error(self, predicted: Doubles, targets: Doubles) -> Doubles:
        tied = predicted == predicted.max(axis=1, keepdims=True)
        return np.asarray(1 - (tied * targets).sum(axis=1) / tied.sum(axis=1))

    def default_max_features(self, n_columns: int) -> int:
        return int(sqrt(n_columns))

    def vote_weights(self, counts: Rows) -> Doubles:
        return 1 / np.maximum(counts, 1.0)

    def labels(self, values: Doubles) -> NDArray[Any]:
        """The user's own labels, since settings such as `class_weight` are keyed by them."""
        return np.array(self.classes)[self.strata(values)]

    def predict_with(self, model: Any, X: Any, counts: Rows | None) -> Doubles:
        indicators, classes = np.eye(len(self.classes)), pd.Index(self.classes)
        if not hasattr(model, "predict_proba"):
            return np.asarray(indicators[classes.get_indexer(model.predict(X))])
        chances = model.predict_proba(X) @ indicators[classes.get_indexer(model.classes_)]
        if counts is not None:
            chances /= counts
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))


class OrderedBrier(Brier):
    """Adds the logits of adjacent categories (Goodman, 1983), which are linear in the class."""

    def contrasts(self) -> dict[str, Doubles]:
        steps = np.arange(len(self.classes)) - (len(self.classes) - 1) / 2
        return {"order": steps / np.linalg.norm(steps)}

    def offsets(self) -> dict[str, Doubles]:
        """An offset that favours the middle classes.

        Under a trend alone, only the first or the last class could be the likeliest.
        """
        squares = np.square(self.contrasts()["order"])
        return {"middle": squares.mean() - squares}


def _nonnegative_minimum(curvature: Doubles, target: Doubles) -> Doubles:
    """The w of at least 0 that minimises w' curvature w / 2 - target' w."""
    factor = cholesky(curvature, check_finite=False)
    return np.asarray(nnls(factor, solve_triangular(factor, target, "T", check_finite=False))[0])
