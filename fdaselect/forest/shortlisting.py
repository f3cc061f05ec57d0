"""Narrowing many candidate slots to a shortlist, a strip at a time, by their gain at a few cuts.

In a small node every row's value is a cut, and the shortlist is exact. In a larger one, eight
random rows give cuts, and four more cut off the rows with extreme outcomes. Without those cuts near
the ends, trees are shallower and meet a weak predictor less often. The search ends early at a
perfect split, which a few rows soon meet among hundreds of slots.
"""

from typing import Any

import numpy as np

from . import lanes, strips
from .batching import make_batches, perfect_gain
from .jit import inner
from .lanes import LANES
from .packing import NodeStats, pack_output
from .sampling import Random, draw_below
from .state import N_CODES, N_CUTS, Pool, Problem, SplitSearch
from .strips import CUTS_AT_ONCE, WIDTH
from .vectors import prefetch, store

_N_RANDOM_PIVOTS = N_CUTS - 4  # the other four cuts enclose the extreme rows, high and low
_N_FINALISTS = 4  # slots that go on to a scan of every threshold
_BATCH_BYTES = N_CUTS * WIDTH
_READ_AHEAD = 128  # bytes: two cache lines
# In mean distances from the node's mean, which for a normal outcome are 0.8 standard deviations.
_EXTREME = 1.5  # about a ninth of normal outcomes lie beyond it on each side
_OUTLYING = 5.0  # 4 standard deviations: the farthest such row is always a pivot
_PERFECT = 1 - 1e-5  # of the largest possible gain: allows for rounding in single precision


@inner
def _choose_pivots(
    problem: Problem, search: SplitSearch, node: NodeStats, random: Random
) -> tuple[int, int]:
    """Draw the pivots, the rows whose codes serve as cuts, and list the rows of extreme outcome.

    Fills `search.pivots` and `search.extreme`. Returns the counts of high and low extreme rows.
    """
    for k in range(_N_RANDOM_PIVOTS):
        position = (k * node.n_rows + draw_below(random, node.n_rows)) // _N_RANDOM_PIVOTS
        search.pivots[k] = search.offsets[position]
    output = draw_below(random, node.n_outputs)
    if node.n_outputs > 1:
        pack_output(problem, search, node, output)
    packed, total = search.packed, np.int64(0)
    for i in range(node.n_rows):
        total += abs(np.int64(packed[i]))
    extreme = int(_EXTREME * total / node.n_rows)
    farthest, n_high, n_low = _OUTLYING * total / node.weight, 0, 0
    for i in range(node.n_rows):
        search.extreme[0, n_high] = search.extreme[1, n_low] = search.offsets[i]
        n_high += packed[i] > extreme
        n_low += packed[i] < -extreme
        if abs(packed[i]) > farthest * search.weights[i]:
            farthest = abs(packed[i]) / search.weights[i]
            search.pivots[0] = search.pivots[1] = search.offsets[i]
    return n_high, n_low


@inner
def _cut_ends(codes: Any, search: SplitSearch, offsets: Any, cut: int) -> None:
    """Store two cuts from position `cut` on: at these rows' lowest and highest codes."""
    lowest, highest = strips.full(N_CODES - 1), strips.full(0)
    for offset in offsets:
        row = strips.load(codes, offset)
        lowest, highest = strips.minimum(lowest, row), strips.maximum(highest, row)
    store(search.cuts, cut * WIDTH, strips.cut_above(lowest))
    store(search.cuts, (cut + 1) * WIDTH, strips.cut_below(highest))


@inner
def _place_cuts(codes: Any, search: SplitSearch, node: NodeStats, n_high: int, n_low: int) -> int:
    """Fill `search.cuts` for one strip, and return their number."""
    if node.n_rows <= N_CUTS:
        for k in range(node.n_rows):
            store(search.cuts, k * WIDTH, strips.cut_above(strips.load(codes, search.offsets[k])))
        return node.n_rows
    for k in range(0, _N_RANDOM_PIVOTS, 2):
        # Pivots go left and right in turn, to cut off a rare value at either end.
        left, right = strips.load(codes, search.pivots[k]), strips.load(codes, search.pivots[k + 1])
        store(search.cuts, k * WIDTH, strips.cut_above(left))
        store(search.cuts, (k + 1) * WIDTH, strips.cut_below(right))
    _cut_ends(codes, search, search.extreme[0, :n_high], _N_RANDOM_PIVOTS)
    _cut_ends(codes, search, search.extreme[1, :n_low], _N_RANDOM_PIVOTS + 2)
    return N_CUTS


