"""The training samples as the model sees them. Nothing here looks at the outcome."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.linalg import eigh

from ..core.aliases import Columns, Floats
from ..execution.threads import in_threads
from ..features.columns import VariableColumns
from ..features.projection import Standardised, varying
from ..features.transformers import CurveFeatures
from ..inputs.curves import Curves
from ..inputs.scalars import ScalarEncoding
from ..screening.profiles import quantile_bands
from .sources import MAX_DEPARTURE, CurveSource, Input, ScalarSource

_FAMILIES = {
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
"""Kinds of columns that share a penalty. All others describe the curve's course, and are 0."""

_MAX_TREND = 8
_MAX_BAND_ROWS = 1000  # give a quantile to the width of a plotted line
_KNOT_SHARES = (0.15, 0.5, 0.85)  # a bend in the middle and one in each tail
_NEGLIGIBLE = 1e-6  # of a family's variance: single precision leaves that much behind


@dataclass(frozen=True, eq=False)
class Family:
    """Some columns of one input, and their principal components, whose variances add up to 1."""

    columns: slice
    loadings: Floats
    scores: Floats
    variances: Floats


@dataclass(frozen=True, eq=False)
class Part:
    """One input's standardised columns (rows, columns), in families.

    Attributes
    ----------
    trend : array
        The few columns that sum it up: a curve's mean and slope, or else the first ones.
    curve : array of shape (rows, times) or None
        Its values, for the members that read those. None if they were adjusted, or if the user
        chose other features than the default.
    """

    input: Input
    values: Floats
    families: tuple[Family, ...]
    trend: Columns
    curve: Floats | None

    def changed(self, change: Callable[[Floats], Floats]) -> Part:
        """After a linear map of the rows."""
        families = tuple(replace(each, scores=change(each.scores)) for each in self.families)
        return replace(self, values=change(self.values), families=families, curve=None)

    @property
    def is_scalar(self) -> bool:
        return isinstance(self.input.source, ScalarSource)


def tabulate(
    curves: Curves,
    features: CurveFeatures,
    max_components: int,
    adjust: Callable[[Floats], Floats] | None = None,
    n_jobs: int | None = None,
    learned: Mapping[str, VariableColumns] | None = None,
) -> list[Part]:
    """A part for each variable of usable, complete curves, in order of name.

    Where `learned` has the standardised columns of these same rows, they are not computed again.
    """

    def make(name: str) -> Part:
        source, columns, kinds = _source(curves, name, features, (learned or {}).get(name))
        families = np.array([_FAMILIES.get(kinds[k], 0) for k in columns.used.tolist()], int)
        order = np.argsort(families, kind="stable")
        reading = columns.used[order], columns.centre[order], columns.scale[order]
        made = Input(name, curves.group_of(name), source, *reading)
        values = columns.values[:, order]
        np.clip(values, -MAX_DEPARTURE, MAX_DEPARTURE, out=values)
        values = adjust(values) if adjust and len(order) else values
        edges = np.flatnonzero(np.diff(families[order], prepend=-1, append=-1)).tolist()
        found = (_family(values, slice(a, b), max_components) for a, b in pairwise(edges))
        trend = np.flatnonzero(families[order] == _FAMILIES["trend"])
        curve = curves.values_of(name) if len(trend) and not adjust else None
        if not len(trend):
            trend = np.arange(min([*edges[1:2], len(order), _MAX_TREND]))
        return Part(made, values, tuple(found), trend, curve)

    return [part for part in in_threads(make, sorted(curves.names), n_jobs) if part.families]


def _source(
    curves: Curves, name: str, features: CurveFeatures, learned: VariableColumns | None
) -> tuple[CurveSource | ScalarSource, Standardised, list[str]]:
    """With its columns that are of use, and the kind of each candidate."""
    if name not in curves.variables:
        return _scalar_source(curves, name)
    curve, n_curves = curves.variables[name], len(curves) * len(curves.variables)
    if learned and learned.standardised and len(learned.standardised.values) == len(curves):
        projection, standardised = learned.projection, learned.standardised
    else:
        projection = features.projection(curve, n_curves)
        columns, kept = projection.learn(curve.values, np.ones((1, len(curves)), bool))
        standardised = Standardised.of(columns, kept[0])
    project, kinds, further = projection.widened(curve.values, features.count_spare(n_curves))
    more = Standardised.of(further, varying(further))
    bands = quantile_bands(curve.values[:: 1 + len(curves) // _MAX_BAND_ROWS])
    branch = curves.branches.get(name)
    source = CurveSource(curve.times, curve.unit, branch, bands, project)
    return source, standardised.followed_by(more, len(projection.table)), kinds


def _scalar_source(curves: Curves, name: str) -> tuple[ScalarSource, Standardised, list[str]]:
    """The bends are a family of their own, so that a straight line does not pay for them."""
    encoding = ScalarEncoding.learn(curves.scalars[name])
    own = encoding.encode(curves.scalars[name])
    knots = np.unique(np.quantile(own[:, 0], _KNOT_SHARES, method="nearest"))
    scalar = ScalarSource(encoding, knots[(knots > own[:, 0].min()) & (knots < own[:, 0].max())])
    columns = scalar.columns(curves, name)
    kinds = ["scalar"] * own.shape[1] + ["bend"] * len(scalar.knots)
    return scalar, Standardised.of(columns, np.ptp(columns, axis=0) > 0), kinds


def _family(values: Floats, columns: slice, max_components: int) -> Family:
    block = values[:, columns]
    n_rows, width = block.shape
    sizes, vectors = eigh(block.T @ block if width <= n_rows else block @ block.T, driver="evd")
    kept = np.flatnonzero(sizes > _NEGLIGIBLE * n_rows * width)[::-1][:max_components]
    sizes, vectors = sizes[kept], vectors[:, kept]
    loadings = (vectors if width <= n_rows else block.T @ vectors / np.sqrt(sizes)) / width**0.5
    return Family(columns, loadings, block @ loadings, sizes / (n_rows * width))
