"""The interface of what turns one variable's curves into columns, and its helpers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from ..core.aliases import Codes, Columns, Doubles, Floats, Mask

_CHUNK_VALUES = 100_000  # 800 kB, the size of a core's own cache
ROUND_OFF = 1e-11
"""Of a curve's size: a smaller value or spread is the rounding of a transform, and counts as 0.

It is above what the Daubechies filters, whose taps are rounded, leave of a flat curve.
"""


@dataclass(frozen=True, eq=False)
class StandardisedColumns:
    """The `values` of the candidate columns at the positions `used`, with mean 0 and variance 1.

    `centre` and `scale` are the means and standard deviations that were taken out.
    """

    used: Columns
    centre: Doubles
    scale: Doubles
    values: Floats

    @classmethod
    def of(cls, columns: Doubles, kept: Mask) -> StandardisedColumns:
        """Standardise the `kept` columns, which must vary, and store them in single precision."""
        used = np.flatnonzero(kept)
        own = columns[:, used]
        own -= (centre := own.mean(axis=0))
        scale = np.sqrt(np.einsum("rc,rc->c", own, own) / len(own))
        return cls(used, centre, scale, np.divide(own, scale, out=np.empty_like(own, np.float32)))

    def followed_by(self, other: StandardisedColumns, n_candidates: int) -> StandardisedColumns:
        """Append the columns of `other`, whose candidates come after these `n_candidates`."""
        return StandardisedColumns(
            np.r_[self.used, other.used + n_candidates],
            np.r_[self.centre, other.centre],
            np.r_[self.scale, other.scale],
            np.vstack([self.values.T, other.values.T]).T,
        )


class Projection(Protocol):
    """One variable's candidate columns.

    Attributes
    ----------
    table : DataFrame
        By column: name, kind, level, period_min, period_max, start, end and centre.
    """

    table: pd.DataFrame

    @property
    def project(self) -> Callable[[Floats], Doubles]:
        """The map from complete curves (samples, times) to the columns (samples, columns)."""

    def extend(self, values: Floats, max_extra: int) -> ExtendedProjection:
        """Add up to `max_extra` columns for the model, which can afford more than a test."""

    def learn(self, values: Floats, subsets: Mask) -> tuple[Doubles, Mask]:
        """Compute the columns, and decide which to keep on each subset of the samples.

        `subsets` is a mask (subsets, samples). Returns the columns, and a mask (subsets, columns).
        """


class ExtendedProjection(NamedTuple):
    """A projection with the model's extra columns after its own.

    Attributes
    ----------
    project : callable
        From curves to all those columns, in a form that can be saved.
    kinds : list of str
        The kind of each.
    extra : array of shape (samples, extra columns)
        The values of the extra ones.
    """

    project: Callable[[Floats], Doubles]
    kinds: list[str]
    extra: Doubles


def varying_columns(columns: Doubles) -> Mask:
    """Mark the columns whose range is more than round-off."""
    low, high = columns.min(axis=0), columns.max(axis=0)
    return np.asarray(high - low > ROUND_OFF * np.maximum(high, -low))


def row_chunks(values: Floats | Codes) -> Iterator[slice]:
    """Yield slices of so few rows that a transform's temporary arrays stay in the cache."""
    size = max(_CHUNK_VALUES // values.shape[1], 1)
    return (slice(first, first + size) for first in range(0, len(values), size))
