"""Narrowing many candidate slots to a shortlist, a strip at a time, by their gain at a few cuts.

In a small node every row's value is a cut, and the shortlist is exact. In a larger one, eight
random rows give cuts, and four more cut off the rows with extreme outcomes. Without those cuts near
the ends, trees are shallower and meet a weak predictor less often. The search ends early at a
perfect split, which a few rows soon meet among hundreds of slots.
"""

from typing import Any

import numpy as np

from .batching import make_batches, perfect_gain
from .gains import split_gain, with_label
from .jit import inner
from .jit import vectors as v
from .packing import NodeStats
from .sampling import draw_below
from .state import N_CODES, N_COUNTS, N_CUTS, WIDTH, Pool, Problem, Random, SplitSearch

_N_RANDOM_PIVOTS = N_CUTS - 4  # the other four cuts enclose the extreme rows, high and low
_N_INNER, _N_OUTER = _N_RANDOM_PIVOTS * WIDTH, 4 * WIDTH  # counts: each is one vector
_N_FINALISTS = 4  # slots that go on to a scan of every threshold
_GAINS_AT_ONCE = 2 * WIDTH  # so that their sums stay in registers
_READ_AHEAD = 128  # bytes: two cache lines
# In mean distances from the node's mean, which for a normal outcome are 0.8 standard deviations.
_EXTREME = 1.5  # about a ninth of normal outcomes lie beyond it on each side
_OUTLYING = 5.0  # 4 standard deviations: the farthest such row is always a pivot
_PERFECT = 1 - 1e-5  # of the largest possible gain: allows for rounding in single precision


@inner
def _choose_pivots(search: SplitSearch, node: NodeStats, random: Random) -> tuple[int, int, int]:
    """Fill `search.pivots` with the rows whose codes serve as cuts, and find the extreme rows.

    Those are the rows before the first number that is returned, and from the second up to the
    third. Among three or more classes they are the rows of one class.
    """
    y, n_rows = search.y, node.n_rows
    for k in range(_N_RANDOM_PIVOTS):
        position = (k * n_rows + draw_below(random, n_rows)) // _N_RANDOM_PIVOTS
        search.pivots[k] = search.offsets[position]
    if node.has_many_classes:
        first = last = draw_below(random, n_rows)
        while first and y[first - 1] == y[last]:
            first -= 1
        while last < n_rows and y[last] == y[first]:
            last += 1
        return 0, first, last
    distance, n_low, first_high = node.spread / node.weight, 0, n_rows
    while y[n_low] < node.mean - _EXTREME * distance:
        n_low += 1
    while y[first_high - 1] > node.mean + _EXTREME * distance:
        first_high -= 1
    farthest = n_rows - 1 if y[n_rows - 1] > 2 * node.mean else 0
    if abs(y[farthest] - node.mean) > _OUTLYING * distance:
        search.pivots[0] = search.pivots[1] = search.offsets[farthest]
    return n_low, first_high, n_rows


@inner
def _strip(codes: Any, offset: int) -> Any:
    """One row's codes, from -128 to 127 since AVX2 compares only signed bytes."""
    return v.bitcast(v.load(codes, offset, WIDTH) ^ 128, np.int8)


@inner
def _cut_ends(codes: Any, search: SplitSearch, offsets: Any, cut: int) -> None:
    """Store two cuts from position `cut` on: at these rows' lowest and highest codes."""
    lowest, highest = v.full(WIDTH, 127, np.int8), v.full(WIDTH, -128, np.int8)
    for i in range(len(offsets)):
        row = _strip(codes, offsets[i])
        lowest, highest = v.minimum(lowest, row), v.maximum(highest, row)
    v.store(search.cuts, cut * WIDTH, lowest)
    v.store(search.cuts, (cut + 1) * WIDTH, highest - 1)


@inner
def _count_above_cuts(codes: Any, search: SplitSearch, n_batches: int) -> None:
    """Fill `search.counts`: by batch, cut and slot, the weight of the rows above the cut."""
    cuts, end_cuts = v.load(search.cuts, 0, _N_INNER), v.load(search.cuts, _N_INNER, _N_OUTER)
    start = 0
    for batch in range(n_batches):
        counts, end_counts = v.full(_N_INNER, 0, np.uint8), v.full(_N_OUTER, 0, np.uint8)
        for i in range(start, search.batch_ends[batch]):
            strip, weight = _strip(codes, search.offsets[i]), search.weights[i]
            counts = v.where(v.resize(strip, _N_INNER) > cuts, counts + weight, counts)
            is_above = v.resize(strip, _N_OUTER) > end_cuts
            end_counts = v.where(is_above, end_counts + weight, end_counts)
            v.prefetch(codes, search.offsets[i] + _READ_AHEAD)
        v.store(search.counts, batch * N_COUNTS, counts)
        v.store(search.counts, batch * N_COUNTS + _N_INNER, end_counts)
        start = search.batch_ends[batch]


