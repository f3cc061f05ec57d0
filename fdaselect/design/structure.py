"""`Design`: how the rows are related. Every bootstrap, fold and shuffle asks it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, cast

import numpy as np
import pandas as pd
from scipy import sparse

from ..core.aliases import Doubles, Floats, Rows, Values
from ..core.linear import orthonormal, project_out

OutcomeVariation = Literal["between", "paired", "mixed"]

MAX_CORRELATION = 0.99
"""The cap on an intraclass correlation, lest rounding pass for precise information within units."""


@dataclass(frozen=True, eq=False)
class Design:
    """How the rows of a study are related.

    Attributes
    ----------
    units : array of shape (rows,)
        The independent cases, numbered from 0: single rows, sets of copies, clusters, or
        stretches of a series. Bootstraps and folds keep them whole.
    blocks : array of shape (rows,)
        The exchangeability blocks, which no shuffle leaves: the clusters, if there are too few to
        serve as units, and otherwise one block.
    contrast : {"between", "paired", "mixed"}
        Whether the outcome varies only between units, only within them, or both.
    sequence : array of shape (rows,) or None
        Each row's place among rows that resemble their neighbours. None if the rows of a unit
        are exchangeable.
    is_series : bool
        Whether `sequence` runs through whole blocks, and not through single units.
    stages : array of shape (rows,) or None
        If the outcome runs a like course in every unit, as the life left does: how far along its
        unit's sequence each row is.
    nuisance : sparse array of shape (rows, columns) or None
        What every step allows for: the blocks' levels, and smooth trends in time.
    correlation : float
        The outcome's intraclass correlation.
    has_offsets : bool
        Whether units differ so much in level that comparing rows within them shows more.
    n_clusters : int or None
        The clusters that the user gave.
    n_copies : int
        Rows that repeat another row.
    has_order : bool
        Whether the user gave an order in time.
    looks_serial : bool
        Whether neighbouring rows are alike although nothing in the design says so.
    """

    units: Rows
    blocks: Rows
    contrast: OutcomeVariation = "between"
    sequence: Rows | None = None
    is_series: bool = False
    stages: Rows | None = None
    nuisance: sparse.csr_array | None = None
    correlation: float = 0.0
    has_offsets: bool = False
    n_clusters: int | None = None
    n_copies: int = 0
    has_order: bool = False
    looks_serial: bool = False

    @classmethod
    def of_units(cls, units: Rows) -> Design:
        """The design of independent units, without blocks, order or nuisance."""
        return cls(units, np.zeros(len(units), np.intp))

    @cached_property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    @property
    def n_blocks(self) -> int:
        return int(self.blocks.max()) + 1

    @property
    def rows_are_units(self) -> bool:
        return self.n_units == len(self.units)

    @cached_property
    def sizes(self) -> Rows:
        """The number of rows in each unit."""
        return np.bincount(self.units)

    def take(self, rows: Rows) -> Design:
        """The design of these rows alone."""
        return replace(
            self,
            units=renumbered(self.units[rows]),
            blocks=renumbered(self.blocks[rows]),
            sequence=None if self.sequence is None else self.sequence[rows],
            stages=None if self.stages is None else self.stages[rows],
            nuisance=None if self.nuisance is None else self.nuisance[rows],
        )

    def adjust(self, values: Values) -> Values:
        """Regress the nuisance out of columns (rows, columns)."""
        if self.nuisance is None:
            return values
        return _in_precision_of(values, project_out(values, self._nuisance_basis))

    @cached_property
    def _nuisance_basis(self) -> Doubles:
        assert self.nuisance is not None
        return orthonormal(self.nuisance.toarray())

    def within(self, values: Values) -> Values:
        """Centre columns (rows, columns) within each unit."""
        return _in_precision_of(values, values - self._unit_means(values)[self.units])

    def _unit_means(self, values: Floats) -> Doubles:
        return np.asarray(self._unit_members @ values / self.sizes[:, None])

    @cached_property
    def _unit_members(self) -> sparse.csr_array:
        return indicators(self.units).T.tocsr()

    def whiten(self, values: Values) -> Values:
        """Transform columns so that least squares on them allows for the units.

        If the outcome varies only between units, each counts once, by its mean. In a paired study,
        the means are removed. Otherwise they are shrunk, as in generalised least squares with a
        random intercept (Fuller and Battese, 1973).
        """
        if self.rows_are_units or self.is_series:
            return values
        means = self._unit_means(values)
        if self.contrast == "between":
            return _in_precision_of(values, (means / np.sqrt(self.sizes)[:, None])[self.units])
        own = 1 - self.correlation
        kept = np.sqrt(own / (own + self.sizes * self.correlation)) * (self.contrast == "mixed")
        return _in_precision_of(values, values - (means * (1 - kept)[:, None])[self.units])


def _in_precision_of(given: Values, computed: Floats) -> Values:
    return cast(Values, computed.astype(given.dtype, copy=False))


def renumbered(labels: Rows) -> Rows:
    """Number the labels from 0, in order of first appearance."""
    return pd.factorize(labels)[0]


def indicators(labels: Rows) -> sparse.csr_array:
    """The sparse one-hot matrix (rows, labels) of labels that are numbered from 0."""
    return sparse.csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))


def means_by(labels: Rows, values: Floats) -> Doubles:
    """The mean (labels, columns) of the rows with each label."""
    return np.asarray(indicators(labels).T @ values / np.bincount(labels)[:, None])
