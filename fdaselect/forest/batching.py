"""A node's rows in batches of about one outcome, so that the shortlist need only add weights."""

import numpy as np

from .jit import inner
from .packing import NodeStats
from .state import MAX_WEIGHT, N_CUTS, Problem, SplitSearch


@inner
def make_batches(problem: Problem, search: SplitSearch, node: NodeStats) -> int:
    """Cut the rows, which are in the order of their outcomes, into batches. Returns their number.

    A batch has one class, or one band of numbers; in a small node, one number. Its value is its
    mean distance from the node's mean. Among three or more classes it is the class's weight in its
    last batch, and 0 in the others.
    """
    ends, weights, values = search.batch_ends, search.batch_weights, search.batch_values
    is_exact = problem.n_classes > 0 or node.n_rows <= N_CUTS
    middle, quarters = len(search.bands) // 2, 4 * node.weight / node.spread
    batch, filled, band, previous, total = -1, MAX_WEIGHT, 0, 0, 0.0
    for i in range(node.n_rows):
        distance = (search.y[i] - node.mean) * quarters
        if is_exact:
            band += i > 0 and search.y[i] != search.y[i - 1]
        else:
            band = search.bands[np.int64(min(max(distance + middle, 0.0), 2.0 * middle - 1))]
        # Without a branch, which the processor would guess wrong for every batch.
        is_new = (band != previous) | (filled + search.weights[i] > MAX_WEIGHT)
        batch, filled = batch + is_new, filled * (1 - is_new) + search.weights[i]
        total, previous = total + distance * search.weights[i], band
        ends[batch], weights[batch], values[batch] = i + 1, filled, total
    before = np.float32(0)
    for k in range(batch + 1):
        if node.has_many_classes:
            label = search.y[ends[k] - 1]
            is_last = k == batch or search.y[ends[k]] != label
            values[k] = is_last * search.class_weight[np.int64(label)]
        else:
            values[k], before = (values[k] - before) / weights[k], values[k]
    return batch + 1


@inner
def perfect_gain(search: SplitSearch, node: NodeStats, n_batches: int) -> float:
    """The largest gain that is possible: that of a slot in the same order as the outcome."""
    total = weight = best = 0.0
    for batch in range(n_batches - 1):
        weight += search.batch_weights[batch]
        total += search.batch_weights[batch] * search.batch_values[batch]
        best = max(best, total * total / (weight * (node.weight - weight)))
    return best
