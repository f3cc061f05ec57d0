"""A finished tree's votes for the rows that it did not see, and its loss on them."""

import numpy as np

from .jit import inner
from .sampling import class_of
from .state import Pool, Problem, Routes, Totals, Tree
from .tree import partition


@inner
def route(pool: Pool, tree: Tree, routes: Routes, n_moving: int) -> None:
    """Send the first `n_moving` rows of `routes` on to their leaves, into `routes.leaf_of`.

    At a node that is marked as permuted, a row reads its donor's code. All rows take one step at a
    time, so that no branch depends on the data.
    """
    while n_moving:
        n_still = 0
        for i in range(n_moving):
            row, donor, node = routes.row[i], routes.donor[i], routes.node[i]
            reader = row + (donor - row) * routes.permuted[node]
            code = pool.codes[reader * pool.stride + tree.slot[node]]
            node = tree.child[node] + (code > tree.threshold[node])
            routes.row[n_still], routes.donor[n_still] = row, donor
            routes.node[n_still] = routes.leaf_of[row] = node
            n_still += tree.child[node] != 0
        n_moving = n_still


@inner
def row_loss(problem: Problem, vote: float, y: float) -> float:
    """One row's squared error, or its weighted misclassification."""
    if problem.n_classes:
        return np.float32(vote != y) * problem.loss_weight[np.int64(y)]  # type: ignore[no-any-return]
    return (vote - y) * (vote - y)


@inner
def _add_vote(problem: Problem, totals: Totals, row: int, vote: float) -> None:
    if problem.n_classes:
        totals.votes[row * problem.n_classes + np.int64(vote)] += 1
    else:
        totals.votes[row] += vote
    totals.n_votes[row] += 1


@inner
def vote_held_out(
    problem: Problem, pool: Pool, tree: Tree, routes: Routes, totals: Totals, first: int
) -> None:
    """Add the tree's votes for the held-out rows, which start at row `first` of the pool."""
    n_held_out = len(problem.held_out)
    for i in range(n_held_out):
        routes.row[i] = routes.donor[i] = first + i
        routes.node[i] = routes.leaf_of[first + i] = 0
    route(pool, tree, routes, n_held_out if tree.child[0] else 0)
    for row in range(first, first + n_held_out):
        _add_vote(problem, totals, pool.rows[row], tree.vote[routes.leaf_of[row]])


@inner
def vote_out_of_bag(
    problem: Problem, pool: Pool, tree: Tree, routes: Routes, totals: Totals, n_inner: int, n: int
) -> float:
    """Send the `n` out-of-bag rows down the tree, and record their votes and losses.

    Afterwards each node's `start` and `end` delimit the out-of-bag rows that reach it. Returns the
    rows' total weight in the loss.
    """
    tree.start[0], tree.end[0] = 0, n
    for i in range(n_inner):
        partition(pool, tree, tree.out_of_bag, tree.preorder[i])
    weight = 0.0
    for node in range(2 * n_inner + 1):
        if not tree.child[node]:
            for i in range(tree.start[node], tree.end[node]):
                row = tree.out_of_bag[i]
                routes.loss[row] = row_loss(problem, tree.vote[node], pool.y[row])
                weight += problem.loss_weight[class_of(problem, pool.y[row])]
                _add_vote(problem, totals, pool.rows[row], tree.vote[node])
    return weight
