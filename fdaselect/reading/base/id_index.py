"""Match the ids of the curves with those of the outcomes."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...core.spelling import folded
from .aliases import Indices

_EXTENSION = re.compile(
    r"\.(csv|tsv|txt|dat|log|xlsx?|parquet|npz|mat|hdf5|h5)(\.(gz|bz2|xz|zip))?$"
)
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(\.0+)?")


class IdIndex:
    """Finds an id as it is written or, where that is unambiguous, as a spreadsheet left it."""

    def __init__(self, ids: Sequence[str]) -> None:
        self.exact = {flight: k for k, flight in enumerate(ids)}
        keys = [_loose(flight) for flight in ids]
        counts = Counter(keys)
        self.loose = {key: k for k, key in enumerate(keys) if counts[key] == 1}

    def positions(self, ids: Sequence[str]) -> Indices:
        """The position of each id, or -1."""
        exact = np.array([flight in self.exact for flight in ids], bool)
        found = [self.exact[i] if i in self.exact else self.loose.get(_loose(i), -1) for i in ids]
        positions = np.array(found, int)
        contested = np.bincount(positions + 1)[positions + 1] > 1
        return np.where(contested & ~exact, -1, positions)


def _loose(flight: str) -> str:
    text = _EXTENSION.sub("", folded(flight))
    number = _WHOLE_NUMBER.fullmatch(text)
    return number[1] if number else text
