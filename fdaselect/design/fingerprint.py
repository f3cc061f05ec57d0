"""A few columns of each variable: enough to tell samples apart, and to see which are alike."""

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
from .dependence import centred_by, intraclass_correlation, lag_one_z
from .structure import renumbered

_WIDTH = 16  # columns of a variable; curves are smooth, so more would mostly repeat these
_MAX_TABLE_COLUMNS = 256  # of a plain table: as many as sixteen curves give
_TOLD_APART = 0.9  # copies are believed if half of the columns tell this share of the rows apart
_MAX_COPY_SHARE = 0.1  # more equal rows than this are a usual state, such as a gear that is up
_MAX_PATH = 100  # rows of a unit that are seriated; the cost grows with their cube
_MAX_ROWS = 3000  # show a lag-1 correlation of 0.05, and a weaker one does no harm


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """A sample of the columns: `values` (rows, columns), and the number of each one's variable."""

    values: NDArray[np.float32]
    variables: Rows

    @classmethod
    def of_variables(cls, variables: Iterable[Floats]) -> Fingerprint:
        """Take evenly spaced times from each variable's array (rows, times)."""
        parts = [
            each[:, np.unique(np.arange(_WIDTH) * each.shape[1] // _WIDTH)] for each in variables
        ]
        numbers = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
        values = np.hstack(parts, dtype=np.float32)
        return cls(values if np.isfinite(values).all() else np.nan_to_num(values), numbers)

    @classmethod
    def of_table(cls, codes: Codes) -> Fingerprint:
        """Take evenly spaced columns of a table. Neighbouring ones count as one variable."""
        values = codes[:, :: -(-codes.shape[1] // _MAX_TABLE_COLUMNS)].astype(np.float32)
        return cls(values, np.arange(values.shape[1]) // _WIDTH)

    def take(self, rows: Rows) -> Fingerprint:
        return Fingerprint(self.values[rows], self.variables)

    def copies(self) -> Rows:
        """Label the rows so that duplicates share a label.

        If the data is so coarse that rows are equal by chance, none counts as a duplicate.
        """
        labels, alone = _row_labels(self.values), np.arange(len(self.values))
        if labels.max() + 1 == len(labels) or self.values.shape[1] < 2:
            return alone
        halves = (_row_labels(self.values[:, first::2]).max() for first in (0, 1))
        if min(halves) < _TOLD_APART * labels.max():
            return alone
        usual = np.bincount(labels)[labels] > max(_MAX_COPY_SHARE * len(labels), 2)
        return renumbered(np.where(usual, len(labels) + alone, labels))

    def max_intraclass_correlation(self, units: Rows) -> float:
        """The largest intraclass correlation of any variable's ranks."""
        rows = np.argsort(units, kind="stable")[:_MAX_ROWS]
        ranks = rankdata(self.values[rows], axis=0)
        variables = (ranks[:, self.variables == k] for k in np.unique(self.variables))
        return max(intraclass_correlation(each, units[rows]) for each in variables)

    def serial_columns(self, labels: Rows, sequence: Rows, targets: Doubles, level: float) -> Mask:
        """A mask of the columns whose variable is autocorrelated along `sequence`, within labels.

        The outcome is regressed out first, and `level` is divided among the variables.
        """
        rows = np.lexsort((sequence, labels))[:_MAX_ROWS]
        labels = renumbered(labels[rows])
        ranks, outcome = (rankdata(each[rows], axis=0) for each in (self.values, targets))
        known = centred_by(np.hstack([outcome, outcome**2]), labels)
        left = centred_by(ranks, labels)
        left -= known @ np.linalg.lstsq(known, left)[0]
        variables = range(self.variables.max() + 1)
        scores = np.array([lag_one_z(left[:, self.variables == k], labels) for k in variables])
        return np.asarray(scores[self.variables] > -ndtri(level / len(scores)))

    def seriate(self, units: Rows, start: Rows) -> Rows:
        """Order each unit's rows so that neighbours are alike, and return each row's place.

        It is the optimal leaf ordering of a dendrogram (Bar-Joseph, Gifford and Jaakkola, 2001).
        Units that are too large keep their places in `start`.
        """
        values, found = self._ranks, start.copy()
        for rows in np.split(np.lexsort((start, units)), np.cumsum(np.bincount(units))[:-1]):
            if 2 < len(rows) <= _MAX_PATH:
                path = rows[leaves_list(linkage(values[rows], "average", optimal_ordering=True))]
                found[path] = start[rows]
        return found

    def path_length(self, units: Rows, sequence: Rows, columns: Mask) -> float:
        """The sum of squared steps in these columns' ranks, along `sequence` within units."""
        rows = np.lexsort((sequence, units))
        steps = np.diff(self._ranks[np.ix_(rows, columns)], axis=0)[np.diff(units[rows]) == 0]
        return float(np.square(steps).sum())

    @cached_property
    def _ranks(self) -> NDArray[np.float32]:
        return np.column_stack([rankdata(column).astype(np.float32) for column in self.values.T])


def _row_labels(values: NDArray[np.float32]) -> Rows:
    """A number for each row, which equal rows share."""
    return pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(values), index=False))[0]
