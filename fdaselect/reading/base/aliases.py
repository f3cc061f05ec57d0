"""Type aliases of the reader."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

TimeKind = Literal["number", "clock", "date"]
"""Numbers in the file's own unit, seconds since midnight, or seconds since 1970."""
