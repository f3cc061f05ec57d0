"""Columns as one byte per value. Trees need only the order, and every forest reuses the codes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.aliases import Codes, Doubles, Floats
from .jit import Struct, entry, inner
from .state import N_CODES

_BLOCK_COLUMNS = 64  # one cache line of codes in each row
# Bins shrink towards both ends, so that an effect of a few extreme values is not hidden.
_EDGE_SHARES = (1 - np.cos(np.pi * np.arange(N_CODES) / N_CODES)) / 2


@dataclass(frozen=True, eq=False)
class _Block(Struct):
    """A few columns to be coded. The first three arrays are (columns, rows)."""

    values: Doubles
    ordered: Doubles  # each column sorted; it is overwritten
    codes: Codes
    n_rows: int
    edges: Doubles  # of one column: the lowest value of each code
    edge_shares: Doubles


@inner
def _find_edges(block: _Block, ordered: Doubles) -> None:
    """Fill `block.edges` from a sorted column. Up to 256 distinct values each get a code."""
    # NaN sorts last and reaches no edge, so it has code 0, which no number may then share.
    lowest, n_distinct, previous = 0, 0, np.nan
    for i in range(len(ordered)):
        value = ordered[i]
        ordered[n_distinct], lowest = value, 1 if value != value else 0
        n_distinct, previous = n_distinct + (value != previous) - lowest, value
    surplus = max(n_distinct + lowest - N_CODES, 0)
    for rank in range(N_CODES - lowest):
        at = rank + np.int64(surplus * block.edge_shares[rank])
        block.edges[lowest + rank] = ordered[at] if at < n_distinct else np.inf


@entry
def _code_block(block: _Block) -> None:
    """Fill `block.codes` by a binary search of each value among its column's edges."""
    first = 0
    while first < len(block.values):
        _find_edges(block, block.ordered[first : first + block.n_rows])
        for i in range(first, first + block.n_rows):
            code = 0
            for bit in range(7, -1, -1):
                code += (block.values[i] >= block.edges[code + (1 << bit)]) << bit
            block.codes[i] = code
        first += block.n_rows


def rank_codes(values: Floats) -> Codes:
    """Order-preserving codes for an array (rows, columns). NaN has its own, below all numbers."""
    codes, edges = np.empty(values.shape, np.uint8), np.empty(N_CODES)
    for first in range(0, values.shape[1], _BLOCK_COLUMNS):
        some = slice(first, first + _BLOCK_COLUMNS)
        columns = np.array(values[:, some].T, dtype=np.float64, order="C")
        coded, ordered = np.empty(columns.shape, np.uint8), np.sort(columns, axis=1)
        _code_block(_Block(columns, ordered, coded, len(values), edges, _EDGE_SHARES))
        codes[:, some] = coded.T
    return codes


def category_codes(values: pd.Series) -> Codes:
    """A code per category, missing being one. The rarest share a code if there are too many."""
    labels, _ = pd.factorize(values, use_na_sentinel=False)
    by_count = np.argsort(-np.bincount(labels), kind="stable")
    return np.minimum(np.argsort(by_count), N_CODES - 1).astype(np.uint8)[labels]
