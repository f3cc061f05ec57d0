"""Recognising a sample that was analysed, when new samples may reuse its id."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..inputs.curves import Curves


def sample_checksums(curves: Curves, names: Iterable[str]) -> pd.Series:
    """By id, a hash of the id and of these variables: a scalar, or a curve's middle value."""
    table = pd.DataFrame({"id": curves.ids})
    for position, name in enumerate(names):
        values = curves.values_of(name)
        values = values[:, values.shape[1] // 2] if values.ndim == 2 else values
        table[position] = values.astype(np.float32 if values.dtype.kind in "iuf" else str)
    return pd.util.hash_pandas_object(table, index=False).set_axis(pd.Index(curves.ids, name="id"))
