"""The names of the types that the whole package shares."""

from os import PathLike
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
"""Numbers in single or double precision. NaN marks a missing one."""

Values = TypeVar("Values", bound=Floats)
"""Numbers that come back in the precision in which they were given."""

Doubles: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]

Codes: TypeAlias = NDArray[np.uint8]
"""Values as the forest sees them: a rank or a category in one byte."""

Rows: TypeAlias = NDArray[np.intp]
"""Positions of samples."""

Columns: TypeAlias = NDArray[np.intp]
"""Positions of columns."""

Arrays: TypeAlias = dict[str, NDArray[Any]]
"""What one task of a long analysis returns."""

TableLike: TypeAlias = pd.DataFrame | ArrayLike
MaxFeatures: TypeAlias = int | float | str | None
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
Folder: TypeAlias = str | PathLike[str]
