"""Ridges on very many columns, of patterns or of the curves' own values."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ..core.aliases import Doubles, Floats
from ..features.patterns import COLUMNS_PER_SET, MIN_LENGTH, Patterns
from .table import Part
from .terms import Term, Values
from .training import Training

PATTERN_RIDGE, VALUE_RIDGE = "pattern ridge", "value ridge"

_SET_RANGE = (5, 160)  # at most as many biases as MiniRocket has
_WORK = 2e9  # columns times rows times rows, or times values: a few hundredths of a second
_MAX_VALUES = 256
_PATTERN_PENALTIES = np.logspace(-2, 1, 4)  # over a row's mean sum of squares
_VALUE_PENALTIES = np.logspace(-6, 2, 9)  # clean spectra need next to none


@dataclass(frozen=True, eq=False)
class WideRidge:
    """`columns` (rows, columns) are those of `terms`, side by side and times `emphasis`."""

    terms: Sequence[Term]
    columns: Floats
    emphasis: Floats
    penalties: Doubles

    def reading(self, names: Collection[str]) -> Problem:
        """On the columns that need no other inputs than these."""
        used = np.concatenate(
            [
                term.source.ownership @ [name not in names for name in term.source.names] == 0
                for term in self.terms
            ]
        )
        return Problem(self.columns if used.all() else self.columns[:, used], self.penalties)

    def with_weights(self, weights: Floats) -> Iterator[Term]:
        ends = np.cumsum([len(term.centre) for term in self.terms])
        own = np.split(weights * self.emphasis[:, None], ends[:-1])
        return (replace(term, weights=each) for term, each in zip(self.terms, own, strict=True))


class Problem:
    """Solves with an equation for each row or for each column, whichever are fewer."""

    def __init__(self, columns: Floats, penalties: Doubles) -> None:
        self._columns, is_wide = columns, columns.shape[1] > len(columns)
        self._gram = (columns @ columns.T).astype(float) if is_wide else None
        size = np.einsum("rc,rc->", columns, columns, dtype=float) / len(columns)
        self._penalties = penalties * (size or 1)

    def moves(self, training: Training, targets: Doubles) -> Doubles:
        """(rows, penalties, outputs): the predictions less the training rows' mean."""
        basis = self._columns if self._gram is None else self._gram[:, training.rows]
        solved = np.hstack(self._solve(training, targets, self._penalties))
        found = (basis @ solved).reshape(len(targets), len(self._penalties), -1)
        return np.asarray(found - np.tensordot(training.shares, found[training.rows], 1))

    def weights(self, training: Training, targets: Doubles, penalty: int) -> Floats:
        """(columns, outputs), from all rows."""
        (solved,) = self._solve(training, targets, self._penalties[[penalty]])
        return solved if self._gram is None else self._columns.T @ solved.astype(np.float32)

    def _solve(self, training: Training, targets: Doubles, penalties: Doubles) -> list[Doubles]:
        rows = training.rows
        right = training.centred(targets[rows])
        if self._gram is None:
            columns = training.centred(self._columns[rows])
            matrix, right = columns.T @ columns, columns.T @ right
        else:
            matrix = training.centred(training.centred(self._gram[np.ix_(rows, rows)]).T)
        found = []
        # Single precision leaves errors in the Gram matrix, which the least penalty must cover.
        least = np.finfo(np.float32).eps * np.trace(matrix) / np.sqrt(max(len(matrix), 1))
        for penalty in np.maximum(penalties, least):
            shifted = matrix + penalty * np.eye(len(matrix))
            factor = cho_factor(shifted.T, True, overwrite_a=True, check_finite=False)
            solved = cho_solve(factor, right, check_finite=False)
            found.append(solved if self._gram is None else solved * training.root)
        return found


def wide_ridges(
    parts: Sequence[Part], effort: float, rng: np.random.Generator
) -> dict[str, WideRidge]:
    """Those that the curves among the parts allow, by name."""
    curves = {part.input.name: part.curve for part in parts if part.curve is not None}
    if not curves:
        return {}
    X, lengths = parts[0].values, np.array([each.shape[1] for each in curves.values()])
    source = Values(tuple(curves), np.minimum(lengths, max(_MAX_VALUES // len(curves), 1)))
    term, columns = Term.learn(source, curves, X)
    # Within a curve, values keep their own sizes, so that its quiet parts are not magnified.
    sizes, owners = np.where(np.isfinite(term.scale), term.scale, 0), source.ownership
    emphasis = sizes / np.maximum(owners @ np.sqrt(sizes**2 @ owners), np.finfo(float).tiny)
    found = {VALUE_RIDGE: WideRidge([term], columns * emphasis, emphasis, _VALUE_PENALTIES)}
    if (is_long := lengths >= MIN_LENGTH).any():
        affordable = effort * _WORK / len(X) / max(len(X), lengths[is_long].mean())
        n_each = np.clip(affordable / COLUMNS_PER_SET, *_SET_RANGE) / is_long.sum()
        learnt = []
        for length in np.unique(lengths[is_long]):
            own = {name: each for name, each in curves.items() if each.shape[1] == length}
            patterns = Patterns.draw(own, max(round(n_each * len(own)), 2), rng)
            learnt.append(Term.learn(patterns, own, X))
        terms, blocks = zip(*learnt, strict=True)
        columns = np.hstack(blocks) if blocks[1:] else blocks[0]
        equal = np.ones(columns.shape[1], np.float32)
        found[PATTERN_RIDGE] = WideRidge(terms, columns, equal, _PATTERN_PENALTIES)
    return found
