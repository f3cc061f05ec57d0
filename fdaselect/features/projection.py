"""What turns one variable's curves into columns."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Mask = NDArray[np.bool_]

_CHUNK_VALUES = 100_000


class Projection(Protocol):
    """One variable's candidate columns.

    Attributes:
        table: By column: name, kind, level, period_min, period_max, start, end and centre.
    """

    table: pd.DataFrame

    def project(self, values: Any) -> NDArray[np.float64]:
        """(samples, columns)."""

    def learn(self, values: Any, subsets: Mask) -> tuple[NDArray[np.float64], Mask]:
        """The columns, and for each subset of the samples (a row of `subsets`) those it keeps."""


def row_chunks(values: Any) -> Iterator[slice]:
    """Few enough rows at a time for a transform's temporaries to stay in the cache."""
    size = max(_CHUNK_VALUES // values.shape[1], 1)
    return (slice(first, first + size) for first in range(0, len(values), size))
