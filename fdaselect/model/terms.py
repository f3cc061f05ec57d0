"""Parts of a model on columns of their own, which several variables may share."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..core.aliases import Columns, Doubles, Floats
from ..features.patterns import Patterns
from .sources import MAX_DEPARTURE
from .trees import Trees


@dataclass(frozen=True, eq=False)
class Values:
    """The curves themselves, each as the means of its number of equal stretches in `widths`."""

    names: tuple[str, ...]
    widths: Columns

    @property
    def ownership(self) -> Doubles:
        return np.repeat(np.eye(len(self.names)), self.widths, axis=0)

    def __call__(self, curves: Mapping[str, Floats], X: Floats) -> Floats:
        means = []
        for name, width in zip(self.names, self.widths, strict=True):
            edges = np.arange(width + 1) * curves[name].shape[1] // width
            means.append(np.add.reduceat(curves[name], edges[:-1], 1, float) / np.diff(edges))
        return np.hstack(means)


@dataclass(frozen=True, eq=False)
class Factors:
    """Products of linear functions of the model's `columns`.

    Attributes
    ----------
    loadings : array of shape (factors, columns, products)
        With one factor, these are the linear functions themselves.
    ownership : array of shape (products, names)
    """

    names: tuple[str, ...]
    columns: Columns
    loadings: Doubles
    ownership: Doubles

    def __call__(self, curves: Mapping[str, Floats], X: Floats) -> Floats:
        return np.asarray((X[:, self.columns] @ self.loadings).prod(axis=0))


@dataclass(frozen=True, eq=False)
class Term:
    """A linear function, plus forests, of a source's columns less `centre` and over `scale`.

    A source gets the filled curves and the inputs' columns. Its `ownership` (columns, names) shares
    each column among the inputs that it reads.
    """

    source: Patterns | Values | Factors
    centre: Floats
    scale: Floats
    weights: Floats
    forests: tuple[tuple[float, Trees], ...] = ()

    @classmethod
    def learn(
        cls, source: Patterns | Values | Factors, curves: Mapping[str, Floats], X: Floats
    ) -> tuple[Term, Floats]:
        """A term without weights as yet, and its columns. Those that do not vary are 0."""
        columns = source(curves, X)
        columns -= (centre := columns.mean(axis=0))
        spread = np.sqrt(np.einsum("rc,rc->c", columns, columns) / len(columns))
        round_off = len(columns) * np.finfo(columns.dtype).eps * np.abs(centre)
        term = cls(source, centre, np.where(spread > round_off, spread, np.inf), np.empty(0))
        return term, term._scaled(columns)

    def columns(self, curves: Mapping[str, Floats], X: Floats) -> Floats:
        columns = self.source(curves, X)
        return self._scaled(np.subtract(columns, self.centre, out=columns))

    def _scaled(self, centred: Floats) -> Floats:
        scaled = np.divide(centred, self.scale, out=centred).astype(np.float32, copy=False)
        return np.clip(scaled, -MAX_DEPARTURE, MAX_DEPARTURE, out=scaled)
