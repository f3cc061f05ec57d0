"""From curves to columns, for the transformers and for an analysis alike."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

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
    standardised : StandardisedColumns or None
        The columns that the first subset keeps, if they were asked for and are few enough.
    """

    projection: Projection
    used: Columns
    kept: Mask
    standardised: StandardisedColumns | None = None

    @property
    def table(self) -> pd.DataFrame:
        """The projection's description of the used columns."""
        return self.projection.table.iloc[self.used]


def make_projections(
    curves: Curves, project: Callable[[Curve, int], Projection], n_jobs: int | None = None
) -> dict[str, Projection]:
    """By curve, its candidate columns, from the `projection` method of a transformer."""
    n_curves = len(curves) * len(curves.variables)
    made = in_threads(lambda curve: project(curve, n_curves), curves.variables.values(), n_jobs)
    return dict(zip(curves.variables, made, strict=True))


def learn_columns(
    curves: Curves,
    projections: Mapping[str, Projection],
    subsets: Mask | None = None,
    *,
    store: Callable[[str, Doubles], None] | None = None,
    standardise: bool = False,
    n_jobs: int | None = None,
) -> dict[str, VariableColumns]:
    """Compute and threshold each curve's columns, one variable at a time to bound the memory.

    Parameters
    ----------
    curves : Curves
        Usable and complete.
    projections : mapping
        From `make_projections`.
    subsets : ndarray of shape (subsets, samples), optional
        The samples on which the threshold is learnt; by default, once on all.
    store : callable, optional
        Gets each variable's name and used columns, which are not kept here.
    standardise : bool, default=False
        Whether to return the first subset's columns too, which saves the model computing them.
    n_jobs : int, optional
        Threads.
    """
    rows = np.ones((1, len(curves)), bool) if subsets is None else subsets
    n_cells = len(curves) * sum(len(projection.table) for projection in projections.values())
    standardise = standardise and n_cells <= _MAX_STANDARDISED_CELLS

    def learn(name: str) -> VariableColumns:
        columns, kept = projections[name].learn(curves.variables[name].values, rows)
        standardised = StandardisedColumns.of(columns, kept[0]) if standardise else None
        used = np.flatnonzero(kept.any(axis=0))
        if store:
            store(name, columns if len(used) == columns.shape[1] else columns[:, used])
        return VariableColumns(projections[name], used, kept[:, used], standardised)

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
