"""`Link`: from a fitted model's linear predictor to predictions in the user's terms."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core.aliases import Doubles, Rows
from ...core.errors import InputError

if TYPE_CHECKING:
    from ..family import Family


class HeldOut(NamedTuple):
    """`predicted` (rows, outputs) for a family's `rows`, by models that saw none of their unit."""

    rows: Rows
    predicted: Doubles
    units: Rows


class Link(ABC):
    """An inverse link, calibrated on held-out predictions.

    Its methods take the linear predictor (samples, outputs), and return what the like methods of
    `Result` do.
    """

    outcome: ClassVar[str]
    methods: ClassVar[str]

    @classmethod
    @abstractmethod
    def calibrate(cls, family: Family, usual: HeldOut, harder: Iterable[HeldOut] = ()) -> Self:
        """Fit the link to held-out predictions.

        `usual` are those of the ordinary folds. `harder` come from folds that hold out whole
        clusters, or the latest rows.
        """

    @abstractmethod
    def predict(self, predictor: Doubles) -> NDArray[np.generic]:
        """The predicted value, class or time of each sample."""

    def bounded(self, predicted: Doubles) -> Doubles:
        """Clip held-out predictions to the range that `predict` keeps to."""
        return predicted

    def probabilities(self, predictor: Doubles) -> pd.DataFrame:
        raise self._wrong_method()

    def interval(self, predictor: Doubles, level: float) -> pd.DataFrame:
        raise self._wrong_method()

    def survival(self, predictor: Doubles, times: Doubles) -> pd.DataFrame:
        raise self._wrong_method()

    def uncertainty(self, predictor: Doubles, level: float) -> pd.DataFrame:
        """The columns that go beside a prediction in a table."""
        return self.interval(predictor, level)

    def explain(
        self, base: Doubles, shares: Doubles, outcome_class: Hashable | None
    ) -> tuple[Doubles, Doubles]:
        """Convert `shares` (samples, parts, outputs) of the predictor to the prediction's units.

        Returns those (samples, parts), and the prediction at `base` (outputs,) from which they
        start.
        """
        if outcome_class is not None:
            raise InputError(f"The outcome is {self.outcome}, so there is no class to explain.")
        moved, start = shares.sum(axis=1), self.predict(base[None]).astype(float)
        change = (self.predict(base + moved).astype(float) - start)[:, None]
        slope = np.divide(change, moved, np.zeros_like(moved), where=moved != 0)
        return shares[:, :, 0] * slope, np.repeat(start, len(shares))

    @abstractmethod
    def describe(self, family: Family, held_out: HeldOut) -> dict[str, Any]:
        """The fields of a result that show these predictions, such as `held_out`."""

    def _wrong_method(self) -> InputError:
        """The error for asking a kind of prediction that this outcome does not have."""
        return InputError(f"The outcome is {self.outcome}, so use {self.methods}.")
