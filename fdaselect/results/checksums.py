"""Recognising a sample that was analysed, when new samples may reuse its id."""

import numpy as np
import pandas as pd

from ..inputs.curves import Curves


def sample_checksums(curves: Curves) -> pd.Series:
    """By id, a hash of the id and of the middle value of each curve."""
    middles = {
        name: curve.values[:, len(curve.times) // 2].astype(np.float32)
        for name, curve in sorted(curves.variables.items())
    }
    return pd.util.hash_pandas_object(pd.DataFrame(middles, pd.Index(curves.ids, name="id")))
