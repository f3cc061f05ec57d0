"""Growing one tree by recursive partitioning (Breiman, Friedman, Olshen and Stone, 1984)."""

from .jit import inlined, inner
from .packing import pack_node
from .sampling import draw_below
from .splitting import best_split
from .state import N_CODES, Indices, Pool, Problem, Random, SplitSearch, Tree


@inner
def partition(pool: Pool, tree: Tree, rows: Indices, node: int) -> int:
    """Share the node's stretch of `rows` between its children. Each side keeps its order.

    Returns the code halfway between the two sides.
    """
    codes, threshold = pool.codes[tree.slot[node] :], tree.threshold[node]
    start, end, left = tree.start[node], tree.end[node], tree.child[node]
    middle, n_right, below, above = start + 0, 0, 0, N_CODES
    for i in range(start, end):
        row = rows[i]
        code = codes[row * pool.stride]
        goes_left = code <= threshold
        rows[middle] = tree.spare[n_right] = row
        middle, n_right = middle + goes_left, n_right + 1 - goes_left
        below, above = max(below, code * goes_left), min(above, code + N_CODES * goes_left)
    for i in range(n_right):
        rows[middle + i] = tree.spare[i]
    tree.start[left], tree.end[left + 1] = start, end
    tree.end[left] = tree.start[left + 1] = middle
    return (below + above - 1) // 2


@inner
def _leaf_value(problem: Problem, pool: Pool, rows: Indices, random: Random) -> float:
    """The weighted mean outcome of these rows, or their most common class."""
    total, weight = 0.0, 0
    if not problem.n_classes:
        for i in range(len(rows)):
            total += pool.weights[rows[i]] * pool.y[rows[i]]
            weight += pool.weights[rows[i]]
        return total / weight
    winner = label = pool.y[rows[0]]
    most = n_tied = 0
    for i in range(len(rows) if pool.y[rows[len(rows) - 1]] != label else 0):
        weight = weight * (pool.y[rows[i]] == label) + pool.weights[rows[i]]
        label = pool.y[rows[i]]
        if weight >= most:
            most, n_tied = weight, n_tied * (weight == most) + 1
            winner = label if n_tied == 1 or not draw_below(random, n_tied) else winner
    return winner  # type: ignore[no-any-return]


@inner
def _is_leaf(problem: Problem, pool: Pool, rows: Indices) -> bool:
    """Whether a node has only one outcome, or a weight of at most `min_split`."""
    if pool.y[rows[0]] == pool.y[rows[len(rows) - 1]]:
        return True
    if len(rows) > problem.min_split:
        return False
    weight = 0
    for i in range(len(rows)):
        weight += pool.weights[rows[i]]
    return weight <= problem.min_split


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
        if tree.depth[node] < problem.max_depth and not _is_leaf(problem, pool, rows):
            packed = pack_node(problem, pool, search, rows)
            if packed.spread:
                slot, threshold = best_split(problem, pool, search, packed, random)
        if slot < 0:
            tree.child[node], tree.vote[node] = 0, _leaf_value(problem, pool, rows, random)
            continue
        left = 2 * n_inner + 1
        tree.slot[node], tree.threshold[node], tree.child[node] = slot, threshold, left
        tree.threshold[node] = partition(pool, tree, tree.bag, node)
        tree.depth[left] = tree.depth[left + 1] = tree.depth[node] + 1
        tree.preorder[n_inner] = node
        n_inner += 1
        tree.stack[n_waiting], tree.stack[n_waiting + 1] = left + 1, left
        n_waiting += 2
    return n_inner
