"""The arrays that the kernels read and write."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .jit import Struct

N_CODES = 256  # the values of a byte
WIDTH = 32  # slots in a strip: the bytes in a vector of AVX2
N_CUTS = 12  # thresholds at which each slot is tried; AVX2 has registers for their counts
LANES = 16  # numbers of 32 bits in a vector of 512
N_COUNTS = N_CUTS * WIDTH
TILE_ROWS = 16  # that are transposed at once: the bytes in 128 bits, within which shuffles are fast
TILE_COLUMNS = 64  # the bytes in a cache line
MAX_SMALL_SPLITS = 15  # of a tree whose importance is exact; the cost grows with their square
MAX_WEIGHT = 255  # of a row or a batch, so that a byte holds it
MAX_SPLIT_ROWS = 8192
"""A larger node picks its split from evenly spaced rows, so that packed sums stay precise."""

# In quarters of the mean distance from the node's mean. Up to 9 these are the best four bands for
# one side of a normal outcome; the others keep outliers apart.
_BAND_EDGES = np.array([3, 5, 9, 16, 32, 63])
_BANDS = np.searchsorted(np.sort(np.r_[-_BAND_EDGES, 0, _BAND_EDGES]), np.arange(-64, 64), "right")

Indices = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Problem(Struct):
    """What one forest is grown on. A feature is a column of `codes`, or the shadow of one."""

    codes: NDArray[np.uint8]  # (rows, columns)
    categorical: NDArray[np.uint8]  # by column
    y: NDArray[np.float32]  # standardised, or the class
    n_classes: int  # 0 for regression
    strata: Indices  # by row: its class, even where classes are fitted as numbers
    clusters: Indices
    training: Indices  # in the order of `y`, which every node's rows then keep
    held_out: Indices
    quota: Indices  # by class: training rows taken into each pool
    available: Indices  # by class: training rows in all
    loss_weight: NDArray[np.float32]  # by class
    donors: Indices  # by row: where its shadows are read
    sources: Indices  # by feature: its column, plus the number of columns for a shadow
    tiles: Indices  # where the tiles begin that hold a column
    shadow_tiles: Indices
    group_starts: Indices  # by feature: its stretch of `group_ids`
    group_ids: Indices
    n_tried: int
    min_split: int  # a node of this weight or less is a leaf
    max_depth: int  # and so is a node this deep


@dataclass(frozen=True, eq=False)
class Pool(Struct):
    """The rows that a few trees share, with the features shuffled into slots.

    Shuffling makes any run of neighbouring slots a random draw of features, which a node reads
    with whole-vector loads. Held-out rows follow the pooled ones.
    """

    codes: NDArray[np.uint8]  # rows of `stride` slots, the first few repeated at the end
    stride: int
    features: Indices  # by slot
    sources: Indices  # by slot
    transposed: NDArray[np.uint8]  # the tiles of the columns, and then of their shadows
    transposed_starts: NDArray[np.int64]  # by slot
    tile_starts: NDArray[np.int64]  # by row of a tile: where it starts in the problem, or the pool
    rows: Indices  # the row of the problem
    y: NDArray[np.float32]
    clusters: Indices  # numbered from 0 within the pool
    cluster_numbers: Indices
    draws: Indices  # by cluster: times drawn for the current tree
    weights: Indices  # the same, by row
    wanted: Indices  # this and the next by class: rows still to be drawn, and to be drawn from
    remaining: Indices
    category_slots: Indices
    category_means: NDArray[np.float64]  # this and the next two by code
    category_weights: Indices
    category_order: Indices
    category_ranks: NDArray[np.uint8]  # by row, of the column that was ranked last


@dataclass(frozen=True, eq=False)
class Tree(Struct):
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


@dataclass(frozen=True, eq=False)
class SplitSearch(Struct):
    """Scratch space for finding one node's split."""

    offsets: NDArray[np.int64]  # where each row starts in the pool's codes
    y: NDArray[np.float32]  # less the node's lowest
    weights: NDArray[np.uint8]
    packed: Indices  # by row: its weighted centred outcome, above its weight
    class_weight: Indices
    left_weight: Indices  # by class
    histogram: Indices  # by code; all 0 between scans, as is `used_codes`
    used_codes: NDArray[np.int64]  # a bit each
    same_code: Indices  # by row: the one before it with its code, counted from 1
    bands: NDArray[np.int64]  # by distance from the node's mean; see `_BAND_EDGES`
    batch_ends: Indices
    batch_weights: Indices
    batch_values: NDArray[np.float32]
    pivots: NDArray[np.int64]
    cuts: NDArray[np.int8]  # (cuts, slots of a strip)
    counts: NDArray[np.uint8]  # (batches, cuts, slots of a strip)
    finalists: Indices
    candidates: Indices  # the slots, for drawing a few without replacement


@dataclass(frozen=True, eq=False)
class Routes(Struct):
    """Scratch space for sending rows down a tree."""

    row: Indices  # this and the next two: one entry per row still on its way
    donor: Indices
    node: Indices
    leaf_of: Indices  # by row
    loss: NDArray[np.float32]  # by row, before any permutation
    shuffled: Indices
    permuted: NDArray[np.uint8]  # by node: it splits on the group being permuted
    first_link: Indices  # by group: the head of its list of nodes, or -1
    next_link: Indices
    linked_node: Indices
    used_groups: Indices
    # The rest are for a small tree, and (nodes, out-of-bag rows).
    table: NDArray[np.float32]  # whether the row goes right; in a leaf, the rise in its loss there
    own_reach: NDArray[np.float32]  # whether it passes the nodes above that are not permuted
    donor_reach: NDArray[np.float32]  # and those that are
    row_rises: NDArray[np.float32]  # by out-of-bag row: the rise in its loss, over all donors


