"""A node's rows as integers that hold outcome and weight, so that one addition sums both."""

from typing import NamedTuple

import numpy as np

from .jit import inner
from .state import MAX_SPLIT_ROWS, Indices, Pool, Problem, Search


class Node(NamedTuple):
    """The rows now in a `Search`."""

    n_rows: int
    n_outputs: int  # 0 if all rows have one outcome
    weight: int
    weight_bits: int
    mean: float
    spread: float  # the summed distance from the mean


@inner
def pack_node(problem: Problem, pool: Pool, search: Search, rows: Indices) -> Node:
    """Fill `search.offsets` and `search.packed`, for the outcome or for each class present."""
    step = 1 if len(rows) <= MAX_SPLIT_ROWS else (len(rows) - 1) // MAX_SPLIT_ROWS + 1
    n_rows = weight = 0
    for k in range(problem.n_classes):
        search.class_weight[k] = 0
    for i in range(0, len(rows), step):
        row, at = rows[np.uint64(i)], np.uint64(n_rows)
        search.offsets[at] = row * pool.stride
        search.y[at], search.weights[at] = pool.y[row], pool.weights[row]
        n_rows += 1
        weight += pool.weights[row]
        if problem.n_classes:
            search.class_weight[np.uint32(pool.y[row])] += pool.weights[row]
    bits = 1
    while weight >> bits:
        bits += 1

    if not problem.n_classes:
        mean, spread = _moments(search, n_rows, weight)
        if spread:
            _pack_output(search, Node(n_rows, 0, weight, bits, mean, spread), -1)
        return Node(n_rows, int(spread > 0), weight, bits, mean, spread)
    n_present = 0
    for k in range(problem.n_classes):
        n_present += search.class_weight[k] > 0
    # Two classes mirror each other, so one of them is enough.
    n_wanted, n_outputs = n_present if n_present > 2 else n_present - 1, 0
    # One scale for all classes, so that their gains add up to the fall in Gini impurity.
    spread = weight / 2
    for k in range(problem.n_classes):
        if n_outputs < n_wanted and search.class_weight[k]:
            mean = search.class_weight[k] / weight
            _pack_output(search, Node(n_rows, n_outputs, weight, bits, mean, spread), k)
            n_outputs += 1
    return Node(n_rows, n_outputs, weight, bits, 0.0, spread)


@inner
def _moments(search: Search, n_rows: int, weight: int) -> tuple[float, float]:
    y, weights = search.y, search.weights
    total = spread = 0.0
    for i in range(n_rows):
        total += weights[i] * np.float64(y[i] - y[0])
    mean = y[0] + total / weight
    for i in range(n_rows):
        spread += weights[i] * abs(y[i] - mean)
    return mean, spread


@inner
def _pack_output(search: Search, node: Node, label: int) -> None:
    """Append the indicator of one class, or for label -1 the outcome."""
    y, weights, packed = search.y, search.weights, search.packed[node.n_outputs]
    scale = (1 << (31 - node.weight_bits)) / node.spread
    # The running sum is rounded. Rounding each row would bias all rows of a class alike, and a
    # total that is not zero makes cutting off a single row look best.
    exact, before = 0.0, 0
    for i in range(node.n_rows):
        value = np.float32(y[i] == label) if label >= 0 else y[i]
        exact += weights[i] * (value - node.mean) * scale
        rounded = int(np.rint(exact))
        packed[i] = ((rounded - before) << node.weight_bits) + weights[i]
        before = rounded
