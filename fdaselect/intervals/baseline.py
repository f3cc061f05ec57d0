"""What a fit starts from: the outcome, the design's trends, and columns that are taken as known."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..core.aliases import Doubles
from ..core.linear import orthonormal, spline_columns, standardised
from ..design import Design
from ..design.outcome import Outcome
from ..inputs.scalars import as_columns

_CASES_PER_COLUMN = 25  # of a spline: its fit then costs a twenty-fifth of the information
_SPLINE_GROWTH = 1 / 3  # more cases show finer misfit, which other variables could then pick up


@dataclass(frozen=True, eq=False)
class Block:
    """Columns (rows, columns) that come from the named variables."""

    names: tuple[str, ...]
    columns: Doubles


@dataclass(frozen=True, eq=False)
class Baseline:
    """The outcome, and the columns that every fit of it holds."""

    outcome: Outcome
    blocks: tuple[Block, ...] = ()

    @property
    def design(self) -> Design:
        return self.outcome.design

    @cached_property
    def targets(self) -> Doubles:
        """Standardised columns: the outcome, the second of two classes, or each of more."""
        return standardised(self.outcome.targets[:, len(self.outcome.classes) == 2 :])

    @property
    def n_cases(self) -> int:
        """Independent pieces of information in the outcome."""
        n_rows, design = len(self.outcome), self.design
        by_contrast = {"between": design.n_units, "paired": n_rows - design.n_units}
        return n_rows if design.is_series else by_contrast.get(design.contrast, n_rows)

    @property
    def n_spline_columns(self) -> int:
        # The chance of a middle class rises and falls again, which takes twice the bends.
        n_columns = min(self.n_cases / _CASES_PER_COLUMN, self.n_cases**_SPLINE_GROWTH)
        return max(int(n_columns * min(self.targets.shape[1], 2)), 2)

    @cached_property
    def columns(self) -> Doubles:
        """A constant, the design's nuisance, and the blocks."""
        nuisance = [] if self.design.nuisance is None else [self.design.nuisance.toarray()]
        constant = np.ones((len(self.outcome), 1))
        return np.hstack([constant, *nuisance, *(block.columns for block in self.blocks)])

    @cached_property
    def basis(self) -> Doubles:
        """Orthonormal columns that span the whitened `columns`."""
        return orthonormal(self.design.whiten(self.columns))

    @cached_property
    def plain_basis(self) -> Doubles:
        """The same without whitening."""
        return self.basis if self.design.rows_are_units else orthonormal(self.columns)

    def plus(self, blocks: Iterable[Block]) -> Baseline:
        return replace(self, blocks=(*self.blocks, *blocks))

    def without(self, names: Collection[str]) -> Baseline:
        return replace(self, blocks=tuple(b for b in self.blocks if set(names).isdisjoint(b.names)))

    def with_scalars(self, scalars: pd.DataFrame) -> tuple[Baseline, list[str]]:
        """With numbers as splines and text as indicators, in at most half of the cases.

        Also returns those that do not fit in, which are the least related to the outcome.
        """
        room = self.n_cases // 2 - self.columns.shape[1]
        plain, left_out = {name: as_columns(scalars[name]) for name in sorted(scalars.columns)}, []
        for name in sorted(plain, key=lambda name: -self._relevance(plain[name])):
            if plain[name].shape[1] <= room:
                room -= plain[name].shape[1]
            else:
                left_out.append(name)
                del plain[name]
        n_numbers = sum(each.shape[1] == 1 for each in plain.values())
        n_bends = min(self.n_spline_columns, 1 + max(room, 0) // max(n_numbers, 1))
        blocks = (
            Block((name,), spline_columns(each[:, 0], n_bends) if each.shape[1] == 1 else each)
            for name, each in plain.items()
        )
        return self.plus(blocks), left_out

    def _relevance(self, columns: Doubles) -> float:
        """The outcome's explained sum of squares, per column."""
        return float(np.square(standardised(columns).T @ self.targets).sum() / columns.shape[1])
