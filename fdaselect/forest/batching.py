"""A node's rows in batches of about one outcome, so that the screen need only count rows.

A row is listed once for each time that it was drawn. Classes are batched exactly.
"""

import numpy as np

from .jit import inner
from .packing import Node
from .state import MAX_BATCH, MAX_SPLIT_ROWS, N_BANDS, N_CUTS, Problem, Search

# In quarters of the mean distance from the node's mean. Up to 9 these are the best four bands for
# one side of a normal outcome; the others keep outliers apart.
_BAND_EDGES = (3, 5, 9, 16, 32, 63)
_BAND_OF = np.searchsorted(_BAND_EDGES, np.arange(64), side="right").astype(np.uint32)
_EXACT_FLOATS = 2.0**24


@inner
def _band_rows(problem: Problem, search: Search, node: Node) -> int:
    """Give each row its band, and return the number of bands."""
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
def make_batches(problem: Problem, search: Search, node: Node) -> tuple[int, int]:
    """Fill `search.listed` and the batches' ends and values. Returns the counts of both."""
    n_bands, ends, sums = _band_rows(problem, search, node), search.band_ends, search.band_sums
    for band in range(n_bands):
        ends[band] = sums[band] = 0
    # Clusters can make a node heavier than the list is long, and then every other draw is listed.
    halvings = 0
    while node.weight >> halvings > MAX_SPLIT_ROWS:
        halvings += 1
    drawn = 0
    for i in range(node.n_rows):
        copies = search.copies[i] = ((drawn + search.weights[i]) >> halvings) - (drawn >> halvings)
        drawn += search.weights[i]
        ends[search.bands[i]] += copies
        sums[search.bands[i]] += copies * (search.y[i] - node.mean)

    n_batches = n_listed = 0
    for band in range(n_bands):
        size, ends[band] = ends[band], n_listed
        for first in range(0, size, MAX_BATCH):
            search.batch_ends[n_batches] = n_listed + min(first + MAX_BATCH, size)
            _set_values(problem, search, node, n_batches, band, size)
            n_batches += 1
        n_listed += size
    for i in range(node.n_rows):
        at = ends[search.bands[i]]
        ends[search.bands[i]] += search.copies[i]
        for copy in range(search.copies[i]):
            search.listed[np.uint64(at + copy)] = search.offsets[i]
    return n_listed, n_batches


@inner
def _set_values(
    problem: Problem, search: Search, node: Node, batch: int, band: int, size: int
) -> None:
    """What one row of the batch adds to the centred sum of each output."""
    if not problem.n_classes:
        mean = search.band_sums[band] / size
        search.batch_values[0, batch] = np.rint(mean * _EXACT_FLOATS / node.spread)
    output = 0
    for k in range(problem.n_classes):
        if search.class_weight[k]:
            centred = (k == band) - search.class_weight[k] / node.weight
            search.batch_values[output, batch] = np.rint(centred * _EXACT_FLOATS / node.weight)
            output += 1
