"""All that is known of the flights that one page shows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...inputs.curves import Curves
from ...results import Result
from ...results.screening import Screening
from ...results.units import target_unit
from ...results.words import Words
from .encoding import decimals_for
from .predictions import Predictions


@dataclass(frozen=True, eq=False)
class Fleet:
    """`facts` has a row for each flight and, where known, `cluster`, `observed` and `censored`."""

    curves: Curves
    facts: pd.DataFrame
    words: Words
    result: Result | None
    predictions: Predictions | None
    screening: Screening | None

    @property
    def has_classes(self) -> bool:
        return bool(self.result and self.result.class_counts)

    @property
    def unit(self) -> str:
        """Of the outcome."""
        return target_unit(self.result) if self.result and not self.has_classes else ""

    @cached_property
    def decimals(self) -> int:
        """Of predictions, and of the shares in them."""
        if self.has_classes or not self.predictions:
            return 0
        known = self.predictions.result.held_out["predicted"].to_numpy(float)
        return decimals_for(np.r_[known, self.predictions.table["predicted"]])

    @cached_property
    def observed_classes(self) -> pd.Series:
        """As the result names them: a gap among the classes 0 and 1 makes them 0.0 and 1.0."""
        known = self.result.class_counts if self.result else {}

        def label(value: object) -> str:
            text = str(value)
            return text if text in known else text.removesuffix(".0")

        return self.facts["observed"].map(label, na_action="ignore")

    @cached_property
    def errors(self) -> pd.Series | None:
        """A numeric outcome less its prediction as that is shown; NaN where it is censored."""
        if self.has_classes or not self.predictions or "observed" not in self.facts:
            return None
        predicted = self.predictions.table["predicted"].round(self.decimals)
        errors = self.facts["observed"].astype(float) - predicted
        return errors.mask(self.facts["censored"]) if "censored" in self.facts else errors


def oddness_ranks(screening: Screening) -> pd.Series:
    """From 0 for the most ordinary flight: by p-value, and by score where those tie."""
    order = screening.samples.sort_values(["p_value", "score"], ascending=[False, True]).index
    return pd.Series(np.arange(len(order)), order).sort_index()
