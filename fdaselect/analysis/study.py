"""Curves and an outcome, transformed and coded once for every step of an analysis."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import psutil
from numpy.typing import NDArray

from ..curves import Curves
from ..errors import InputError
from ..features import grouping
from ..features.projection import Projection
from ..features.transformers import CurveFeatures
from ..forest import Coded, Columns, rank_codes
from ..outcome import Outcome
from ..selection.elimination import usable_columns
from ..selection.learners import MAX_ROWS_PER_TREE
from ..selection.resampling import Split
from ..table import code_frame
from ..threads import count_threads, in_threads

N_FOLDS = 5
_BASE_BYTES = 500_000_000


@dataclass(frozen=True, eq=False)
class Study:
    """
    Attributes:
        curves: Usable and complete.
        columns: What each coded column is. Variables are in order of name, so that the order in
            which they were given changes nothing.
        kept: (1 + splits, columns): what passes the threshold on all rows, and in each split.
    """

    curves: Curves
    outcome: Outcome
    splits: Sequence[Split]
    coded: Coded
    columns: pd.DataFrame
    kept: NDArray[np.bool_]
    projections: dict[str, Projection]
    seed: int

    def thresholded(self, groups: dict[Any, Columns]) -> dict[Any, Columns]:
        """The groups with only the columns that are kept on all rows."""
        return {name: usable_columns(columns, self.kept[0]) for name, columns in groups.items()}

    def curves_of(self, names: Sequence[str]) -> list[str]:
        """The curves among these variables, scalars and bundles."""
        members = (each for name in names for each in self.curves.bundles.get(name, [name]))
        return [name for name in members if name in self.curves.variables]


def prepare(
    curves: Curves,
    outcome: Outcome,
    splits: Sequence[Split],
    features: CurveFeatures,
    seed: int,
    n_jobs: int | None,
) -> Study:
    """One variable at a time goes from samples to codes, so that few floats are ever held."""
    subsets = np.ones((1 + len(splits), len(curves)), bool)
    for subset, split in zip(subsets[1:], splits, strict=True):
        subset[:] = np.isin(np.arange(len(curves)), split.training)
    names, n_curves = sorted(curves.variables), len(curves) * len(curves.variables)
    made = in_threads(
        lambda name: features.projection(curves.variables[name], n_curves), names, n_jobs
    )
    projections = dict(zip(names, made, strict=True))
    widths = [len(projection.table) for projection in projections.values()]
    _check_memory(len(curves), widths, count_threads(n_jobs))

    def code(name: str) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        columns, kept = projections[name].learn(curves.variables[name].values, subsets)
        return rank_codes(columns[:, kept.any(axis=0)]), kept

    scalars = sorted(curves.scalars.columns)
    codes = np.empty((len(curves), sum(widths) + len(scalars)), np.uint8)
    tables: dict[str, pd.DataFrame] = {}
    masks, filled = [], 0
    for name, (block, kept) in zip(names, in_threads(code, names, n_jobs), strict=True):
        codes[:, filled : filled + block.shape[1]] = block
        filled += block.shape[1]
        used = np.flatnonzero(kept.any(axis=0))
        tables[name] = projections[name].table.iloc[used]
        masks.append(kept[:, used])
    categorical = np.zeros(filled + len(scalars), bool)
    if scalars:
        coded = code_frame(curves.scalars[scalars])
        codes[:, filled : len(categorical)], categorical[filled:] = coded.codes, coded.categorical
        tables |= dict.fromkeys(
            scalars, pd.DataFrame({"name": [""], "kind": "scalar", "level": ""})
        )
    return Study(
        curves,
        outcome,
        splits,
        Coded(np.ascontiguousarray(codes[:, : len(categorical)]), categorical),
        grouping.label_columns(tables, curves.bundles),
        np.hstack([*masks, np.ones((len(subsets), len(scalars)), bool)]),
        projections,
        seed,
    )


def _check_memory(n_rows: int, widths: Sequence[int], n_threads: int) -> None:
    codes = 2 * n_rows * sum(widths)
    one_variable = 20 * n_rows * max(widths, default=0)
    one_forest = 2 * min(n_rows, MAX_ROWS_PER_TREE) * sum(widths)
    needed = _BASE_BYTES + codes + n_threads * max(one_variable, one_forest)
    available = psutil.virtual_memory().available
    if needed > available:
        raise InputError(
            f"This analysis needs about {needed / 1e9:.1f} GB more memory, and "
            f"{available / 1e9:.1f} GB are free. Use fewer jobs, fewer variables or flights, or a "
            "shorter window."
        )
