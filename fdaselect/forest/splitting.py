"""Finding a node's split: each candidate, or each that passes the screen, at every threshold."""

import numpy as np

from . import lanes
from .jit import inner
from .lanes import LANES
from .packing import Node
from .sampling import Random, draw_below
from .screening import screen
from .state import Pool, Problem, Search
from .vectors import store

MAX_UNSCREENED = 8
_MAX_PAIRWISE_ROWS = 32


@inner
def scan_slot(pool: Pool, search: Search, node: Node, slot: int) -> int:
    """The best gain of one slot over all thresholds, with the threshold in its lowest byte."""
    codes, best = pool.codes[slot:], lanes.full(0)
    if node.n_rows <= _MAX_PAIRWISE_ROWS:
        for first in range(0, node.n_rows, LANES):
            # Built in registers: a vector load of freshly stored numbers would stall.
            thresholds, position = lanes.full(0), lanes.count_from(first)
            for i in range(first, min(first + LANES, node.n_rows)):
                code = codes[search.offsets[np.uint64(i)]]
                thresholds = lanes.where_below(position, i, thresholds, code)
            gain = lanes.full(0)
            for k in range(node.n_outputs):
                left = lanes.full(0)
                for i in range(node.n_rows):
                    more = lanes.add(left, search.packed[k, i])
                    left = lanes.where_below(thresholds, codes[search.offsets[i]], left, more)
                gain = lanes.add_gains(gain, lanes.packed_gain(left, node.weight_bits, node.weight))
            best = lanes.maximum(best, lanes.tag(gain, thresholds))
        return lanes.largest(best)  # type: ignore[no-any-return]
    for k in range(node.n_outputs):
        used = 0  # at least the largest code
        for i in range(node.n_rows):
            code = codes[search.offsets[i]]
            search.histogram[code] += search.packed[k, i]
            used |= code
        left = lanes.full(0)
        for first in range(0, used + 1, LANES):
            left = lanes.running_sum(lanes.load(search.histogram, first), left)
            store(search.histogram, first, lanes.full(0))
            gain = lanes.packed_gain(left, node.weight_bits, node.weight)
            if k:
                gain = lanes.add_gains(gain, lanes.load(search.gains, first))
            store(search.gains, first, gain)
            best = lanes.maximum(best, lanes.tag(gain, lanes.count_from(first)))
    return lanes.largest(best)  # type: ignore[no-any-return]


@inner
def best_split(
    problem: Problem, pool: Pool, search: Search, node: Node, random: Random
) -> tuple[int, int]:
    """The slot and threshold to split on; slot -1 if no candidate separates the rows."""
    deck = search.deck
    if problem.n_tried > MAX_UNSCREENED:
        n_candidates = screen(problem, pool, search, node, random)
    else:
        n_candidates = problem.n_tried
        for k in range(n_candidates):
            other = k + draw_below(random, len(deck) - k)
            deck[k], deck[other] = deck[other], deck[k]
    best_slot, best = -1, 0
    for k in range(n_candidates):
        found = scan_slot(pool, search, node, deck[k])
        if found >> 8 > best >> 8:
            best_slot, best = deck[k], found
    return best_slot, best & 255