@dataclass(frozen=True, eq=False)
class Totals(Struct):
    """Sums over trees."""

    importance: NDArray[np.float64]  # by group
    squares: NDArray[np.float64]
    donor_variance: NDArray[np.float64]  # of the small trees' importance, had donors been drawn
    votes: NDArray[np.float64]  # (rows, outputs), from trees that did not see the row
    n_votes: NDArray[np.float64]

    def add(self, other: "Totals") -> None:
        for name in ("importance", "squares", "donor_variance", "votes", "n_votes"):
            getattr(self, name)[...] += getattr(other, name)


@dataclass(frozen=True, eq=False)
class Random(Struct):
    """The generator of random numbers."""

    state: NDArray[np.uint64]


class Workspace(NamedTuple):
    """All that one thread writes while it grows trees, allocated once since kernels cannot."""

    pool: Pool
    tree: Tree
    search: SplitSearch
    routes: Routes


def _zeros(kind: type, size: int, *names: str) -> dict[str, Any]:
    return {name: np.zeros(size, kind) for name in names}


def _aligned_bytes(size: int) -> NDArray[np.uint8]:
    """From the start of a cache line, so that no whole vector lies across two."""
    memory = np.empty(size + TILE_COLUMNS, np.uint8)
    return memory[-memory.ctypes.data % TILE_COLUMNS :][:size]


def allocate_workspace(problem: Problem, n_groups: int) -> Workspace:
    """Allocate the scratch space of one thread."""
    n_rows = int(problem.quota.sum()) + len(problem.held_out) + 1
    n_slots, n_nodes, n_outputs = len(problem.sources), 2 * n_rows, len(problem.quota)
    n_links = n_rows * int(np.diff(problem.group_starts).max())
    n_cells = (2 * MAX_SMALL_SPLITS + 1) * (n_rows + LANES)
    n_split_rows = min(n_rows, MAX_SPLIT_ROWS) + 1
    n_lines, n_tiles = (-(-n // TILE_COLUMNS) for n in (n_slots + WIDTH, len(problem.categorical)))
    # An odd number of cache lines, or the rows of a node would evict each other.
    n_padded, stride = TILE_COLUMNS * n_lines, TILE_COLUMNS * (n_lines | 1)

    pool = Pool(
        codes=_aligned_bytes(n_rows * stride),
        stride=stride,
        transposed=_aligned_bytes(2 * n_tiles * TILE_COLUMNS * TILE_ROWS),
        transposed_starts=np.zeros(n_padded, np.int64),
        tile_starts=np.zeros(TILE_ROWS, np.int64),
        y=np.zeros(n_rows, np.float32),
        cluster_numbers=np.zeros(len(problem.y), np.int32),
        category_means=np.zeros(N_CODES),
        category_ranks=np.zeros(n_rows, np.uint8),
        **_zeros(np.int32, N_CODES, "category_weights", "category_order"),
        **_zeros(np.int32, n_outputs, "wanted", "remaining"),
        **_zeros(np.int32, n_padded, "features", "sources", "category_slots"),
        **_zeros(np.int32, n_rows, "rows", "clusters", "draws", "weights"),
    )
    tree = Tree(
        threshold=np.zeros(n_nodes, np.uint8),
        vote=np.zeros(n_nodes, np.float32),
        **_zeros(np.int32, n_nodes, "slot", "child", "depth", "start", "end"),
        **_zeros(np.int32, n_rows, "preorder", "stack", "bag", "out_of_bag", "spare"),
    )
    search = SplitSearch(
        offsets=np.zeros(n_split_rows, np.int64),
        weights=np.zeros(n_split_rows, np.uint8),
        used_codes=np.zeros(N_CODES // 64, np.int64),
        bands=_BANDS,
        pivots=np.zeros(N_CUTS, np.int64),
        cuts=np.zeros(N_COUNTS, np.int8),
        counts=_aligned_bytes(n_split_rows * N_COUNTS),
        candidates=np.zeros(n_slots, np.int32),
        **_zeros(np.float32, n_split_rows, "y", "batch_values"),
        **_zeros(np.int32, n_outputs, "class_weight", "left_weight"),
        **_zeros(np.int32, n_split_rows, "packed", "same_code", "batch_ends", "batch_weights"),
        **_zeros(np.int32, N_CODES, "histogram", "finalists"),
    )
    routes = Routes(
        loss=np.zeros(n_rows, np.float32),
        permuted=np.zeros(n_nodes, np.uint8),
        first_link=np.full(n_groups, -1, np.int32),
        used_groups=np.zeros(n_groups, np.int32),
        **_zeros(np.float32, n_cells, "table", "own_reach", "donor_reach"),
        row_rises=np.zeros(n_rows + LANES, np.float32),
        **_zeros(np.int32, n_links, "next_link", "linked_node"),
        **_zeros(np.int32, n_rows, "row", "donor", "node", "leaf_of", "shuffled"),
    )
    return Workspace(pool, tree, search, routes)


def allocate_totals(problem: Problem, n_groups: int) -> Totals:
    """Allocate sums over no trees as yet."""
    n_rows = len(problem.y)
    votes = np.zeros((n_rows, max(problem.n_classes, 1)))
    by_group = _zeros(np.float64, n_groups, "importance", "squares", "donor_variance")
    return Totals(**by_group, votes=votes, n_votes=np.zeros(n_rows))
