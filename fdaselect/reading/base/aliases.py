"""Type aliases of the reader."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ...core.aliases import Floats, Mask

__all__ = ["Floats", "Indices", "Mask", "TimeKind"]

Indices = NDArray[np.integer[Any]]

TimeKind = Literal["number", "clock", "date"]
"""Numbers in the file's own unit, seconds since midnight, or seconds since 1970."""
