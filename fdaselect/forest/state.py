"""The arrays that the kernels read and write."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .strips import WIDTH

N_CODES = 256  # the values of a byte
N_CUTS = 12  # thresholds at which the shortlist tries each slot: three rounds of `CUTS_AT_ONCE`
# In quarters of the mean distance from the node's mean. Up to 9 these are the best four bands for
# one side of a normal outcome; the others keep outliers apart.
BAND_EDGES = (3, 5, 9, 16, 32, 63)
N_BANDS = 2 * (len(BAND_EDGES) + 1)
TILE = 16  # rows and columns that are transposed at once: the bytes in a vector of 128 bits
MAX_BATCH = 255  # rows, so that a byte holds their count
MAX_SPLIT_ROWS = 8192
"""A larger node picks its split from evenly spaced rows, so that packed sums stay precise."""

Indices = NDArray[np.uint32]


class Problem(NamedTuple):
    """What one forest is grown on. A feature is a column of `codes`, or the shadow of one."""

    codes: NDArray[np.uint8]  # flat: (rows, columns)
    categorical: NDArray[np.bool_]  # by column
    y: NDArray[np.float32]  # standardised, or the class
    n_classes: int  # 0 for regression
    strata: Indices  # by row: its class, even where classes are fitted as numbers
    clusters: Indices
    training: Indices
    held_out: Indices
    quota: NDArray[np.int64]  # by class: training rows taken into each pool
    available: NDArray[np.int64]  # by class: training rows in all
    loss_weight: NDArray[np.float32]  # by class
    donors: Indices  # by row: where its shadows are read
    sources: Indices  # by feature: its column, plus the number of columns for a shadow
    tiles: tuple[Indices, Indices]  # where the tiles begin that hold a column; and a shadow
    group_starts: Indices  # by feature: its stretch of `group_ids`
    group_ids: Indices
    n_tried: int
    min_split: int  # a node of this weight or less is a leaf
    max_depth: int  # and so is a node this deep


class Pool(NamedTuple):
    """The rows that a few trees share, with the features shuffled into slots.

    Shuffling makes any run of neighbouring slots a random draw of features, which a node reads
    with whole-vector loads. Held-out rows follow the pooled ones.
    """

    codes: NDArray[np.uint8]  # flat: rows of `stride` slots, the first few repeated at the end
    stride: int
    features: Indices  # by slot
    sources: Indices  # by slot
    transposed: NDArray[np.uint8]  # flat: (columns and their shadows, rows of a tile)
    transposed_starts: NDArray[np.int64]  # by slot
    tile_starts: NDArray[np.int64]  # (3, TILE): in the problem, the pool and `transposed`
    rows: Indices  # the row of the problem
    y: NDArray[np.float32]
    clusters: Indices  # numbered from 0 within the pool
    cluster_numbers: NDArray[np.int64]
    draws: NDArray[np.int32]  # by cluster: times drawn for the current tree
    weights: NDArray[np.int32]  # the same, by row
    category_slots: Indices
    category_stats: NDArray[np.float64]  # (3, N_CODES)
    category_ranks: NDArray[np.uint8]  # by row, of the column that was ranked last
    class_counts: NDArray[np.int64]  # (2, classes)


class Tree(NamedTuple):
    """One tree. The right child follows the left one; a leaf has child 0."""

    slot: Indices
    threshold: NDArray[np.uint8]  # codes up to this one go left
    child: Indices
    depth: Indices
    vote: NDArray[np.float32]  # a leaf's mean, or its class
    start: Indices  # the node's stretch of rows
    end: Indices
    preorder: Indices  # the inner nodes, each before its descendants, left before right
    stack: Indices
    bag: Indices
    out_of_bag: Indices
    spare: Indices


class SplitSearch(NamedTuple):
    """Scratch space for finding one node's split."""

    offsets: NDArray[np.uint64]  # where each row starts in the pool's codes
    y: NDArray[np.float32]
    weights: NDArray[np.int32]
    extreme: NDArray[np.uint64]  # (2, rows): offsets of rows far above, and far below, the mean
    packed: NDArray[np.int32]  # by row: its weighted centred outcome, above its weight
    class_weight: NDArray[np.int64]
    left_weight: NDArray[np.int64]  # by class
    histogram: NDArray[np.int32]  # by code; all 0 between scans, as is `used_codes`
    used_codes: NDArray[np.uint64]  # a bit each
    same_code: Indices  # by row: the one before it with its code, counted from 1
    bands: Indices  # by row: its class, or its band of outcomes
    copies: Indices  # by row: times listed
    band_sizes: NDArray[np.int64]
    band_starts: NDArray[np.int64]
    band_sums: NDArray[np.float64]
    listed: NDArray[np.uint64]  # the offsets, band by band
    batch_ends: NDArray[np.uint64]
    batch_values: NDArray[np.float32]
    pivots: NDArray[np.uint64]
    cuts: NDArray[np.int8]  # flat: (cuts, slots of a strip)
    counts: NDArray[np.uint8]  # flat: (batches, cuts, slots of a strip)
    finalists: NDArray[np.int32]
    candidates: Indices  # the slots, for drawing a few without replacement


