"""A few columns of each variable: enough to tell samples apart, and to see what they share."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.special import ndtri
from scipy.stats import rankdata

from ..core.aliases import Codes, Doubles, Floats, Mask, Rows
from .structure import means_by, renumbered

_WIDTH = 16  # columns of a variable: curves are smooth, so more would mostly repeat these
_MAX_TABLE_COLUMNS = 256
_TOLD_APART = 0.9  # of the distinct samples, by half of the columns alone
_MAX_COPY_SHARE = 0.1  # more equal rows than this are a usual state, such as a gear that is up
_MAX_PATH = 100  # rows; the cost grows with their cube
_MAX_ROWS = 3000  # show a lag-1 correlation of 0.05, and a weaker one does no harm


@dataclass(frozen=True, eq=False)
class Sketch:
    """Values (rows, columns), and the number of each column's variable."""

    values: NDArray[np.float32]
    variables: Rows

    @classmethod
    def of_variables(cls, variables: Iterable[Floats]) -> Sketch:
        """From an array (rows, times) for each variable."""
        parts = [
            each[:, np.unique(np.arange(_WIDTH) * each.shape[1] // _WIDTH)] for each in variables
        ]
        numbers = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
        values = np.hstack(parts, dtype=np.float32)
        return cls(values if np.isfinite(values).all() else np.nan_to_num(values), numbers)

    @classmethod
    def of_table(cls, codes: Codes) -> Sketch:
        values = codes[:, :: -(-codes.shape[1] // _MAX_TABLE_COLUMNS)].astype(np.float32)
        return cls(values, np.arange(values.shape[1]) // _WIDTH)

    def take(self, rows: Rows) -> Sketch:
        return Sketch(self.values[rows], self.variables)

    def copies(self) -> Rows:
        """A label that equal rows share, unless the data is so coarse that chance equates rows."""
        labels, alone = _patterns(self.values), np.arange(len(self.values))
        if labels.max() + 1 == len(labels) or self.values.shape[1] < 2:
            return alone
        halves = (_patterns(self.values[:, first::2]).max() for first in (0, 1))
        if min(halves) < _TOLD_APART * labels.max():
            return alone
        usual = np.bincount(labels)[labels] > max(_MAX_COPY_SHARE * len(labels), 2)
        return renumbered(np.where(usual, len(labels) + alone, labels))

    def greatest_correlation(self, units: Rows) -> float:
        """The largest intraclass correlation of any variable."""
        rows = np.argsort(units, kind="stable")[:_MAX_ROWS]
        ranks = rankdata(self.values[rows], axis=0)
        variables = (ranks[:, self.variables == k] for k in np.unique(self.variables))
        return max(intraclass_correlation(each, units[rows]) for each in variables)

    def serial_columns(self, labels: Rows, sequence: Rows, targets: Doubles, level: float) -> Mask:
        """Those of the variables in which neighbours under one label are alike, outcomes aside."""
        rows = np.lexsort((sequence, labels))[:_MAX_ROWS]
        labels = renumbered(labels[rows])
        ranks, outcome = (rankdata(each[rows], axis=0) for each in (self.values, targets))
        known = _centred(np.hstack([outcome, outcome**2]), labels)
        left = _centred(ranks, labels)
        left -= known @ np.linalg.lstsq(known, left)[0]
        variables = range(self.variables.max() + 1)
        scores = np.array([_lag_score(left[:, self.variables == k], labels) for k in variables])
        return np.asarray(scores[self.variables] > -ndtri(level / len(scores)))

    def shortest_paths(self, units: Rows, start: Rows) -> Rows:
        """A sequence in which each unit's rows change little from one to the next (seriation).

        Units that are too large to arrange keep the sequence `start`.
        """
        values, found = self._ranks, start.copy()
        for rows in np.split(np.lexsort((start, units)), np.cumsum(np.bincount(units))[:-1]):
            if 2 < len(rows) <= _MAX_PATH:
                path = rows[leaves_list(linkage(values[rows], "average", optimal_ordering=True))]
                found[path] = start[rows]
        return found

    def path_length(self, units: Rows, sequence: Rows, columns: Mask) -> float:
        rows = np.lexsort((sequence, units))
        steps = np.diff(self._ranks[np.ix_(rows, columns)], axis=0)[np.diff(units[rows]) == 0]
        return float(np.square(steps).sum())

    @cached_property
    def _ranks(self) -> NDArray[np.float32]:
        return np.column_stack([rankdata(column).astype(np.float32) for column in self.values.T])


def outcome_is_serial(targets: Doubles, labels: Rows, sequence: Rows, level: float) -> bool:
    """Whether neighbours under one label have like outcomes, without being sorted by them."""
    rows = np.lexsort((sequence, labels))
    labels, ranks = labels[rows], rankdata(targets[rows], axis=0)
    steps = np.diff(ranks, axis=0)[labels[1:] == labels[:-1]]
    if targets.shape[1] == 1:
        is_sorted = (steps >= 0).all() or (steps <= 0).all()
    else:
        is_sorted = steps.any(axis=1).sum() <= (targets.shape[1] - 1) * (labels.max() + 1)
    return bool(not is_sorted and _lag_score(_centred(ranks, labels), labels) > -ndtri(level))


def variance_ratio(values: Doubles, units: Rows) -> float:
    """The mean square between units over that within them: 1 by chance, infinite if none within."""
    means, n_units = means_by(units, values)[units], units.max() + 1
    between, within = np.square(means - values.mean(axis=0)).sum(), np.square(values - means).sum()
    if within <= 1e-12 * between or n_units < 2:
        return np.inf if between and n_units > 1 else 1.0
    return float(between / (n_units - 1) / (within / (len(units) - n_units)))


def intraclass_correlation(values: Doubles, units: Rows) -> float:
    ratio, size = variance_ratio(values, units), len(units) / (units.max() + 1)
    return max(1 - size / (ratio + size - 1), 0.0)


def _patterns(values: NDArray[np.float32]) -> Rows:
    return pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(values), index=False))[0]


def _centred(values: Doubles, labels: Rows) -> Doubles:
    return values - means_by(labels, values)[labels]


def _lag_score(centred: Doubles, labels: Rows) -> float:
    """The columns' mean lag-1 covariance within labels, in standard errors of a random order."""
    sizes, adjacent = np.bincount(labels)[:, None], labels[1:] == labels[:-1]
    squares = means_by(labels, centred**2) * sizes
    excess = (centred[1:] * centred[:-1])[adjacent].sum(axis=0) + (squares / sizes).sum(axis=0)
    variance = (squares**2 * (1 - 2 / sizes) ** 2 / np.maximum(sizes - 1, 1)).sum(axis=0)
    if not (varies := variance > 1e-12).any():
        return 0.0
    # Correlated columns repeat each other's evidence.
    spread = np.sqrt(np.square(np.corrcoef(centred[:, varies].T)).sum())
    return float((excess[varies] / np.sqrt(variance[varies])).sum() / spread)
