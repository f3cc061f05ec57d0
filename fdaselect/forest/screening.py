"""Narrowing many candidate slots to a few, sixteen at a time, by their gain at a few thresholds.

In a small node every row's value is a threshold, and the screen is exact. In a larger one, eight
random rows give thresholds, and four more cut off the rows that weigh most on the loss. Without
those cuts near the ends, trees are shallower and meet a weak predictor less often.
"""

from typing import Any

import numpy as np

from . import lanes
from .jit import inner
from .lanes import LANES
from .packing import Node
from .sampling import Random, draw_below
from .state import N_CODES, N_PIVOTS, Pool, Problem, Search

_N_RANDOM_PIVOTS = 8
_READ_AHEAD = 128  # bytes
_HEAVY = 1.5  # times the mean distance from the node's mean
_OUTLYING = 5.0


@inner
def _gain_at(codes: Any, search: Search, node: Node, t0: Any, t1: Any, t2: Any, t3: Any) -> Any:
    """By lane, the best gain of sending left the codes below one of four thresholds."""
    g0 = g1 = g2 = g3 = lanes.full(0)
    for output in range(node.n_outputs):
        packed = search.packed[output]
        s0 = s1 = s2 = s3 = lanes.full(0)
        for i in range(node.n_rows):
            row, value = lanes.load_bytes(codes, search.offsets[i]), lanes.full(packed[i])
            s0 = lanes.add_where_below(s0, value, row, t0)
            s1 = lanes.add_where_below(s1, value, row, t1)
            s2 = lanes.add_where_below(s2, value, row, t2)
            s3 = lanes.add_where_below(s3, value, row, t3)
        bits, weight = node.weight_bits, node.weight
        g0 = lanes.add_gains(g0, lanes.split_gain(s0, bits, weight))
        g1 = lanes.add_gains(g1, lanes.split_gain(s1, bits, weight))
        g2 = lanes.add_gains(g2, lanes.split_gain(s2, bits, weight))
        g3 = lanes.add_gains(g3, lanes.split_gain(s3, bits, weight))
    return lanes.maximum(lanes.maximum(g0, g1), lanes.maximum(g2, g3))


@inner
def _ends(codes: Any, offsets: Any) -> tuple[Any, Any]:
    """Thresholds that cut off the lowest and the highest of these rows."""
    lowest, highest = lanes.full(N_CODES), lanes.full(0)
    for offset in offsets:
        row = lanes.load_bytes(codes, offset)
        lowest, highest = lanes.minimum(lowest, row), lanes.maximum(highest, row)
    return lanes.add(lowest, 1), highest


@inner
def _choose_pivots(search: Search, node: Node, random: Random) -> tuple[int, int]:
    """Fill `search.pivots` and `search.heavy`. Returns the counts of high and low heavy rows."""
    if node.n_rows <= N_PIVOTS:
        for k in range(N_PIVOTS):
            search.pivots[k] = search.offsets[min(k, node.n_rows - 1)]
        return 0, 0
    for k in range(_N_RANDOM_PIVOTS):
        position = (k * node.n_rows + draw_below(random, node.n_rows)) // _N_RANDOM_PIVOTS
        search.pivots[k] = search.offsets[position]
    packed = search.packed[draw_below(random, node.n_outputs)]
    total = np.int64(0)
    for i in range(node.n_rows):
        total += abs(np.int64(packed[i]))
    heavy = int(_HEAVY * total / node.n_rows)
    farthest, n_high, n_low = _OUTLYING * total / node.weight, 0, 0
    for i in range(node.n_rows):
        search.heavy[0, n_high] = search.heavy[1, n_low] = search.offsets[i]
        n_high += packed[i] > heavy
        n_low += packed[i] < -heavy
        if abs(packed[i]) > farthest * search.weights[i]:
            farthest = abs(packed[i]) / search.weights[i]
            search.pivots[0] = search.pivots[1] = search.offsets[i]
    return n_high, n_low


@inner
def screen(problem: Problem, pool: Pool, search: Search, node: Node, random: Random) -> int:
    """Put the most promising of `n_tried` slots in `search.deck`, and return how many."""
    n_high, n_low = _choose_pivots(search, node, random)
    exact = node.n_rows <= N_PIVOTS
    n_slots, pivots = len(problem.sources), search.pivots
    first = draw_below(random, n_slots)
    best = best_first = lanes.full(0)
    for done in range(0, problem.n_tried, LANES):
        codes, gain = pool.codes[first:], lanes.full(0)
        for i in range(done // LANES % 4, node.n_rows, 4):
            lanes.prefetch(codes, search.offsets[np.uint64(i)] + np.uint64(_READ_AHEAD))
        for k in range(0, node.n_rows if exact else _N_RANDOM_PIVOTS, 4):
            # Random pivots go left and right in turn, to cut off a rare value at either end.
            t0 = lanes.add(lanes.load_bytes(codes, pivots[k]), 1)
            t1 = lanes.add(lanes.load_bytes(codes, pivots[k + 1]), int(exact))
            t2 = lanes.add(lanes.load_bytes(codes, pivots[k + 2]), 1)
            t3 = lanes.add(lanes.load_bytes(codes, pivots[k + 3]), int(exact))
            gain = lanes.maximum(gain, _gain_at(codes, search, node, t0, t1, t2, t3))
        if not exact:
            t0, t1 = _ends(codes, search.heavy[0, :n_high])
            t2, t3 = _ends(codes, search.heavy[1, :n_low])
            gain = lanes.maximum(gain, _gain_at(codes, search, node, t0, t1, t2, t3))
        gain = lanes.where_below(lanes.count_from(done), problem.n_tried, gain, 0)
        best_first = lanes.where_below(best, gain, first, best_first)
        best = lanes.maximum(best, gain)
        first += LANES
        while first >= n_slots:
            first -= n_slots

    lanes.store(search.finalists, 0, best_first)
    best = lanes.tag(best, lanes.count_from(0))
    n_finalists = 1 if exact else 2 if node.n_rows <= 32 else 4
    for k in range(n_finalists):
        top = lanes.largest(best)
        if top < N_CODES:
            return k
        slot = search.finalists[top & 255] + (top & 255)
        search.deck[k] = slot if slot < n_slots else slot - n_slots
        best = lanes.where_below(best, top, best, 0)
    return n_finalists
