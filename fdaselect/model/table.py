"""The training samples as the model sees them. Nothing here looks at the outcome."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from ..core.aliases import Doubles, Floats
from ..execution.threads import in_threads
from ..features.transformers import CurveFeatures
from ..inputs.curves import Curves
from ..inputs.scalars import ScalarEncoding
from .sources import BAND_SHARES, CurveSource, Input, ScalarSource

_FAMILIES = {
    "detail": 1,
    "energy": 2,
    "packet": 2,
    "peak": 3,
    "trough": 3,
    "range": 3,
    "time above": 4,
    "shape": 5,
}
"""Kinds of columns that share a penalty. All others describe the curve's course, and are 0."""

_MAX_BAND_ROWS = 1000  # give a quantile to the width of a plotted line
_USUAL_SHARES = (0.005, 0.995)
_USUAL_MARGIN = 0.25  # of that range on either side: four standard deviations of a normal trait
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
    """One input's standardised columns (rows, columns), in families."""

    input: Input
    values: Floats
    families: tuple[Family, ...]

    @property
    def is_scalar(self) -> bool:
        return isinstance(self.input.source, ScalarSource)


def tabulate(
    curves: Curves,
    features: CurveFeatures,
    max_components: int,
    adjust: Callable[[Floats], Floats] | None = None,
    n_jobs: int | None = None,
) -> list[Part]:
    """A part for each variable of usable, complete curves, in order of name."""

    def make(name: str) -> Part:
        source, columns, families = _source(curves, name, features)
        used = np.flatnonzero(families >= 0)
        used = used[np.argsort(families[used], kind="stable")]
        columns, traits = columns[:, used], source.traits(curves, name)
        traits = traits[np.isfinite(traits).all(axis=1)]
        low, high = np.quantile(traits, _USUAL_SHARES, axis=0)
        usual = np.array([low, high]) + np.outer([-1, 1], _USUAL_MARGIN * (high - low))
        moments = columns.mean(axis=0), columns.std(axis=0)
        made = Input(name, curves.group_of(name), source, used, *moments, usual)
        values = made.standardised(columns)
        values = adjust(values) if adjust and len(used) else values
        edges = np.flatnonzero(np.diff(families[used], prepend=-1, append=-1)).tolist()
        found = (_family(values, slice(a, b), max_components) for a, b in pairwise(edges))
        return Part(made, values, tuple(found))

    return [part for part in in_threads(make, sorted(curves.names), n_jobs) if part.families]


def _source(
    curves: Curves, name: str, features: CurveFeatures
) -> tuple[CurveSource | ScalarSource, Doubles, NDArray[np.int_]]:
    """With the candidate columns, and the family of each; -1 for one that is of no use."""
    if name not in curves.variables:
        scalar = ScalarSource(ScalarEncoding.learn(curves.scalars[name]))
        columns = scalar.columns(curves, name)
        return scalar, columns, np.where(np.ptp(columns, axis=0) > 0, 0, -1)
    curve = curves.variables[name]
    projection = features.wide_projection(curve, len(curves) * len(curves.variables))
    columns, kept = projection.learn(curve.values, np.ones((1, len(curves)), bool))
    ordered = np.sort(curve.values[:: 1 + len(curves) // _MAX_BAND_ROWS], axis=0)
    places = np.array(BAND_SHARES) * (len(ordered) - 1)
    bands = (ordered[np.floor(places).astype(int)] + ordered[np.ceil(places).astype(int)]) / 2
    branch = curves.branches.get(name)
    source = CurveSource(curve.times, curve.unit, branch, bands.astype(float), projection.as_map())
    families = np.array([_FAMILIES.get(kind, 0) for kind in projection.table["kind"].tolist()])
    return source, columns, np.where(kept[0], families, -1)


def _family(values: Floats, columns: slice, max_components: int) -> Family:
    block = values[:, columns]
    n_rows, width = block.shape
    sizes, vectors = eigh(block.T @ block if width <= n_rows else block @ block.T, driver="evd")
    kept = np.flatnonzero(sizes > _NEGLIGIBLE * n_rows * width)[::-1][:max_components]
    sizes, vectors = sizes[kept], vectors[:, kept]
    loadings = (vectors if width <= n_rows else block.T @ vectors / np.sqrt(sizes)) / width**0.5
    return Family(columns, loadings, block @ loadings, sizes / (n_rows * width))
