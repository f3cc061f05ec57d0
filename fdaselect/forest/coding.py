"""Columns as one byte per value. Trees need only the order, and every forest reuses the codes."""

import numpy as np
import pandas as pd

from ..core.aliases import Codes, Doubles, Floats
from .jit import entry
from .state import N_CODES

_BLOCK_COLUMNS = 64  # one cache line of codes in each row
# Bins shrink towards both ends, so that an effect of a few extreme values is not hidden.
_EDGE_SHARES = (1 - np.cos(np.pi * np.arange(N_CODES) / N_CODES)) / 2


@entry
def _find_edges(ordered: Doubles, edges: Doubles) -> None:
    """Fill `edges` with the lowest value of each code, from a sorted column, which is overwritten.

    Up to 256 distinct values each get a code of their own.
    """
    # NaN sorts last and reaches no edge, so it has code 0, which no number may then share.
    lowest = int(len(ordered) > 0 and np.isnan(ordered[-1]))
    n_distinct = 0
    for value in ordered:
        if value == value and (n_distinct == 0 or value != ordered[n_distinct - 1]):
            ordered[n_distinct] = value
            n_distinct += 1
    surplus = max(n_distinct + lowest - N_CODES, 0)
    for rank in range(N_CODES - lowest):
        at = rank + int(surplus * _EDGE_SHARES[rank])
        edges[lowest + rank] = ordered[at] if at < n_distinct else np.inf


@entry
def _code_block(columns: Doubles, ordered: Doubles, edges: Doubles, codes: Codes) -> None:
    """Fill `codes` (columns, rows) by a binary search of each value among its column's edges."""
    for j in range(len(columns)):
        _find_edges(ordered[j], edges)
        column, out = columns[j], codes[j]
        for i in range(len(column)):
            code = np.uint64(0)
            for bit in range(7, -1, -1):
                code += np.uint64(column[i] >= edges[code + np.uint64(1 << bit)]) << np.uint64(bit)
            out[i] = code


def rank_codes(values: Floats) -> Codes:
    """Order-preserving codes for an array (rows, columns). NaN has its own, below all numbers."""
    codes = np.empty(values.shape, np.uint8)
    for first in range(0, values.shape[1], _BLOCK_COLUMNS):
        block = slice(first, first + _BLOCK_COLUMNS)
        columns = np.array(values[:, block].T, dtype=np.float64, order="C")
        coded = np.empty(columns.shape, np.uint8)
        _code_block(columns, np.sort(columns, axis=1), np.empty(N_CODES), coded)
        codes[:, block] = coded.T
    return codes


def category_codes(values: pd.Series) -> Codes:
    """A code per category, missing being one. The rarest share a code if there are too many."""
    labels, _ = pd.factorize(values, use_na_sentinel=False)
    by_count = np.argsort(-np.bincount(labels), kind="stable")
    return np.minimum(np.argsort(by_count), N_CODES - 1).astype(np.uint8)[labels]
