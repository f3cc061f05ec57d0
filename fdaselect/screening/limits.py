"""The test of new samples that models in format 2 hold: limits on four traits of each input."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.aliases import Doubles
from ..features.cleaning import fill_gaps
from ..inputs.curves import Curves
from ..inputs.scalars import ScalarEncoding

_MAX_MISSING = 0.5  # of a curve: beyond that, the prediction rests on the filler


@dataclass(frozen=True, eq=False)
class Limits:
    """Those models kept no scores of their training samples, so they cannot give p-values.

    Attributes
    ----------
    source : array of shape (5, times), or ScalarEncoding
        A curve's bands, or a scalar's encoding.
    usual : array of shape (2, traits)
    """

    name: str
    source: Doubles | ScalarEncoding
    usual: Doubles

    def excess(self, curves: Curves) -> Doubles:
        """How far each sample is beyond the limits, in their widths; 0 within them."""
        if isinstance(self.source, ScalarEncoding):
            traits = _scalar_traits(curves.scalars[self.name], self.source)
        else:
            traits = _curve_traits(curves.values_of(self.name), self.source)
        low, high = self.usual
        beyond = np.maximum(low - traits, traits - high) / np.where(high > low, high - low, 1)
        return np.asarray(np.maximum(beyond.max(axis=1), 0))


def beyond_limits(limits: tuple[Limits, ...], ids: pd.Index, curves: Curves) -> pd.DataFrame:
    """The table of `Result.unfamiliar`, with its first two columns alone."""
    worst = np.argmax([np.zeros(len(ids)), *(each.excess(curves) for each in limits)], axis=0)
    names = np.array(["", *(each.name for each in limits)])[worst]
    return pd.DataFrame({"unfamiliar": worst > 0, "variable": names}, ids)


def _curve_traits(given: Doubles, bands: Doubles) -> Doubles:
    """The mean, lowest and highest departure from the median curve, and the roughness."""
    values, width = fill_gaps(given, bands[2]).astype(float), bands[-1] - bands[0]
    rough = np.sqrt(np.abs(np.diff(values)).sum(axis=1) / values.shape[1])
    away = (values - bands[2]) / ((width + width.mean()) if width.any() else 1)
    traits = np.column_stack([away.mean(axis=1), away.min(axis=1), away.max(axis=1), rough])
    return np.where(np.isnan(given).mean(axis=1, keepdims=True) > _MAX_MISSING, np.inf, traits)


def _scalar_traits(given: pd.Series, encoding: ScalarEncoding) -> Doubles:
    """A number itself, or 1 for a known category; infinite if missing or unseen."""
    total = encoding.encode(given).sum(axis=1)
    is_unknown = given.isna().to_numpy() | ((encoding.kind == "category") & (total == 0))
    return np.where(is_unknown, np.inf, total)[:, None]