@inner
def _count_above_cuts(codes: Any, search: SplitSearch, n_batches: int, n_cuts: int) -> None:
    """Fill `search.counts`: by batch, cut and slot, the rows above the cut."""
    for cut in range(0, n_cuts, CUTS_AT_ONCE):
        cuts, start = strips.load_cuts(search.cuts, cut * WIDTH), np.uint64(0)
        for batch in range(n_batches):
            counts, end = strips.no_counts(), search.batch_ends[batch]
            for i in range(start, end):
                counts = strips.count_above(counts, strips.load(codes, search.listed[i]), cuts)
            store(search.counts, batch * _BATCH_BYTES + cut * WIDTH, counts)
            start = end


@inner
def _gains_at(search: SplitSearch, cut: int, n_batches: int, n_listed: int) -> Any:
    """The gains of one cut in the front and the back half of the strip, for one output.

    Both halves are summed in one loop, so that the processor can overlap them.
    """
    front_sums = front_above = back_sums = back_above = lanes.full(0)
    for batch in range(n_batches):
        at, value = batch * _BATCH_BYTES + cut * WIDTH, search.batch_values[batch]
        counts = lanes.load_bytes(search.counts, at)
        front_sums = lanes.add_times(front_sums, counts, value)
        front_above = lanes.add(front_above, counts)
        counts = lanes.load_bytes(search.counts, at + LANES)
        back_sums = lanes.add_times(back_sums, counts, value)
        back_above = lanes.add(back_above, counts)
    front = lanes.float_gain(lanes.square(front_sums), front_above, n_listed)
    return front, lanes.float_gain(lanes.square(back_sums), back_above, n_listed)


@inner
def _class_gains_at(search: SplitSearch, start: int, n_batches: int, n_listed: int) -> Any:
    """The Gini gains of one cut in half a strip, for three or more classes.

    `start` is where that cut and half begin in each batch's counts. A class adds the square of its
    count above the cut, less what its share of the node would give.
    """
    above = squares = sums = lanes.full(0)
    for batch in range(n_batches):
        above = lanes.add(above, lanes.load_bytes(search.counts, batch * _BATCH_BYTES + start))
    for batch in range(n_batches):
        counts = lanes.load_bytes(search.counts, batch * _BATCH_BYTES + start)
        sums = lanes.add_times(sums, counts, np.float32(n_listed))
        if search.batch_values[batch]:
            sums = lanes.add_times(sums, above, -search.batch_values[batch])
            squares, sums = lanes.add_floats(squares, lanes.square(sums)), lanes.full(0)
    return lanes.float_gain(squares, above, n_listed)


@inner
def shortlist_slots(
    problem: Problem, pool: Pool, search: SplitSearch, node: NodeStats, random: Random
) -> int:
    """Try `n_tried` neighbouring slots from a random start, and shortlist the most promising.

    Puts them in `search.candidates`, and returns their number.
    """
    exact = node.n_rows <= N_CUTS
    n_high, n_low = (0, 0) if exact else _choose_pivots(problem, search, node, random)
    n_listed, n_batches = make_batches(problem, search, node)
    enough = np.float32(np.inf)
    if node.n_outputs == 1 and problem.n_tried > WIDTH and (exact or n_batches == 2):
        enough = np.float32(_PERFECT * perfect_gain(search, n_batches, n_listed))
    n_slots = len(problem.sources)
    first = draw_below(random, n_slots)
    best = best_first = lanes.full(0)
    for done in range(0, problem.n_tried, WIDTH):
        codes = pool.codes[first:]
        for i in range(done // WIDTH % 2, node.n_rows, 2):
            prefetch(codes, search.offsets[np.uint64(i)] + np.uint64(_READ_AHEAD))
        n_cuts = _place_cuts(codes, search, node, n_high, n_low)
        _count_above_cuts(codes, search, n_batches, n_cuts)
        front = back = lanes.full(0)
        for cut in range(n_cuts):
            if node.n_outputs == 1:
                found = _gains_at(search, cut, n_batches, n_listed)
            else:
                found = (
                    _class_gains_at(search, cut * WIDTH, n_batches, n_listed),
                    _class_gains_at(search, cut * WIDTH + LANES, n_batches, n_listed),
                )
            front, back = lanes.maximum(front, found[0]), lanes.maximum(back, found[1])
        for lane in (0, LANES):
            gain = back if lane else front
            gain = lanes.where_below(lanes.count_from(done + lane), problem.n_tried, gain, 0)
            best_first = lanes.where_below(best, gain, first + lane, best_first)
            best = lanes.maximum(best, gain)
        if lanes.largest(best) >= np.float32(enough).view(np.int32):
            break
        first += WIDTH
        while first >= n_slots:
            first -= n_slots

    store(search.finalists, 0, best_first)
    best = lanes.tag(best, lanes.count_from(0))
    n_finalists = 1 if exact else _N_FINALISTS
    for k in range(n_finalists):
        top = lanes.largest(best)
        if top < N_CODES:
            return k
        slot = search.finalists[top & 255] + (top & 255)
        search.candidates[k] = slot if slot < n_slots else slot - n_slots
        best = lanes.where_below(best, top, best, 0)
    return n_finalists
