"""From curves to columns, for the transformers and for an analysis alike."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.aliases import Columns, Doubles, Mask
from ..execution.threads import in_threads
from ..inputs.curves import Curve, Curves
from .projection import Projection, StandardisedColumns

_MAX_STANDARDISED_CELLS = 40_000_000  # 160 MB; beyond that, the model computes its own columns
_TABLE_COLUMNS = "variable group name kind level period_min period_max start end centre"


@dataclass(frozen=True, eq=False)
class VariableColumns:
    """The columns of one variable that pass the threshold in some subset of the samples.

    Attributes
    ----------
    projection : Projection
        Gives all its candidate columns.
    used : ndarray of shape (columns,)
        The positions of its columns among the candidates.
    kept : ndarray of shape (subsets, columns)
        Which of them each subset keeps.
    values : ndarray of shape (samples, columns), or None
        What `convert` made of them.
    standardised : StandardisedColumns or None
        The columns that the first subset keeps, if they were asked for and are few enough.
    """

    projection: Projection
    used: Columns
    kept: Mask
    values: NDArray[Any] | None
    standardised: StandardisedColumns | None = None

    @property
    def table(self) -> pd.DataFrame:
        """The projection's description of the used columns."""
        return self.projection.table.iloc[self.used]


def learn_columns(
    curves: Curves,
    project: Callable[[Curve, int], Projection],
    subsets: Mask | None = None,
    *,
    convert: Callable[[Doubles], NDArray[Any]] | None = None,
    check_widths: Callable[[Sequence[int]], None] | None = None,
    standardise: bool = False,
    n_jobs: int | None = None,
) -> dict[str, VariableColumns]:
    """Compute and threshold each curve's columns, one variable at a time to bound the memory.

    Parameters
    ----------
    curves : Curves
        Usable and complete.
    project : callable
        The `projection` method of a transformer.
    subsets : ndarray of shape (subsets, samples), optional
        The samples on which the threshold is learnt; by default, once on all.
    convert : callable, optional
        Turns a variable's columns into what is kept of them, such as codes.
    check_widths : callable, optional
        Gets each variable's number of candidate columns before any is computed.
    standardise : bool, default=False
        Whether to return the first subset's columns too, which saves the model computing them.
    n_jobs : int, optional
        Threads.
    """
    rows = np.ones((1, len(curves)), bool) if subsets is None else subsets
    n_curves = len(curves) * len(curves.variables)
    made = in_threads(lambda curve: project(curve, n_curves), curves.variables.values(), n_jobs)
    projections = dict(zip(curves.variables, made, strict=True))
    widths = [len(projection.table) for projection in projections.values()]
    if check_widths:
        check_widths(widths)

    def learn(name: str) -> VariableColumns:
        columns, kept = projections[name].learn(curves.variables[name].values, rows)
        fits = len(curves) * sum(widths) <= _MAX_STANDARDISED_CELLS
        standardised = StandardisedColumns.of(columns, kept[0]) if standardise and fits else None
        used = np.flatnonzero(kept.any(axis=0))
        values = convert(columns[:, used]) if convert else None
        return VariableColumns(projections[name], used, kept[:, used], values, standardised)

    return dict(zip(projections, in_threads(learn, projections, n_jobs), strict=True))


def describe_columns(
    curves: Curves, learned: dict[str, VariableColumns], scalars: dict[str, list[str]]
) -> pd.DataFrame:
    """The table with a row for each column, from which every grouping is derived.

    The curves' columns come first, and then those of the `scalars`, which maps each scalar to the
    names of its columns.
    """
    tables = {name: each.table for name, each in learned.items()}
    for name, labels in scalars.items():
        tables[name] = pd.DataFrame({"name": labels, "kind": "scalar", "level": ""})
    parts = [
        each.assign(variable=name, group=curves.group_of(name)) for name, each in tables.items()
    ]
    return pd.concat(parts, ignore_index=True).reindex(columns=_TABLE_COLUMNS.split())
