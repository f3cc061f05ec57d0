"""The training samples as the model's standardised columns. Nothing here reads the outcome."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.linalg import eigh

from ..core.aliases import Columns, Floats
from ..execution.threads import in_threads
from ..features.columns import VariableColumns
from ..features.projection import StandardisedColumns, varying_columns
from ..features.transformers import CurveFeatures
from ..inputs.curves import Curves
from ..inputs.scalars import ScalarEncoding
from ..screening.profiles import quantile_bands
from .sources import MAX_DEPARTURE, CurveSource, ModelInput, ScalarSource

_BLOCK_OF_KIND = {
    "detail": 1,
    "bend": 1,
    "energy": 2,
    "packet": 2,
    "peak": 3,
    "trough": 3,
    "range": 3,
    "time above": 4,
    "shape": 5,
    "trend": 6,
}
"""The block of each kind of column. Block 0 has the rest: a curve's smooth course, or a scalar."""

_MAX_TREND = 8  # columns that stand in for a mean and slope, so that no input crowds out the rest
_MAX_BAND_ROWS = 1000  # give a normal median to 0.04 standard deviations
_KNOT_SHARES = (0.15, 0.5, 0.85)  # quantiles of a scalar: a bend in the middle and in each tail
_NEGLIGIBLE = 1e-6  # of a block's variance: about ten times the precision of single floats


@dataclass(frozen=True, eq=False)
class ColumnBlock:
    """Adjacent columns of one input that share a ridge penalty, and their principal components.

    Attributes
    ----------
    columns : slice
        Of the input's table.
    loadings : array of shape (columns, components)
    scores : array of shape (rows, components)
    variances : array of shape (components,)
        The largest first, as shares of the block's variance.
    """

    columns: slice
    loadings: Floats
    scores: Floats
    variances: Floats


@dataclass(frozen=True, eq=False)
class InputTable:
    """The training samples' columns for one input of the model: a curve or a scalar.

    Attributes
    ----------
    input : ModelInput
        Computes the same columns for new samples.
    values : array of shape (rows, columns)
        Standardised, and ordered by block.
    blocks : tuple of ColumnBlock
    trend : array
        The positions of a few columns that sum it up: a curve's mean and slope, or else the first.
    curve : array of shape (rows, times) or None
        The curve itself, for the members that read it. None if the rows were adjusted, or if the
        user chose other features than the default.
    """

    input: ModelInput
    values: Floats
    blocks: tuple[ColumnBlock, ...]
    trend: Columns
    curve: Floats | None

    def with_rows_mapped(self, change: Callable[[Floats], Floats]) -> InputTable:
        """The table after a linear map of its rows, such as centring within clusters."""
        blocks = tuple(replace(each, scores=change(each.scores)) for each in self.blocks)
        return replace(self, values=change(self.values), blocks=blocks, curve=None)

    @property
    def is_scalar(self) -> bool:
        return isinstance(self.input.source, ScalarSource)


def column_starts(tables: Sequence[InputTable]) -> Columns:
    """Where each table's columns begin when all stand side by side, and where the last ends."""
    return np.cumsum([0, *(table.values.shape[1] for table in tables)])


