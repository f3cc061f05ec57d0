"""A node's rows in batches of about one outcome, so that the shortlist need only count rows.

A row is listed once for each time that it was drawn. Classes are batched exactly.
"""

import numpy as np

from .jit import inner
from .packing import NodeStats
from .state import BAND_EDGES, MAX_BATCH, MAX_SPLIT_ROWS, N_BANDS, N_CUTS, Problem, SplitSearch

_BAND_OF = np.searchsorted(BAND_EDGES, np.arange(BAND_EDGES[-1] + 1), side="right").astype(
    np.uint32
)


@inner
def _band_rows(problem: Problem, search: SplitSearch, node: NodeStats) -> int:
    """Fill `search.bands` with each row's class, or bin of outcomes. Returns their number."""
    y, bands = search.y, search.bands
    if problem.n_classes:
        for i in range(node.n_rows):
            bands[i] = np.uint32(y[i])
        return problem.n_classes
    if node.n_rows <= N_CUTS:
        for i in range(node.n_rows):
            bands[i] = i
        return node.n_rows
    quarters = 4 * node.weight / node.spread
    for i in range(node.n_rows):
        distance = np.uint64(min(abs(y[i] - node.mean) * quarters, len(_BAND_OF) - 1))
        bands[i] = 2 * _BAND_OF[distance] + (y[i] > node.mean)
    return N_BANDS


@inner
def _tally_bands(search: SplitSearch, node: NodeStats, n_bands: int) -> tuple[int, float]:
    """Fill each band's size and sum of centred outcomes. Returns the totals of both."""
    for band in range(n_bands):
        search.band_sizes[band] = search.band_sums[band] = 0
    # A node can be heavier than the list is long, and then only every other draw is listed.
    halvings = drawn = 0
    while node.weight >> halvings > MAX_SPLIT_ROWS:
        halvings += 1
    for i in range(node.n_rows):
        copies = search.copies[i] = ((drawn + search.weights[i]) >> halvings) - (drawn >> halvings)
        drawn += search.weights[i]
        search.band_sizes[search.bands[i]] += copies
        search.band_sums[search.bands[i]] += copies * (search.y[i] - node.mean)
    total = 0.0
    for band in range(n_bands):
        total += search.band_sums[band]
    return drawn >> halvings, total


@inner
def make_batches(problem: Problem, search: SplitSearch, node: NodeStats) -> tuple[int, int]:
    """List the node's rows band by band, and cut each band into batches of at most `MAX_BATCH`.

    Fills `search.listed` and the batches' ends and values, and returns the counts of listed rows
    and of batches. A value is what one row adds to the output's sum, so that the listed rows add up
    to zero. Among three or more classes it is the class's size in its last batch, and 0 in the
    others.
    """
    n_bands, sizes = _band_rows(problem, search, node), search.band_sizes
    n_listed, total = _tally_bands(search, node, n_bands)
    n_batches = start = leading = 0
    while problem.n_classes and not search.class_weight[leading]:
        leading += 1
    for band in range(n_bands):
        search.band_starts[band] = start
        for first in range(0, sizes[band], MAX_BATCH):
            search.batch_ends[n_batches] = start + min(first + MAX_BATCH, sizes[band])
            if not problem.n_classes:
                centred = search.band_sums[band] / sizes[band] - total / n_listed
                search.batch_values[n_batches] = centred / node.spread
            elif node.n_outputs > 1:
                search.batch_values[n_batches] = sizes[band] * (first + MAX_BATCH >= sizes[band])
            else:
                search.batch_values[n_batches] = (band == leading) * n_listed - sizes[leading]
            n_batches += 1
        start += sizes[band]
    for i in range(node.n_rows):
        at = search.band_starts[search.bands[i]]
        search.band_starts[search.bands[i]] += search.copies[i]
        for copy in range(search.copies[i]):
            search.listed[np.uint64(at + copy)] = search.offsets[i]
    return n_listed, n_batches


@inner
def perfect_gain(search: SplitSearch, n_batches: int, n_listed: int) -> float:
    """The largest gain that is possible: that of a slot in the same order as the one output."""
    values, best = search.batch_values, 0.0
    for last in range(n_batches):
        total = weight = start = 0.0
        for batch in range(n_batches):
            size = (search.batch_ends[batch] - start) * (values[batch] <= values[last])
            total, weight = total + size * values[batch], weight + size
            start = search.batch_ends[batch]
        if weight < n_listed:
            best = max(best, total * total / (weight * (n_listed - weight)))
    return best
