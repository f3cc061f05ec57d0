"""What a result needs of the model that it keeps."""

from collections.abc import Hashable
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..inputs.curves import CurvesLike

BASE = "(base)"
"""The column of an explanation that holds the prediction before any variable is known."""


class Model(Protocol):
    """See the methods of `Result`."""

    @property
    def variables(self) -> list[str]:
        """The curves and scalars that new samples must have."""

    def predict(self, curves: CurvesLike) -> NDArray[np.generic]: ...

    def predict_proba(self, curves: CurvesLike) -> pd.DataFrame: ...

    def predict_interval(self, curves: CurvesLike, level: float) -> pd.DataFrame: ...

    def predict_survival(self, curves: CurvesLike, times: ArrayLike) -> pd.DataFrame: ...

    def predict_table(self, curves: CurvesLike, level: float) -> pd.DataFrame:
        """By id: `predicted`, and then `lower` and `upper`, or `p_` and each class's label."""

    def explain(self, curves: CurvesLike, outcome_class: Hashable | None) -> pd.DataFrame: ...

    def unfamiliar(self, curves: CurvesLike) -> pd.DataFrame: ...

    def beside_fleet(self, curves: CurvesLike) -> pd.DataFrame:
        """One sample's `value`, and the quantiles q05 to q95, by variable, group and time."""
