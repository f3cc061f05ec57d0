"""A node's rows as integers that hold outcome and weight, so that one addition sums both."""

from typing import NamedTuple

import numpy as np

from .jit import inner
from .state import MAX_SPLIT_ROWS, Indices, Pool, Problem, SplitSearch


class NodeStats(NamedTuple):
    """The size and the outcome's moments of the node whose rows are in the `SplitSearch`."""

    n_rows: int
    n_outputs: int  # 0 if all rows have one outcome; above 1, the classes present
    weight: int
    weight_bits: int
    mean: float
    spread: float  # the summed distance from the mean


@inner
def pack_node(problem: Problem, pool: Pool, search: SplitSearch, rows: Indices) -> NodeStats:
    """Copy a node's rows into `search`, and return its statistics.

    `search.packed` is filled only if the node has one output: a number, or one of two classes.
    """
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
        node = NodeStats(n_rows, int(spread > 0), weight, bits, mean, spread)
    else:
        n_present = 0
        for k in range(problem.n_classes):
            n_present += search.class_weight[k] > 0
        # Two classes mirror each other, so one of them is enough.
        node = NodeStats(n_rows, n_present - (n_present <= 2), weight, bits, 0.0, weight / 2)
    if node.n_outputs == 1:
        pack_output(problem, search, node, 0)
    return node


@inner
def _moments(search: SplitSearch, n_rows: int, weight: int) -> tuple[float, float]:
    """The weighted mean of the node's outcomes, and their summed absolute distance from it."""
    y, weights = search.y, search.weights
    total = spread = 0.0
    for i in range(n_rows):
        total += weights[i] * np.float64(y[i] - y[0])
    mean = y[0] + total / weight
    for i in range(n_rows):
        spread += weights[i] * abs(y[i] - mean)
    return mean, spread


@inner
def pack_output(problem: Problem, search: SplitSearch, node: NodeStats, output: int) -> None:
    """Fill `search.packed` with each row's centred outcome, in the bits above its weight.

    Among classes, the outcome is the indicator of the class at position `output` of those present.
    """
    y, weights, packed, label, mean = search.y, search.weights, search.packed, -1, node.mean
    while problem.n_classes and output >= 0:
        label += 1
        output -= search.class_weight[label] > 0
        mean = search.class_weight[label] / node.weight
    scale = (1 << (31 - node.weight_bits)) / node.spread
    # The running sum is rounded. Rounding each row would bias all rows of a class alike, and a
    # total that is not zero makes cutting off a single row look best.
    exact, before = 0.0, 0
    for i in range(node.n_rows):
        value = np.float32(y[i] == label) if label >= 0 else y[i]
        exact += weights[i] * (value - mean) * scale
        rounded = int(np.rint(exact))
        packed[i] = ((rounded - before) << node.weight_bits) + weights[i]
        before = rounded
