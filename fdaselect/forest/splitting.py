"""Finding a node's best split, by scanning each candidate slot at every threshold."""

import numpy as np

from . import lanes
from .jit import inlined, inner
from .lanes import LANES
from .packing import NodeStats
from .sampling import Random, draw_below
from .shortlisting import shortlist_slots
from .state import Pool, Problem, SplitSearch
from .vectors import lowest_bit, store

MAX_WITHOUT_SHORTLIST = 8  # slots: twice those that a shortlist would leave to be scanned anyway
_MAX_PAIRWISE_ROWS = 2 * LANES  # so few skip the histogram of 256 codes; the gains are the same
_GAIN_STEPS = 2.0**24  # far finer than any real gain, and far coarser than round-off


@inner
def scan_slot(pool: Pool, search: SplitSearch, node: NodeStats, slot: int) -> int:
    """The best gain of one slot over all thresholds, with the threshold in its lowest byte."""
    codes, best = pool.codes[slot:], lanes.full(0)
    if node.n_rows <= _MAX_PAIRWISE_ROWS:
        for first in range(0, node.n_rows, LANES):
            # Built in registers: a vector load of freshly stored numbers would stall.
            thresholds, position = lanes.full(0), lanes.count_from(first)
            for i in range(first, min(first + LANES, node.n_rows)):
                code = codes[search.offsets[np.uint64(i)]]
                thresholds = lanes.where_below(position, i, thresholds, code)
            left = lanes.full(0)
            for i in range(node.n_rows):
                more = lanes.add(left, search.packed[i])
                left = lanes.where_below(thresholds, codes[search.offsets[i]], left, more)
            gain = lanes.packed_gain(left, node.weight_bits, node.weight)
            best = lanes.maximum(best, lanes.tag(gain, thresholds))
        return lanes.largest(best)  # type: ignore[no-any-return]
    used = 0  # at least the largest code
    for i in range(node.n_rows):
        code = codes[search.offsets[i]]
        search.histogram[code] += search.packed[i]
        used |= code
    left = lanes.full(0)
    for first in range(0, used + 1, LANES):
        left = lanes.running_sum(lanes.load(search.histogram, first), left)
        store(search.histogram, first, lanes.full(0))
        gain = lanes.packed_gain(left, node.weight_bits, node.weight)
        best = lanes.maximum(best, lanes.tag(gain, lanes.count_from(first)))
    return lanes.largest(best)  # type: ignore[no-any-return]


@inner
def scan_classes(pool: Pool, search: SplitSearch, node: NodeStats, slot: int) -> int:
    """As `scan_slot`, for the Gini gain among three or more classes, in time linear in the rows.

    Rows pass to the left in the order of their codes, and each changes one class's square.
    """
    codes, one = pool.codes[slot:], np.uint64(1)
    last_row, used = search.histogram, search.used_codes
    right_squares = 0
    for i in range(node.n_rows):
        code, label = np.uint64(codes[search.offsets[i]]), np.uint32(search.y[i])
        search.same_code[i], last_row[code] = last_row[code], i + 1
        used[code >> np.uint64(6)] |= one << (code & np.uint64(63))
        search.left_weight[label] = 0
        right_squares += search.weights[i] * search.class_weight[label]
    unsplit, left_squares, n_left, best = right_squares / node.weight, 0, 0, 0
    for word in range(len(used)):
        while used[word]:
            threshold = 64 * word + lowest_bit(used[word])
            used[word] &= used[word] - one
            row, last_row[np.uint64(threshold)] = last_row[np.uint64(threshold)], 0
            while row:
                at = np.uint64(row - 1)
                label, weight = np.uint32(search.y[at]), search.weights[at]
                left = search.left_weight[label]
                left_squares += weight * (2 * left + weight)
                right_squares -= weight * (2 * (search.class_weight[label] - left) - weight)
                search.left_weight[label], n_left = left + weight, n_left + weight
                row = search.same_code[at]
            if n_left < node.weight:
                gain = left_squares / n_left + right_squares / (node.weight - n_left) - unsplit
                best = max(best, int(gain * _GAIN_STEPS) << 8 | threshold)
    return best


@inlined
def best_split(
    problem: Problem, pool: Pool, search: SplitSearch, node: NodeStats, random: Random
) -> tuple[int, int]:
    """The slot and threshold to split on; slot -1 if no candidate separates the rows."""
    candidates = search.candidates
    if problem.n_tried > MAX_WITHOUT_SHORTLIST:
        n_candidates = shortlist_slots(problem, pool, search, node, random)
    else:
        n_candidates = problem.n_tried
        for k in range(n_candidates):
            other = k + draw_below(random, len(candidates) - k)
            candidates[k], candidates[other] = candidates[other], candidates[k]
    best_slot, best = -1, 0
    for k in range(n_candidates):
        if node.n_outputs == 1:
            found = scan_slot(pool, search, node, candidates[k])
        else:
            found = scan_classes(pool, search, node, candidates[k])
        if found >> 8 > best >> 8:
            best_slot, best = candidates[k], found
    return best_slot, best & 255
