"""Growing one tree by recursive partitioning (Breiman, Friedman, Olshen and Stone, 1984)."""

import numpy as np

from .jit import inlined, inner
from .packing import pack_node
from .sampling import Random
from .splitting import best_split
from .state import N_CODES, Indices, Pool, Problem, SplitSearch, Tree


@inner
def partition(pool: Pool, tree: Tree, rows: Indices, node: int) -> tuple[int, int]:
    """Move the rows that go left to the front.

    Returns their number, and the code halfway between the two sides.
    """
    codes, threshold = pool.codes[tree.slot[node] :], tree.threshold[node]
    n_left = n_right = below = 0
    above = N_CODES
    for row in rows:
        code = codes[np.uint64(row * pool.stride)]
        goes_left = int(code <= threshold)
        rows[np.uint64(n_left)] = tree.spare[np.uint64(n_right)] = row
        n_left += goes_left
        n_right += 1 - goes_left
        below = max(below, code * goes_left)
        above = min(above, code + N_CODES * goes_left)
    for i in range(n_right):
        rows[np.uint64(n_left + i)] = tree.spare[i]
    return n_left, (below + above - 1) // 2


@inner
def assign_child_rows(tree: Tree, node: int, n_left: int) -> None:
    """Give the first `n_left` of the node's rows to its left child, and the rest to its right."""
    left = tree.child[node]
    tree.start[left], tree.end[left + 1] = tree.start[node], tree.end[node]
    tree.end[left] = tree.start[left + 1] = tree.start[node] + n_left


@inner
def _leaf_value(problem: Problem, pool: Pool, search: SplitSearch, rows: Indices) -> float:
    """The weighted mean outcome of these rows, or their most common class."""
    if not problem.n_classes:
        total = weight = 0.0
        for row in rows:
            total += pool.weights[row] * pool.y[row]
            weight += pool.weights[row]
        return total / weight
    for k in range(problem.n_classes):
        search.class_weight[k] = 0
    winner = np.uint32(pool.y[rows[0]])
    for row in rows:
        label = np.uint32(pool.y[row])
        search.class_weight[label] += pool.weights[row]
        winner = label if search.class_weight[label] > search.class_weight[winner] else winner
    return float(winner)


@inner
def _is_too_small(problem: Problem, pool: Pool, rows: Indices) -> bool:
    """Whether a node is a leaf by its size: one row, or a weight of at most `min_split`."""
    if len(rows) > problem.min_split:
        return False
    weight = 0
    for row in rows:
        weight += pool.weights[row]
    return weight <= problem.min_split or len(rows) == 1


@inlined
def grow_tree(
    problem: Problem, pool: Pool, tree: Tree, search: SplitSearch, n_in_bag: int, random: Random
) -> int:
    """Grow a tree on the bag, and return its number of inner nodes."""
    tree.start[0], tree.end[0], tree.stack[0] = 0, n_in_bag, 0
    n_waiting, n_inner = 1, 0
    while n_waiting:
        n_waiting -= 1
        node = tree.stack[n_waiting]
        rows = tree.bag[tree.start[node] : tree.end[node]]
        slot, threshold = -1, 0
        if tree.depth[node] < problem.max_depth and not _is_too_small(problem, pool, rows):
            packed = pack_node(problem, pool, search, rows)
            if packed.n_outputs:
                slot, threshold = best_split(problem, pool, search, packed, random)
        if slot < 0:
            tree.child[node], tree.vote[node] = 0, _leaf_value(problem, pool, search, rows)
            continue
        left = 2 * n_inner + 1
        tree.slot[node], tree.threshold[node], tree.child[node] = slot, threshold, left
        n_left, tree.threshold[node] = partition(pool, tree, rows, node)
        assign_child_rows(tree, node, n_left)
        tree.depth[left] = tree.depth[left + 1] = tree.depth[node] + 1
        tree.preorder[n_inner] = node
        n_inner += 1
        tree.stack[n_waiting], tree.stack[n_waiting + 1] = left + 1, left
        n_waiting += 2
    return n_inner
