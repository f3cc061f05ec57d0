"""The link of classes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax
from scipy.stats import mannwhitneyu

from ...core.aliases import Doubles, Rows
from ...core.errors import unknown
from .link import HeldOut, Link

if TYPE_CHECKING:
    from ..family import Family

_N_SCALINGS = 25  # steps of iterative proportional fitting
# Of Gauss-Legendre quadrature, which follow a probability's rise to about a millionth.
_PATH_POINTS = 64


@dataclass(frozen=True, eq=False)
class ClassLink(Link):
    """The predictor holds logits at equal class sizes. Adding `prior` gives the real ones."""

    outcome: ClassVar[str] = "a class"
    methods: ClassVar[str] = "`predict` or `predict_proba`"

    classes: tuple[Hashable, ...]
    prior: Doubles

    @classmethod
    def calibrate(cls, family: Family, usual: HeldOut, harder: Iterable[HeldOut] = ()) -> Self:
        """Fit `prior` by iterative proportional fitting, to match the classes' shares."""
        codes, n_classes = family.y.astype(np.intp), len(family.classes)
        shares = np.maximum(np.bincount(codes, minlength=n_classes), 0.5) / len(codes)
        n_held = np.maximum(np.bincount(codes[usual.rows], minlength=n_classes), 1)
        weights, odds = (shares / n_held)[codes[usual.rows]], shares.copy()
        for _ in range(_N_SCALINGS):
            shifted = usual.predicted * odds
            odds *= shares / (weights @ (shifted / shifted.sum(axis=1, keepdims=True)))
        return cls(family.classes, np.log(odds / odds.sum()))

    def predict(self, predictor: Doubles) -> NDArray[np.generic]:
        """The likeliest class at equal class sizes; in a tie, the commonest."""
        is_best = predictor == predictor.max(axis=1, keepdims=True)
        return np.asarray(np.array(self.classes)[np.where(is_best, self.prior, -np.inf).argmax(1)])

    def probabilities(self, predictor: Doubles) -> pd.DataFrame:
        return pd.DataFrame(softmax(predictor + self.prior, axis=1), columns=pd.Index(self.classes))

    def uncertainty(self, predictor: Doubles, level: float) -> pd.DataFrame:
        return self.probabilities(predictor).add_prefix("p_")

    def explain(
        self, base: Doubles, shares: Doubles, outcome_class: Hashable | None
    ) -> tuple[Doubles, Doubles]:
        """By integrated gradients (Sundararajan, Taly and Yan, 2017) of one class's probability."""
        rows, moved = np.arange(len(shares)), shares.sum(axis=1)
        which, base = self._explained(base + moved, outcome_class), base + self.prior
        points, weights = np.polynomial.legendre.leggauss(_PATH_POINTS)
        slope = np.zeros_like(moved)
        for point, weight in zip((points + 1) / 2, weights / 2, strict=True):
            chances = softmax(base + point * moved, axis=1)
            slope += weight * chances[rows, which, None] * (np.eye(len(base))[which] - chances)
        found, start = np.einsum("rvk,rk->rv", shares, slope), softmax(base)[which]
        left = softmax(base + moved, axis=1)[rows, which] - start - found.sum(axis=1)
        return found + left[:, None] / max(found.shape[1], 1), start

    def _explained(self, predictor: Doubles, label: Hashable | None) -> Rows:
        """The class to explain in each sample: `label`, the second of two, or the likeliest."""
        if label is None:
            last = np.ones(len(predictor), np.intp)
            return predictor.argmax(axis=1) if len(self.classes) > 2 else last
        if str(label) not in (names := [str(each) for each in self.classes]):
            raise unknown("class", label, names)
        return np.full(len(predictor), names.index(str(label)))

    def describe(self, family: Family, held_out: HeldOut) -> dict[str, Any]:
        labels, n = np.array([str(label) for label in self.classes]), len(self.classes)
        observed, called = family.y[held_out.rows].astype(np.intp), held_out.predicted.argmax(1)
        logits = np.log(np.maximum(held_out.predicted, np.finfo(float).tiny))
        chances = softmax(logits + self.prior, axis=1)[
            np.arange(len(called)), self._explained(logits, None)
        ]
        table = {"observed": labels[observed], "predicted": labels[called], "probability": chances}
        cells = {"observed": np.repeat(labels, n), "predicted": np.tile(labels, n)}
        counts = np.bincount(observed * n + called, minlength=n * n)
        return {
            "held_out": pd.DataFrame(table),
            "confusion": pd.DataFrame(cells).assign(count=counts),
            "auc": _auc(held_out.predicted, observed),
        }


def _auc(chances: Doubles, observed: Rows) -> float:
    """The mean over classes of the one-against-rest AUC, by the Mann-Whitney statistic."""
    pairs = [(chances[observed == k, k], chances[observed != k, k]) for k in np.unique(observed)]
    areas = [
        mannwhitneyu(own, rest, method="asymptotic").statistic / (len(own) * len(rest))
        for own, rest in pairs
        if len(rest)
    ]
    return float(np.mean(areas))
