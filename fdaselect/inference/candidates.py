"""The candidates of a variable: all the columns that a scan tests for it, with prior weights."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

import numpy as np
import pandas as pd

from ..core.aliases import Columns, Doubles, Floats
from ..core.linear import NEGLIGIBLE_VARIANCE, cosine_basis, orthonormal, spline_columns
from ..design import Design
from ..design.dependence import intraclass_correlation
from ..inputs.curves import Curve
from ..inputs.scalars import as_columns
from ..stretches.bins import bin_means
from ..stretches.summaries import LEVEL, SLOPE, SUMMARIES, Summary
from .terms import SummaryForm
from .whitening import Whiten

_OTHER_PRIOR = 0.06  # the weight of the cosines, and of the forest's columns; see `Summary.prior`
_N_COSINES = 12  # up to six cycles along the curve; the first two repeat the level and the slope
CHUNK = 128  # candidates that are worked on at a time, so as to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class CandidateBatch:
    """Candidates of one kind, with a `prior` weight for each.

    Either they are one `form` of summary on the stretches from `starts` to `stops`, or `value`
    gives the column (rows,) of the candidate at a position.
    """

    prior: Doubles
    value: Callable[[int], Doubles] | None
    form: SummaryForm | None = None
    starts: Columns | None = None
    stops: Columns | None = None


@dataclass(frozen=True, eq=False)
class Candidates:
    """All the candidates of one variable.

    Attributes
    ----------
    features : array of shape (rows, candidates)
        Centred, whitened and of norm 1.
    batches : sequence of CandidateBatch
        What the features are, in their order.
    pooled : bool
        Whether they are tested jointly, as a category's indicators are, and not one by one.
    """

    features: Floats
    batches: Sequence[CandidateBatch]
    pooled: bool = False

    @cached_property
    def squared_norms(self) -> Floats:
        """1, or 0 for a candidate that does not vary."""
        return np.asarray(self.features.any(axis=0), np.float32)

    @cached_property
    def edges(self) -> Columns:
        """The position of each batch's first candidate, and then the number of candidates."""
        return np.cumsum([0, *(len(batch.prior) for batch in self.batches)])

    @cached_property
    def prior(self) -> Doubles:
        """Each candidate's prior weight. They sum to 1."""
        weights = np.concatenate([batch.prior for batch in self.batches])
        return np.asarray(weights / weights.sum())

    @property
    def slices(self) -> list[slice]:
        """The positions of each batch's candidates."""
        return [slice(first, last) for first, last in pairwise(self.edges)]


def unit_columns(tables: Sequence[Floats], whiten: Whiten) -> Floats:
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


def curve_candidates(curve: Curve, further: Floats, design: Design, whiten: Whiten) -> Candidates:
    """A curve's candidates: each summary on its grid, slow cosines, and `further` columns."""
    bins, batches, features = bin_means(curve.values)[0], [], list[Floats]()
    # Where clusters differ much in level, a comparison within them sees more of a pulse.
    has_offsets = design.contrast == "mixed" and intraclass_correlation(bins, design.units) > 0.5
    for summary in SUMMARIES.values():
        starts, stops = summary.grid(len(curve.times))
        values = summary.over(curve, starts, stops)
        folds = [False, True] if summary in (LEVEL, SLOPE) else [False]
        for folded, within in product(folds, [False, True] if has_offsets else [False]):
            form = SummaryForm(summary, folded, within)
            used = stops - starts >= (len(curve.times) // Summary.n_finest if form.folded else 0)
            # Each width gets an equal part of the form's prior, however many its stretches.
            _, width, n_alike = np.unique(
                (stops - starts)[used], return_inverse=True, return_counts=True
            )
            prior = form.prior / len(n_alike) / n_alike[width]
            features.append(form.transform(values if used.all() else values[:, used], design))
            batches.append(CandidateBatch(prior, None, form, starts[used], stops[used]))
    for columns in (bins @ cosine_basis(bins.shape[1], _N_COSINES)[:, 2:], further):
        if columns.shape[1]:
            features.append(columns)
            batches.append(_column_batch(columns, _OTHER_PRIOR))
    return Candidates(unit_columns(features, whiten), batches)


def scalar_candidates(scalar: pd.Series, n_spline: int, whiten: Whiten) -> Candidates:
    """A scalar's candidates: a number's line and spline terms, or a category's indicators."""
    columns = as_columns(scalar)
    if columns.shape[1] > 1:
        features = orthonormal(unit_columns([columns], whiten))
        features = np.c_[features, np.zeros((len(columns), int(not features.shape[1])))]
        batch = CandidateBatch(np.ones(features.shape[1]), lambda _: columns[:, 0])
        return Candidates(features.astype(np.float32), [batch], pooled=True)
    spline = spline_columns(columns[:, 0], max(n_spline, 2))
    bends = np.c_[np.abs(spline[:, 0]), orthonormal(spline[:, 1:], orthonormal(spline[:, :1]))]
    batches = [_column_batch(spline[:, :1], 1), _column_batch(bends, 2 * _OTHER_PRIOR)]
    return Candidates(unit_columns([spline[:, :1], bends], whiten), batches)


def _column_batch(columns: Floats, share: float) -> CandidateBatch:
    """A batch of plain columns, which divide the prior weight `share` equally."""
    prior = np.full(columns.shape[1], share / columns.shape[1])
    return CandidateBatch(prior, lambda at: columns[:, at].astype(float))