@inner
def _gains(search: SplitSearch, node: NodeStats, first: int, n_batches: int) -> Any:
    """The gains of the cuts and slots whose counts begin at position `first` in each batch.

    Among three or more classes that is the Gini gain: a class adds the square of its weight above
    the cut, less what its share of the node would give.
    """
    above = sums = squares = v.full(_GAINS_AT_ONCE, 0, np.float32)
    for batch in range(n_batches):
        counts = v.widen(
            v.load(search.counts, batch * N_COUNTS + first, _GAINS_AT_ONCE), np.float32
        )
        above, sums = above + counts, sums + counts * search.batch_values[batch]
    if not node.has_many_classes:
        return split_gain(sums * sums, above, node.weight)
    sums = squares
    for batch in range(n_batches):
        counts = v.widen(
            v.load(search.counts, batch * N_COUNTS + first, _GAINS_AT_ONCE), np.float32
        )
        sums += counts * node.weight
        if search.batch_values[batch]:
            sums = sums - above * search.batch_values[batch]
            squares, sums = squares + sums * sums, v.full(_GAINS_AT_ONCE, 0, np.float32)
    return split_gain(squares, above, node.weight)


@inner
def shortlist_slots(
    problem: Problem, pool: Pool, search: SplitSearch, node: NodeStats, random: Random
) -> int:
    """Try `n_tried` neighbouring slots from a random start, and shortlist the most promising.

    Puts them in `search.candidates`, and returns their number.
    """
    is_small = node.n_rows <= N_CUTS
    n_low, first_high, last_high = (0, 0, 0) if is_small else _choose_pivots(search, node, random)
    n_batches, enough = make_batches(problem, search, node), np.float32(np.inf)
    if not node.has_many_classes and (is_small or n_batches == 2):
        enough = np.float32(_PERFECT * perfect_gain(search, node, n_batches))
    n_slots, n_cuts = len(problem.sources), node.n_rows if is_small else N_CUTS
    first = draw_below(random, n_slots)
    best, best_first = v.full(WIDTH, 0, np.float32), v.full(WIDTH, 0, np.int32)
    for done in range(0, problem.n_tried, WIDTH):
        codes = pool.codes[first:]
        if is_small:
            for k in range(N_CUTS):
                offset = search.offsets[min(k, n_cuts - 1)]
                v.store(search.cuts, k * WIDTH, _strip(codes, offset))
        else:
            # Pivots go left and right in turn, to cut off a rare value at either end. Below the
            # lowest code a cut wraps round to the highest, which splits off nothing either.
            for k in range(_N_RANDOM_PIVOTS):
                v.store(search.cuts, k * WIDTH, _strip(codes, search.pivots[k]) - k % 2)
            _cut_ends(codes, search, search.offsets[:n_low], _N_RANDOM_PIVOTS)
            _cut_ends(codes, search, search.offsets[first_high:last_high], _N_RANDOM_PIVOTS + 2)
        _count_above_cuts(codes, search, n_batches)
        gain = v.full(WIDTH, 0, np.float32)
        for at in range(0, n_cuts * WIDTH, _GAINS_AT_ONCE):
            gain = v.maximum(gain, v.fold_maximum(_gains(search, node, at, n_batches), WIDTH))
        is_better = (gain > best) & (v.arange(WIDTH) < problem.n_tried - done)
        best, best_first = v.where(is_better, gain, best), v.where(is_better, first, best_first)
        if v.largest(best) >= enough:
            break
        first += WIDTH
        while first >= n_slots:
            first -= n_slots

    v.store(search.finalists, 0, best_first)
    ranking = with_label(best, v.arange(WIDTH))
    n_finalists = 1 if is_small else _N_FINALISTS
    for k in range(n_finalists):
        top = v.largest(ranking)
        if top < N_CODES:
            return k
        slot = search.finalists[top & 255] + (top & 255)
        search.candidates[k] = slot if slot < n_slots else slot - n_slots
        ranking = v.where(ranking < top, ranking, 0)
    return n_finalists
