"""What turns one variable's curves into columns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from ..core.aliases import Columns, Doubles, Floats, Mask

_CHUNK_VALUES = 100_000  # 800 kB, the size of a core's own cache
_ROUND_OFF = 1e-11  # of a column's size: a smaller spread is the transform's own rounding


@dataclass(frozen=True, eq=False)
class Standardised:
    """The candidate columns at the positions `used`, less `centre` and over `scale`."""

    used: Columns
    centre: Doubles
    scale: Doubles
    values: Floats

    @classmethod
    def of(cls, columns: Doubles, kept: Mask) -> Standardised:
        used = np.flatnonzero(kept)
        own = columns[:, used]
        own -= (centre := own.mean(axis=0))
        scale = np.sqrt(np.einsum("rc,rc->c", own, own) / len(own))
        return cls(used, centre, scale, np.divide(own, scale, out=np.empty_like(own, np.float32)))

    def followed_by(self, other: Standardised, n_candidates: int) -> Standardised:
        """With the columns of `other`, whose candidates come after these `n_candidates`."""
        return Standardised(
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
        """From curves to (samples, columns)."""

    def widened(self, values: Floats, spare: int) -> Widened:
        """With up to `spare` further columns, which a model can use and a test cannot afford."""

    def learn(self, values: Floats, subsets: Mask) -> tuple[Doubles, Mask]:
        """The columns, and for each subset of the samples (a row of `subsets`) those it keeps."""


class Widened(NamedTuple):
    """A map that can be saved, the kind of each of its columns, and the further ones' values."""

    project: Callable[[Floats], Doubles]
    kinds: list[str]
    further: Doubles


def varying(columns: Doubles) -> Mask:
    low, high = columns.min(axis=0), columns.max(axis=0)
    return np.asarray(high - low > _ROUND_OFF * np.maximum(high, -low))


def row_chunks(values: Floats) -> Iterator[slice]:
    """Few enough rows at a time for a transform's temporaries to stay in the cache."""
    size = max(_CHUNK_VALUES // values.shape[1], 1)
    return (slice(first, first + size) for first in range(0, len(values), size))
