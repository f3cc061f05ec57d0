"""Ridges on very many columns: the curves' own values, or their responses to patterns."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ..core.aliases import Doubles, Floats
from ..features.patterns import COLUMNS_PER_SET, MIN_LENGTH, Patterns
from .table import InputTable
from .terms import PATTERN_RIDGE, VALUE_RIDGE, AdditiveTerm, StretchMeans
from .weighted_rows import WeightedRows

_SET_RANGE = (5, 160)  # sets of kernels; 160 have 10,080 biases, about MiniRocket's 9,996
_WORK = 2e9  # multiplications for the patterns: columns times rows times rows, or times the length
_MAX_VALUES = 256  # columns of all curves together, which bounds the value ridge's time
# Grids from which cross-validation chooses, as multiples of a row's mean sum of squares.
_PATTERN_PENALTIES = np.logspace(-2, 1, 4)
_VALUE_PENALTIES = np.logspace(-6, 2, 9)  # clean spectra need next to no penalty


@dataclass(frozen=True, eq=False)
class WideRidge:
    """The training columns of one wide ridge, and its grid of `penalties`.

    `columns` (rows, columns) are those of the `terms` side by side, times `column_scales`.
    """

    terms: Sequence[AdditiveTerm]
    columns: Floats
    column_scales: Floats
    penalties: Doubles

    def solver_for(self, names: Collection[str]) -> RidgeSolver:
        """A solver on the columns that read no other inputs than these."""
        used = np.concatenate(
            [
                term.source.ownership @ [name not in names for name in term.source.names] == 0
                for term in self.terms
            ]
        )
        return RidgeSolver(self.columns if used.all() else self.columns[:, used], self.penalties)

    def with_weights(self, weights: Floats) -> Iterator[AdditiveTerm]:
        """The terms with their parts of the solved `weights` (columns, outputs)."""
        ends = np.cumsum([len(term.centre) for term in self.terms])
        own = np.split(weights * self.column_scales[:, None], ends[:-1])
        return (replace(term, weights=each) for term, each in zip(self.terms, own, strict=True))


class RidgeSolver:
    """Solves a ridge for any training rows, in the primal or the dual form, whichever is smaller.

    The `penalties` are multiples of a row's mean sum of squares.
    """

    def __init__(self, columns: Floats, penalties: Doubles) -> None:
        self._columns, is_wide = columns, columns.shape[1] > len(columns)
        self._gram = (columns @ columns.T).astype(float) if is_wide else None
        size = np.einsum("rc,rc->", columns, columns, dtype=float) / len(columns)
        self._penalties = penalties * (size or 1)

    def deviations(self, training: WeightedRows, targets: Doubles) -> Doubles:
        """Fit at every penalty, and predict all rows less the training rows' mean.

        Returns an array (rows, penalties, outputs).
        """
        basis = self._columns if self._gram is None else self._gram[:, training.rows]
        solved = np.hstack(self._solve(training, targets, self._penalties))
        predicted = (basis @ solved).reshape(len(targets), len(self._penalties), -1)
        return np.asarray(predicted - np.tensordot(training.weights, predicted[training.rows], 1))

    def weights(self, training: WeightedRows, targets: Doubles, penalty: int) -> Floats:
        """The weights (columns, outputs) at the penalty in this position. All rows must train."""
        (solved,) = self._solve(training, targets, self._penalties[[penalty]])
        return solved if self._gram is None else self._columns.T @ solved.astype(np.float32)

    def _solve(self, training: WeightedRows, targets: Doubles, penalties: Doubles) -> list[Doubles]:
        """The solution at each penalty: weights of the columns, or in the dual form of the rows."""
        rows = training.rows
        right = training.centred(targets[rows])
        if self._gram is None:
            columns = training.centred(self._columns[rows])
            matrix, right = columns.T @ columns, columns.T @ right
        else:
            matrix = training.centred(training.centred(self._gram[np.ix_(rows, rows)]).T)
        solutions = []
        # Single precision leaves errors in the Gram matrix, which the least penalty must cover.
        least = np.finfo(np.float32).eps * np.trace(matrix) / np.sqrt(max(len(matrix), 1))
        for penalty in np.maximum(penalties, least):
            shifted = matrix + penalty * np.eye(len(matrix))
            factor = cho_factor(shifted.T, True, overwrite_a=True, check_finite=False)
            solved = cho_solve(factor, right, check_finite=False)
            solutions.append(solved if self._gram is None else solved * training.root_weights)
        return solutions


def build_wide_ridges(
    tables: Sequence[InputTable], effort: float, rng: np.random.Generator
) -> dict[str, WideRidge]:
    """Compute the columns of the value ridge and the pattern ridge, and return both by name.

    There is neither without a curve, and no pattern ridge if every curve is shorter than a kernel.
    """
    curves = {table.input.name: table.curve for table in tables if table.curve is not None}
    if not curves:
        return {}
    X, lengths = tables[0].values, np.array([each.shape[1] for each in curves.values()])
    source = StretchMeans(tuple(curves), np.minimum(lengths, max(_MAX_VALUES // len(curves), 1)))
    term, columns = AdditiveTerm.learn(source, curves, X)
    # Within a curve, values keep their own sizes, so that its quiet parts are not magnified.
    sizes, owners = np.where(np.isfinite(term.scale), term.scale, 0), source.ownership
    column_scales = sizes / np.maximum(owners @ np.sqrt(sizes**2 @ owners), np.finfo(float).tiny)
    ridges = {
        VALUE_RIDGE: WideRidge([term], columns * column_scales, column_scales, _VALUE_PENALTIES)
    }
    if (is_long := lengths >= MIN_LENGTH).any():
        affordable = effort * _WORK / len(X) / max(len(X), lengths[is_long].mean())
        n_each = np.clip(affordable / COLUMNS_PER_SET, *_SET_RANGE) / is_long.sum()
        learnt = []
        for length in np.unique(lengths[is_long]):
            own = {name: each for name, each in curves.items() if each.shape[1] == length}
            patterns = Patterns.draw(own, max(round(n_each * len(own)), 2), rng)
            learnt.append(AdditiveTerm.learn(patterns, own, X))
        terms, blocks = zip(*learnt, strict=True)
        columns = np.hstack(blocks) if blocks[1:] else blocks[0]
        equal = np.ones(columns.shape[1], np.float32)
        ridges[PATTERN_RIDGE] = WideRidge(terms, columns, equal, _PATTERN_PENALTIES)
    return ridges
