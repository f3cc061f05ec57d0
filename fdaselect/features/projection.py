"""What turns one variable's curves into columns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Protocol

import pandas as pd

from ..core.aliases import Doubles, Floats, Mask

if TYPE_CHECKING:
    from .bases import LinearMap
    from .thresholding import WaveletMap

_CHUNK_VALUES = 100_000  # 800 kB, the size of a core's own cache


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

    def as_map(self) -> WaveletMap | LinearMap:
        """`project` as a value that can be saved."""

    def learn(self, values: Floats, subsets: Mask) -> tuple[Doubles, Mask]:
        """The columns, and for each subset of the samples (a row of `subsets`) those it keeps."""


def row_chunks(values: Floats) -> Iterator[slice]:
    """Few enough rows at a time for a transform's temporaries to stay in the cache."""
    size = max(_CHUNK_VALUES // values.shape[1], 1)
    return (slice(first, first + size) for first in range(0, len(values), size))
