"""All that a scan tests of one variable."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

import numpy as np
import pandas as pd

from ..core.aliases import Columns, Doubles, Floats
from ..core.linear import NEGLIGIBLE_VARIANCE, orthonormal, spline_columns
from ..design import Design
from ..design.sketch import intraclass_correlation
from ..inputs.curves import Curve
from ..inputs.scalars import as_columns
from ..stretches.cells import as_cells, cosines
from ..stretches.summaries import LEVEL, SLOPE, SUMMARIES
from .terms import Form
from .whitening import Whiten

_OTHER_PRIOR = 0.06  # for cosines, and again for the forest's columns
_N_COSINES = 12
CHUNK = 128  # candidates at a time, to stay in the cache
_N_FOLDED = 16  # as `Summary.n_finest`


@dataclass(frozen=True, eq=False)
class Batch:
    """Candidates of one kind: their `prior` weights, and their values (rows,) by position."""

    prior: Doubles
    value: Callable[[int], Doubles] | None
    form: Form | None = None
    starts: Columns | None = None
    stops: Columns | None = None


@dataclass(frozen=True, eq=False)
class Candidates:
    """Whitened `features` (rows, candidates) of norm 1, in batches. `pooled` ones count as one."""

    features: Floats
    batches: Sequence[Batch]
    pooled: bool = False

    @cached_property
    def squared_norms(self) -> Floats:
        """1, or 0 for a candidate that does not vary."""
        return np.asarray(self.features.any(axis=0), np.float32)

    @cached_property
    def edges(self) -> Columns:
        return np.cumsum([0, *(len(batch.prior) for batch in self.batches)])

    @cached_property
    def prior(self) -> Doubles:
        weights = np.concatenate([batch.prior for batch in self.batches])
        return np.asarray(weights / weights.sum())

    def by_batch(self, values: Doubles) -> list[tuple[Batch, Doubles]]:
        parts = (values[a:b] for a, b in pairwise(self.edges))
        return list(zip(self.batches, parts, strict=True))


def as_features(tables: Sequence[Floats], whiten: Whiten) -> Floats:
    """Tables (rows, columns) side by side, each column centred, whitened and of norm 1.

    A column that does not vary under the design is 0, and not its round-off.
    """
    features, first = np.empty((len(tables[0]), sum(t.shape[1] for t in tables)), np.float32), 0
    for columns in (t[:, j : j + CHUNK] for t in tables for j in range(0, t.shape[1], CHUNK)):
        centred = columns - columns.mean(axis=0, dtype=float).astype(columns.dtype)
        norms = np.sqrt(np.einsum("ij,ij->j", centred, centred))
        centred *= 1 / np.where(norms > 1e-10 * np.abs(columns[0]), norms, np.inf)
        single = centred.astype(np.float32, copy=False)
        if (whitened := whiten(single)) is not single:
            squares = np.einsum("ij,ij->j", whitened, whitened, dtype=float)
            whitened /= np.sqrt(np.where(squares > NEGLIGIBLE_VARIANCE, squares, np.inf))
        features[:, first : first + columns.shape[1]] = whitened
        first += columns.shape[1]
    return features


def of_curve(curve: Curve, further: Floats, design: Design, whiten: Whiten) -> Candidates:
    """Every summary on a grid of stretches, slow cosines, and some `further` columns."""
    cells, batches, features = as_cells(curve.values)[0], [], []
    # Where clusters differ much in level, a comparison within them sees more of a mark.
    has_offsets = design.contrast == "mixed" and intraclass_correlation(cells, design.units) > 0.5
    for summary in SUMMARIES.values():
        starts, stops = summary.grid(len(curve.times))
        values = summary.over(curve, starts, stops)
        folds = [False, True] if summary in (LEVEL, SLOPE) else [False]
        for form in (Form(summary, *each) for each in product(folds, sorted({False, has_offsets}))):
            used = stops - starts >= form.folded * (len(curve.times) // _N_FOLDED)
            _, width, n_alike = np.unique(
                (stops - starts)[used], return_inverse=True, return_counts=True
            )
            prior = form.prior / len(n_alike) / n_alike[width]
            features.append(form.of(values if used.all() else values[:, used], design))
            batches.append(Batch(prior, None, form, starts[used], stops[used]))
    for columns in (cells @ cosines(cells.shape[1], _N_COSINES)[:, 2:], further):
        if columns.shape[1]:
            features.append(columns)
            batches.append(_plain_batch(columns, _OTHER_PRIOR))
    return Candidates(as_features(features, whiten), batches)


def of_scalar(scalar: pd.Series, n_spline: int, whiten: Whiten) -> Candidates:
    """A number by its line and its bends, one at a time; a category as a whole."""
    columns = as_columns(scalar)
    if columns.shape[1] > 1:
        features = orthonormal(as_features([columns], whiten))
        features = np.c_[features, np.zeros((len(columns), int(not features.shape[1])))]
        batch = Batch(np.ones(features.shape[1]), lambda _: columns[:, 0])
        return Candidates(features.astype(np.float32), [batch], pooled=True)
    spline = spline_columns(columns[:, 0], max(n_spline, 2))
    bends = np.c_[np.abs(spline[:, 0]), orthonormal(spline[:, 1:], orthonormal(spline[:, :1]))]
    batches = [_plain_batch(spline[:, :1], 1), _plain_batch(bends, 2 * _OTHER_PRIOR)]
    return Candidates(as_features([spline[:, :1], bends], whiten), batches)


def _plain_batch(columns: Floats, share: float) -> Batch:
    prior = np.full(columns.shape[1], share / columns.shape[1])
    return Batch(prior, lambda at: columns[:, at].astype(float))
