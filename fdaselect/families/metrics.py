"""How predictions are scored, and the words for that."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ..core.aliases import Doubles, Mask, Rows

if TYPE_CHECKING:
    from .family import Family


class Metric(ABC):
    """A score that is 1 for perfect predictions.

    Attributes
    ----------
    name : str
    explained : str
        What the shares of an explanation add up to.
    has_unit : bool
        Whether that is in the outcome's unit.
    """

    name: ClassVar[str]
    explained: ClassVar[str] = "prediction"
    has_unit: ClassVar[bool] = True

    @abstractmethod
    def chance(self, family: Family) -> float:
        """The score of a constant prediction."""

    @abstractmethod
    def row_scores(self, family: Family, values: Doubles, predicted: Doubles) -> Doubles:
        """Each row's influence value: their mean is the score, and has its standard error."""

    @abstractmethod
    def of_table(self, table: pd.DataFrame) -> float:
        """The score of a table like `Result.held_out`; NaN if its outcomes are all alike."""

    def reference(self, cv_score: float, held_out: pd.DataFrame) -> float:
        """The score in training with which `of_table` of new samples should be compared."""
        return cv_score

    @abstractmethod
    def errors(self, table: pd.DataFrame, level: float) -> str:
        """The end of a sentence on how far off the predictions in `table` are."""


class RSquared(Metric):
    """The coefficient of determination: 1 less the squared error over the outcome's variance."""

    name = "R²"

    def chance(self, family: Family) -> float:
        return 0.0

    def row_scores(self, family: Family, values: Doubles, predicted: Doubles) -> Doubles:
        errors = np.square(predicted[:, 0] - values) / values.var()
        spreads = np.square(values - values.mean()) / values.var()
        return np.asarray(1 - errors + errors.mean() * (spreads - 1))

    def of_table(self, table: pd.DataFrame) -> float:
        observed, predicted = table[["observed", "predicted"]].to_numpy(float).T
        return float(1 - np.square(predicted - observed).mean() / (observed.var() or np.nan))

    def reference(self, cv_score: float, held_out: pd.DataFrame) -> float:
        """R² in the outcome's own units, since `cv_score` may refer to a transform of it."""
        return self.of_table(held_out)

    def errors(self, table: pd.DataFrame, level: float) -> str:
        observed = table["observed"].astype(float)
        errors = table["predicted"] - observed
        covered = observed.between(table["lower"], table["upper"]).mean()
        return (
            f"the predictions are off by {errors.abs().mean():.3g} on average, and their mean is "
            f"{abs(errors.mean()):.3g} too {'high' if errors.mean() > 0 else 'low'}. The "
            f"{level:.0%} intervals hold {covered:.0%} of the outcomes."
        )


class BalancedAccuracy(Metric):
    """The mean over the classes of the share that is predicted rightly."""

    name = "balanced accuracy"
    explained = "probability"
    has_unit = False

    def chance(self, family: Family) -> float:
        return 1 / len(family.classes)

    def row_scores(self, family: Family, values: Doubles, predicted: Doubles) -> Doubles:
        return np.asarray(predicted.argmax(axis=1) == values, float)

    def of_table(self, table: pd.DataFrame) -> float:
        shares = self._hits(table)["mean"]
        return float(shares.mean()) if len(shares) > 1 else np.nan

    def errors(self, table: pd.DataFrame, level: float) -> str:
        hits = self._hits(table)[["sum", "size"]].itertuples()
        counts = (f"{right:,} of {size:,} of the class {label}" for label, right, size in hits)
        return f"the predictions are right for {', '.join(counts)}."

    def _hits(self, table: pd.DataFrame) -> pd.DataFrame:
        is_right = table["predicted"].astype(object) == table["observed"].astype(object)
        return is_right.groupby(table["observed"]).agg(["sum", "size", "mean"])


class Concordance(Metric):
    """The share of the comparable pairs that are put in the right order (Harrell and others, 1982).

    Two samples are comparable if one is known to have had its event first. A tie counts half.
    """

    name = "concordance"
    explained = "predicted time"

    def chance(self, family: Family) -> float:
        return 0.5

    def row_scores(self, family: Family, values: Doubles, predicted: Doubles) -> Doubles:
        right, pairs = _count_pairs(family.y, family.is_exact, predicted[:, 0])
        if not pairs.any():
            return np.full(len(pairs), 0.5)
        share = right.sum() / pairs.sum()
        # Each pair has two rows (Hoeffding's projection of a ratio of U-statistics).
        return np.asarray(share + 2 * (right - share * pairs) / pairs.mean())

    def of_table(self, table: pd.DataFrame) -> float:
        times, predicted = table[["observed", "predicted"]].to_numpy(float).T
        right, pairs = _count_pairs(times, _events_of(table), predicted)
        return float(right.sum() / (pairs.sum() or np.nan))

    def errors(self, table: pd.DataFrame, level: float) -> str:
        observed, events = table["observed"].astype(float), _events_of(table)
        early, late = events & (observed < table["lower"]), observed > table["upper"]
        return (
            f"the event came in {events.sum():,}. It came before the {level:.0%} interval in "
            f"{early.sum():,}, and is known to have come after it in {late.sum():,}."
        )


def _events_of(table: pd.DataFrame) -> Mask:
    return ~table["censored"].to_numpy(bool) if "censored" in table else np.ones(len(table), bool)


def _count_pairs(times: Doubles, events: Mask, predicted: Doubles) -> tuple[Doubles, Doubles]:
    """For each row, the number of concordant pairs that it is in, and of comparable ones."""
    # A row that is censored at the time of an event has outlasted it.
    order = rankdata(2 * rankdata(times, "dense") + ~events, "dense").astype(np.intp)
    ranks, everyone = rankdata(predicted, "dense").astype(np.intp), np.ones(len(times), bool)
    as_later = _count_before(order, ranks, events)
    as_earlier = _count_before(order.max() - order, ranks.max() - ranks, everyone)
    right, pairs = as_later + events * as_earlier
    return right, pairs


def _count_before(order: Rows, ranks: Rows, counted: Mask) -> Doubles:
    """For each row, count the `counted` rows before it in `order`: those of lower rank, and all.

    The result has the shape (2, rows). It takes n log² n steps, as each pair is met once, at the
    highest bit in which its two places differ.
    """
    found, width = np.zeros((2, len(order))), ranks.max() + 1
    for bit in range(int(order.max()).bit_length()):
        is_later, block = (order >> bit) % 2 == 1, (order >> bit + 1) * width
        earlier = np.sort((block + ranks)[counted & ~is_later])
        start, own = block[is_later], (block + ranks)[is_later]
        first, below, tied, last = np.searchsorted(earlier, [start, own, own + 1, start + width])
        found[:, is_later] += np.array([(below + tied) / 2, last]) - first
    return found
