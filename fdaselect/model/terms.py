"""Additive terms of a model that have columns of their own, which may mix several inputs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..core.aliases import Columns, Doubles, Floats
from ..features.patterns import Patterns
from ..features.summaries import equal_edges
from .sources import MAX_DEPARTURE
from .trees import Trees

PATTERN_RIDGE, VALUE_RIDGE = "pattern ridge", "value ridge"
"""The names of the members whose weights are held in terms of their own."""


@dataclass(frozen=True, eq=False)
class StretchMeans:
    """Columns that are the curves themselves, averaged over equal stretches.

    `widths` gives the number of stretches, and so of columns, for each curve in `names`.
    """

    names: tuple[str, ...]
    widths: Columns

    @property
    def ownership(self) -> Doubles:
        """An array (columns, names) that marks the curve of each column."""
        return np.repeat(np.eye(len(self.names)), self.widths, axis=0)

    def __call__(self, curves: Mapping[str, Floats], X: Floats) -> Floats:
        means = []
        for name, width in zip(self.names, self.widths, strict=True):
            edges = equal_edges(curves[name].shape[1], width)
            means.append(np.add.reduceat(curves[name], edges[:-1], 1, float) / np.diff(edges))
        return np.hstack(means)


@dataclass(frozen=True, eq=False)
class LinearProducts:
    """Columns that are products of linear functions of the model's columns.

    Attributes
    ----------
    names : tuple of str
        The inputs.
    columns : array
        The positions of the model's columns that are read.
    loadings : array of shape (factors, columns, products)
        With one factor, the products are the linear functions themselves.
    ownership : array of shape (products, names)
        Each input's share in each product.
    """

    names: tuple[str, ...]
    columns: Columns
    loadings: Doubles
    ownership: Doubles

    def __call__(self, curves: Mapping[str, Floats], X: Floats) -> Floats:
        return np.asarray((X[:, self.columns] @ self.loadings).prod(axis=0))


@dataclass(frozen=True, eq=False)
class AdditiveTerm:
    """A linear function, plus weighted forests, of the standardised columns of a source.

    A source is called with the filled curves and the model's columns. Its `ownership` (columns,
    names) divides each of its columns among the inputs, for explaining a prediction.
    """

    source: Patterns | StretchMeans | LinearProducts
    centre: Floats
    scale: Floats
    weights: Floats
    forests: tuple[tuple[float, Trees], ...] = ()

    @classmethod
    def learn(
        cls,
        source: Patterns | StretchMeans | LinearProducts,
        curves: Mapping[str, Floats],
        X: Floats,
    ) -> tuple[AdditiveTerm, Floats]:
        """Learn the standardisation of a source. Returns a term without weights, and its columns.

        A column that does not vary gets an infinite scale, and so is 0.
        """
        columns = source(curves, X)
        columns -= (centre := columns.mean(axis=0))
        spread = np.sqrt(np.einsum("rc,rc->c", columns, columns) / len(columns))
        round_off = len(columns) * np.finfo(columns.dtype).eps * np.abs(centre)
        term = cls(source, centre, np.where(spread > round_off, spread, np.inf), np.empty(0))
        return term, term._scaled(columns)

    def columns(self, curves: Mapping[str, Floats], X: Floats) -> Floats:
        """The standardised and clipped columns of new samples."""
        columns = self.source(curves, X)
        return self._scaled(np.subtract(columns, self.centre, out=columns))

    def _scaled(self, centred: Floats) -> Floats:
        scaled = np.divide(centred, self.scale, out=centred).astype(np.float32, copy=False)
        return np.clip(scaled, -MAX_DEPARTURE, MAX_DEPARTURE, out=scaled)
