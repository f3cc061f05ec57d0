"""A node's rows as integers that hold outcome and weight, so that one addition sums both."""

from typing import NamedTuple

import numpy as np

from .jit import inner
from .state import MAX_SPLIT_ROWS, Indices, Pool, Problem, SplitSearch


class NodeStats(NamedTuple):
    """The size and the outcome's moments of the node whose rows are in the `SplitSearch`."""

    n_rows: int
    has_many_classes: bool  # three or more; two are split as the numbers that they are
    weight: int
    weight_bits: int
    mean: float
    spread: float  # the summed distance from the mean; 0 if all rows have one outcome


@inner
def pack_node(problem: Problem, pool: Pool, search: SplitSearch, rows: Indices) -> NodeStats:
    """Copy a node's rows into `search`, and return its statistics.

    With three or more classes this fills `search.class_weight`, and otherwise `search.packed`.
    """
    y, weights, lowest = search.y, search.weights, pool.y[rows[0]]
    step = (len(rows) - 1) // MAX_SPLIT_ROWS + 1
    n_rows, at, weight, total = 0, 0, 0, 0.0
    while at < len(rows):
        row = rows[at]
        own_y, own_weight = pool.y[row] - lowest, pool.weights[row]
        search.offsets[n_rows], y[n_rows], weights[n_rows] = row * pool.stride, own_y, own_weight
        n_rows, at = n_rows + 1, at + step
        weight, total = weight + own_weight, total + own_weight * np.float64(own_y)
    bits, mean, spread = 1, total / weight, 0.0
    while weight >> bits:
        bits += 1
    if problem.n_classes > 2 and _count_classes(search, n_rows) > 2:
        return NodeStats(n_rows, True, weight, bits, mean, 1.0)

    at = 0
    while y[at] < mean:  # The rows below the mean have half of the spread.
        spread += 2 * weights[at] * (mean - y[at])
        at += 1
    # The running sum is rounded. Rounding each row would bias all rows of a class alike, and a
    # total that is not zero makes cutting off a single row look best.
    exact, before, scale = 0.0, np.int64(0), (1 << (31 - bits)) / spread
    for i in range(n_rows if spread else 0):
        exact += weights[i] * (y[i] - mean) * scale
        rounded = np.int64(np.rint(exact))
        search.packed[i], before = ((rounded - before) << bits) + weights[i], rounded
    return NodeStats(n_rows, False, weight, bits, mean, spread)


@inner
def _count_classes(search: SplitSearch, n_rows: int) -> int:
    """Fill `search.class_weight`, and return the number of classes that are present."""
    for k in range(len(search.class_weight)):
        search.class_weight[k] = 0
    n_present = 0
    for i in range(n_rows):
        label = np.int64(search.y[i])
        n_present += search.class_weight[label] == 0
        search.class_weight[label] += search.weights[i]
    return n_present
