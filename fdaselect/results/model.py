"""What a result needs of the model that it keeps."""

from collections.abc import Hashable
from typing import Literal, Protocol, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..core.errors import unknown
from ..inputs.curves import CurvesLike

BASE = "(base)"
"""The column of an explanation that holds the prediction before any variable is known."""


By = Literal["variable", "time"]


def is_by_time(by: By) -> bool:
    if by not in get_args(By):
        raise unknown("way to explain", by, get_args(By))
    return by == "time"


class Model(Protocol):
    """See the methods of `Result`."""

    @property
    def variables(self) -> list[str]:
        """The curves and scalars that new samples must have."""

    def predict(self, curves: CurvesLike) -> NDArray[np.generic]: ...

    def predict_proba(self, curves: CurvesLike) -> pd.DataFrame: ...

    def predict_interval(self, curves: CurvesLike, level: float) -> pd.DataFrame: ...

    def predict_survival(self, curves: CurvesLike, times: ArrayLike) -> pd.DataFrame: ...

    def predict_table(
        self, curves: CurvesLike, level: float, n_jobs: int | None = -1
    ) -> pd.DataFrame:
        """By id: `predicted`, and then `lower` and `upper`, or `p_` and each class's label."""

    def explain(
        self, curves: CurvesLike, outcome_class: Hashable | None, n_jobs: int | None = -1
    ) -> pd.DataFrame: ...

    def explain_by_time(
        self,
        curves: CurvesLike,
        outcome_class: Hashable | None,
        only: str | None = None,
        n_jobs: int | None = -1,
    ) -> pd.DataFrame:
        """Each stretch's share of each prediction. With `only`, other curves are left whole."""

    def unfamiliar(self, curves: CurvesLike) -> pd.DataFrame: ...

    def beside_fleet(self, curves: CurvesLike) -> pd.DataFrame:
        """One sample's `value`, and the quantiles q05 to q95, by variable, group and time."""
