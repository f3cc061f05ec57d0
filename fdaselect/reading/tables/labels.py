"""Labels, however they are spelled."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ..base.names import label_key, natural_key
from .cell_table import categorical


def merge_spellings(
    labels: pd.Categorical, key: Callable[[str], str] = label_key
) -> pd.Categorical:
    """Labels in alphabetical order, those with the same key in their commonest spelling."""
    counts = np.bincount(labels.codes[labels.codes >= 0], minlength=len(labels.categories))
    keys = [key(label) for label in labels.categories]
    usual: dict[str, str] = {}
    for _, label, each in sorted(zip(-counts, labels.categories, keys, strict=True)):
        usual.setdefault(each, label)
    positions = {each: k for k, each in enumerate(sorted(usual, key=natural_key))}
    codes = np.array([*map(positions.get, keys), -1], np.int32)
    return categorical(codes[labels.codes], [usual[each] for each in positions])