def tabulate_inputs(
    curves: Curves,
    features: CurveFeatures,
    max_components: int,
    adjust: Callable[[Floats], Floats] | None = None,
    n_jobs: int | None = None,
    learned: Mapping[str, VariableColumns] | None = None,
) -> list[InputTable]:
    """Make a table for each variable that has a column that varies, in order of name.

    Parameters
    ----------
    curves : Curves
        Usable and complete.
    features : CurveFeatures
    max_components : int
        The principal components to keep of each block.
    adjust : callable, optional
        Regresses a nuisance out of the standardised columns.
    n_jobs : int, optional
    learned : mapping, optional
        Where this has the standardised columns of these same rows, they are not computed again.
    """

    def make(name: str) -> InputTable:
        source, columns, kinds = _source_and_columns(
            curves, name, features, (learned or {}).get(name)
        )
        block_of = np.array([_BLOCK_OF_KIND.get(kinds[k], 0) for k in columns.used.tolist()], int)
        order = np.argsort(block_of, kind="stable")
        standardisation = columns.used[order], columns.centre[order], columns.scale[order]
        model_input = ModelInput(name, curves.group_of(name), source, *standardisation)
        values = columns.values[:, order]
        np.clip(values, -MAX_DEPARTURE, MAX_DEPARTURE, out=values)
        values = adjust(values) if adjust and len(order) else values
        edges = np.flatnonzero(np.diff(block_of[order], prepend=-1, append=-1)).tolist()
        blocks = (_column_block(values, slice(a, b), max_components) for a, b in pairwise(edges))
        trend = np.flatnonzero(block_of[order] == _BLOCK_OF_KIND["trend"])
        curve = curves.values_of(name) if len(trend) and not adjust else None
        if not len(trend):
            trend = np.arange(min([*edges[1:2], len(order), _MAX_TREND]))
        return InputTable(model_input, values, tuple(blocks), trend, curve)

    return [table for table in in_threads(make, sorted(curves.names), n_jobs) if table.blocks]


def _source_and_columns(
    curves: Curves, name: str, features: CurveFeatures, learned: VariableColumns | None
) -> tuple[CurveSource | ScalarSource, StandardisedColumns, list[str]]:
    """Learn a variable's source. Also returns its useful columns, and each candidate's kind."""
    if name not in curves.variables:
        return _scalar_source_and_columns(curves, name)
    curve, n_curves = curves.variables[name], len(curves) * len(curves.variables)
    if learned and learned.standardised and len(learned.standardised.values) == len(curves):
        projection, standardised = learned.projection, learned.standardised
    else:
        projection = features.projection(curve, n_curves)
        columns, kept = projection.learn(curve.values, np.ones((1, len(curves)), bool))
        standardised = StandardisedColumns.of(columns, kept[0])
    project, kinds, extra = projection.extend(curve.values, features.max_extra_columns(n_curves))
    more = StandardisedColumns.of(extra, varying_columns(extra))
    bands = quantile_bands(curve.values[:: 1 + len(curves) // _MAX_BAND_ROWS])
    branch = curves.branches.get(name)
    source = CurveSource(curve.times, curve.unit, branch, bands, project)
    return source, standardised.followed_by(more, len(projection.table)), kinds


def _scalar_source_and_columns(
    curves: Curves, name: str
) -> tuple[ScalarSource, StandardisedColumns, list[str]]:
    """Learn a scalar's source. Also returns its useful columns, and each candidate's kind.

    The spline's bends are a block of their own, so that a straight line does not share their
    penalty.
    """
    encoding = ScalarEncoding.learn(curves.scalars[name])
    own = encoding.encode(curves.scalars[name])
    knots = np.unique(np.quantile(own[:, 0], _KNOT_SHARES, method="nearest"))
    scalar = ScalarSource(encoding, knots[(knots > own[:, 0].min()) & (knots < own[:, 0].max())])
    columns = scalar.columns(curves, name)
    kinds = ["scalar"] * own.shape[1] + ["bend"] * len(scalar.knots)
    return scalar, StandardisedColumns.of(columns, np.ptp(columns, axis=0) > 0), kinds


def _column_block(values: Floats, columns: slice, max_components: int) -> ColumnBlock:
    """The principal components of these `columns` of `values`, from the smaller Gram matrix."""
    block = values[:, columns]
    n_rows, width = block.shape
    eigenvalues, vectors = eigh(
        block.T @ block if width <= n_rows else block @ block.T, driver="evd"
    )
    kept = np.flatnonzero(eigenvalues > _NEGLIGIBLE * n_rows * width)[::-1][:max_components]
    eigenvalues, vectors = eigenvalues[kept], vectors[:, kept]
    directions = vectors if width <= n_rows else block.T @ vectors / np.sqrt(eigenvalues)
    loadings = directions / width**0.5
    return ColumnBlock(columns, loadings, block @ loadings, eigenvalues / (n_rows * width))