class Routes(NamedTuple):
    """Scratch space for sending rows down a tree."""

    row: Indices  # this and the next two: one entry per row still on its way
    donor: Indices
    node: Indices
    leaf_of: Indices  # by row
    loss: NDArray[np.float32]  # by row, before any permutation
    shuffled: Indices
    permuted: NDArray[np.uint8]  # by node: it splits on the group being permuted
    first_link: NDArray[np.int32]  # by group: the head of its list of nodes, or -1
    next_link: NDArray[np.int32]
    linked_node: Indices
    used_groups: Indices


class Totals(NamedTuple):
    """Sums over trees."""

    importance: NDArray[np.float64]  # by group
    squares: NDArray[np.float64]
    votes: NDArray[np.float64]  # (rows, outputs), from trees that did not see the row
    n_votes: NDArray[np.float64]


class Workspace(NamedTuple):
    """All that one thread writes while it grows trees, allocated once since kernels cannot."""

    pool: Pool
    tree: Tree
    search: SplitSearch
    routes: Routes


def _zeros(kind: type, size: int, *names: str) -> dict[str, Any]:
    return {name: np.zeros(size, kind) for name in names}


def allocate_workspace(problem: Problem, n_groups: int) -> Workspace:
    """Allocate the scratch space of one thread."""
    n_rows = int(problem.quota.sum()) + len(problem.held_out) + 1
    n_slots, n_nodes, n_outputs = len(problem.sources), 2 * n_rows, len(problem.quota)
    n_links = n_rows * int(np.diff(problem.group_starts).max())
    n_split_rows = min(n_rows, MAX_SPLIT_ROWS) + 1
    n_bands = max(n_outputs, N_BANDS, N_CUTS)
    n_batches = n_bands + MAX_SPLIT_ROWS // MAX_BATCH
    n_padded = (n_slots + WIDTH + TILE - 1) // TILE * TILE
    # An odd number of cache lines, or the rows of a node would evict each other.
    stride = 64 * ((n_padded + 63) // 64 | 1)

    pool = Pool(
        codes=np.empty(n_rows * stride, np.uint8),
        stride=stride,
        transposed=np.empty(2 * len(problem.categorical) * TILE, np.uint8),
        transposed_starts=np.zeros(n_padded, np.int64),
        tile_starts=np.zeros((3, TILE), np.int64),
        y=np.zeros(n_rows, np.float32),
        cluster_numbers=np.zeros(len(problem.y), np.int64),
        category_stats=np.zeros((3, N_CODES)),
        category_ranks=np.zeros(n_rows, np.uint8),
        class_counts=np.zeros((2, n_outputs), np.int64),
        **_zeros(np.uint32, n_padded, "features", "sources", "category_slots"),
        **_zeros(np.uint32, n_rows, "rows", "clusters"),
        **_zeros(np.int32, n_rows, "draws", "weights"),
    )
    tree = Tree(
        threshold=np.zeros(n_nodes, np.uint8),
        vote=np.zeros(n_nodes, np.float32),
        **_zeros(np.uint32, n_nodes, "slot", "child", "depth", "start", "end"),
        **_zeros(np.uint32, n_rows, "preorder", "stack", "bag", "out_of_bag", "spare"),
    )
    search = SplitSearch(
        offsets=np.zeros(n_split_rows, np.uint64),
        y=np.zeros(n_split_rows, np.float32),
        weights=np.zeros(n_split_rows, np.int32),
        extreme=np.zeros((2, n_split_rows), np.uint64),
        packed=np.zeros(n_split_rows, np.int32),
        used_codes=np.zeros(N_CODES // 64, np.uint64),
        **_zeros(np.int64, n_outputs, "class_weight", "left_weight"),
        **_zeros(np.uint32, n_split_rows, "bands", "copies", "same_code"),
        **_zeros(np.int64, n_bands, "band_sizes", "band_starts"),
        band_sums=np.zeros(n_bands),
        listed=np.empty(MAX_SPLIT_ROWS, np.uint64),
        batch_ends=np.zeros(n_batches, np.uint64),
        batch_values=np.zeros(n_batches, np.float32),
        pivots=np.zeros(N_CUTS, np.uint64),
        cuts=np.zeros(N_CUTS * WIDTH, np.int8),
        counts=np.empty(n_batches * N_CUTS * WIDTH, np.uint8),
        candidates=np.zeros(n_slots, np.uint32),
        **_zeros(np.int32, N_CODES, "histogram", "finalists"),
    )
    routes = Routes(
        loss=np.zeros(n_rows, np.float32),
        permuted=np.zeros(n_nodes, np.uint8),
        first_link=np.full(n_groups, -1, np.int32),
        next_link=np.zeros(n_links, np.int32),
        linked_node=np.zeros(n_links, np.uint32),
        used_groups=np.zeros(n_groups, np.uint32),
        **_zeros(np.uint32, n_rows, "row", "donor", "node", "leaf_of", "shuffled"),
    )
    return Workspace(pool, tree, search, routes)


def allocate_totals(problem: Problem, n_groups: int) -> Totals:
    """Allocate sums over no trees as yet."""
    n_rows = len(problem.y)
    votes = np.zeros((n_rows, max(problem.n_classes, 1)))
    return Totals(np.zeros(n_groups), np.zeros(n_groups), votes, np.zeros(n_rows))
