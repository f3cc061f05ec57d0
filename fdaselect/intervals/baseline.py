"""What is known before any curve is looked at: the design's trends and the scalars."""

from functools import cached_property

import numpy as np
import pandas as pd

from ..core.aliases import Doubles
from ..core.linear import orthonormal, spline_columns, standardised
from ..design.outcome import Outcome
from ..inputs.scalars import as_columns

_CASES_PER_COLUMN = 25  # of a spline: its fit then costs a twenty-fifth of the information
_SPLINE_RANGE = (2, 5)  # from one bend, to enough for an exponential or a step


class Baseline:
    """The outcome, and the columns that every fit of it holds.

    Attributes
    ----------
    targets : array of shape (rows, outputs)
        Standardised: the outcome, the second of two classes, or each of more.
    n_cases : int
        Independent pieces of information in them.
    columns : array of shape (rows, columns)
        A constant, the design's nuisance, and the scalars: numbers as splines, text as indicators.
    left_out : list of str
        Scalars that would take the columns past half of the cases, the least related first to go.
    """

    def __init__(self, outcome: Outcome, scalars: pd.DataFrame) -> None:
        self.design = design = outcome.design
        self.targets: Doubles = standardised(outcome.targets[:, len(outcome.classes) == 2 :])
        n_rows = len(outcome)
        by_contrast = {"between": design.n_units, "paired": n_rows - design.n_units}
        self.n_cases = n_rows if design.is_series else by_contrast.get(design.contrast, n_rows)
        self.n_spline_columns = int(np.clip(self.n_cases // _CASES_PER_COLUMN, *_SPLINE_RANGE))
        known = [np.ones((n_rows, 1))]
        known += [] if design.nuisance is None else [design.nuisance.toarray()]
        room = self.n_cases // 2 - sum(each.shape[1] for each in known)
        plain = {name: as_columns(scalars[name]) for name in sorted(scalars.columns)}
        self.left_out: list[str] = []
        for name in sorted(plain, key=lambda name: -self._relevance(plain[name])):
            if plain[name].shape[1] <= room:
                room -= plain[name].shape[1]
            else:
                self.left_out.append(name)
                del plain[name]
        n_numbers = sum(each.shape[1] == 1 for each in plain.values())
        n_bends = min(self.n_spline_columns, 1 + max(room, 0) // max(n_numbers, 1))
        for each in plain.values():
            known.append(spline_columns(each[:, 0], n_bends) if each.shape[1] == 1 else each)
        self.columns = np.hstack(known)

    def _relevance(self, columns: Doubles) -> float:
        """The outcome's explained sum of squares, per column."""
        return float(np.square(standardised(columns).T @ self.targets).sum() / columns.shape[1])

    @cached_property
    def basis(self) -> Doubles:
        """Orthonormal columns that span the whitened `columns`."""
        return orthonormal(self.design.whiten(self.columns))

    @cached_property
    def plain_basis(self) -> Doubles:
        """The same without whitening."""
        return orthonormal(self.columns)
