"""Finding a node's best split, by scanning each candidate slot at every threshold."""

from typing import Any

import numpy as np

from .gains import split_gain, with_label
from .jit import inlined, inner
from .jit import vectors as v
from .packing import NodeStats
from .sampling import draw_below
from .shortlisting import shortlist_slots
from .state import LANES, Pool, Problem, Random, SplitSearch

MAX_WITHOUT_SHORTLIST = 8  # slots: twice those that a shortlist would leave to be scanned anyway
_MAX_PAIRWISE_ROWS = 2 * LANES  # so few skip the histogram of 256 codes; the gains are the same
_GAIN_STEPS = 2.0**24  # far finer than any real gain, and far coarser than round-off


@inner
def _packed_gain(left: Any, node: NodeStats, thresholds: Any) -> Any:
    """The labelled gains of splits, from the sums of `packed` on their left sides."""
    sums = v.widen(left >> node.weight_bits, np.float32)
    weights = v.widen(left & (1 << node.weight_bits) - 1, np.float32)
    return with_label(split_gain(sums * sums, weights, node.weight), thresholds)


@inner
def scan_slot(pool: Pool, search: SplitSearch, node: NodeStats, slot: int) -> int:
    """The best gain of one slot over all thresholds, with the threshold in its lowest byte."""
    codes = pool.codes[slot:]
    best = zeros = v.full(LANES, 0, np.int32)
    if node.n_rows <= _MAX_PAIRWISE_ROWS:
        for first in range(0, node.n_rows, LANES):
            # Built in registers: a vector load of freshly stored numbers would stall.
            thresholds = left = zeros
            for i in range(first, min(first + LANES, node.n_rows)):
                is_earlier = v.arange(LANES) < i - first
                thresholds = v.where(is_earlier, thresholds, codes[search.offsets[i]])
            for i in range(node.n_rows):
                left = v.where(thresholds < codes[search.offsets[i]], left, left + search.packed[i])
            best = v.maximum(best, _packed_gain(left, node, thresholds))
        return v.largest(best)  # type: ignore[no-any-return]
    used = 0  # at least the largest code
    for i in range(node.n_rows):
        code = codes[search.offsets[i]]
        search.histogram[code] += search.packed[i]
        used |= code
    left = zeros
    for first in range(0, used + 1, LANES):
        left = v.cumsum(v.load(search.histogram, first, LANES), left)
        v.store(search.histogram, first, zeros)
        best = v.maximum(best, _packed_gain(left, node, v.arange(LANES) + first))
    return v.largest(best)  # type: ignore[no-any-return]


@inner
def scan_classes(pool: Pool, search: SplitSearch, node: NodeStats, slot: int) -> int:
    """As `scan_slot`, for the Gini gain among three or more classes, in time linear in the rows.

    Rows pass to the left in the order of their codes, and each changes one class's square.
    """
    codes, last_row, used = pool.codes[slot:], search.histogram, search.used_codes
    right_squares = 0
    for i in range(node.n_rows):
        code, label = np.int64(codes[search.offsets[i]]), np.int64(search.y[i])
        search.same_code[i], last_row[code] = last_row[code], i + 1
        used[code >> 6] |= 1 << (code & 63)
        search.left_weight[label] = 0
        right_squares += search.weights[i] * search.class_weight[label]
    unsplit, left_squares, n_left, best = right_squares / node.weight, 0, 0, 0
    for word in range(len(used)):
        while used[word]:
            threshold = 64 * word + v.lowest_bit(used[word])
            used[word] &= used[word] - 1
            row, last_row[threshold] = last_row[threshold], 0
            while row:
                at = row - 1
                label, weight = np.int64(search.y[at]), search.weights[at]
                left = search.left_weight[label]
                left_squares += weight * (2 * left + weight)
                right_squares -= weight * (2 * (search.class_weight[label] - left) - weight)
                search.left_weight[label], n_left = left + weight, n_left + weight
                row = search.same_code[at]
            if n_left < node.weight:
                gain = left_squares / n_left + right_squares / (node.weight - n_left) - unsplit
                best = max(best, np.int64(gain * _GAIN_STEPS) << 8 | threshold)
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
        if node.has_many_classes:
            found = scan_classes(pool, search, node, candidates[k])
        else:
            found = scan_slot(pool, search, node, candidates[k])
        if found >> 8 > best >> 8:
            best_slot, best = candidates[k], found
    return best_slot, best & 255
