"""The gains of many splits at once, as vectors."""

from typing import Any

import numpy as np

from .jit import inner
from .jit import vectors as v


@inner
def split_gain(squares: Any, weight: Any, total_weight: int) -> Any:
    """The square of one side's centred sum, over the product of both sides' weights.

    It is 0 if a side is empty.
    """
    balance = weight * (total_weight - weight)
    return v.where(balance > 0, squares / balance, 0)


@inner
def with_label(gains: Any, labels: Any) -> Any:
    """The gains' bits with a label in the lowest byte, so that a maximum also tells its place.

    Gains are never negative, so their bits compare as whole numbers do.
    """
    return v.bitcast(gains, np.int32) & -256 | labels
