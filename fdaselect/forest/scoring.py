"""What a finished tree adds to the totals: its votes, and its grouped permutation importance."""

import numpy as np

from .jit import inner
from .sampling import Random, class_of, draw_below, shuffled_range
from .state import Pool, Problem, Routes, Totals, Tree
from .tree import assign_child_rows, partition


@inner
def _route(pool: Pool, tree: Tree, routes: Routes, n_moving: int) -> None:
    """Send the first `n_moving` rows of `routes` on to their leaves, into `routes.leaf_of`.

    At a node that is marked as permuted, a row reads its donor's code. All rows take one step at a
    time, so that no branch depends on the data.
    """
    while n_moving:
        n_still = 0
        for i in range(n_moving):
            row, donor, node = routes.row[i], routes.donor[i], routes.node[i]
            reader = row + (donor - np.int64(row)) * routes.permuted[node]
            code = pool.codes[np.uint64(reader * pool.stride + tree.slot[node])]
            node = np.uint32(tree.child[node] + (code > tree.threshold[node]))
            at = np.uint64(n_still)
            routes.row[at], routes.donor[at] = row, donor
            routes.node[at] = routes.leaf_of[row] = node
            n_still += tree.child[node] != 0
        n_moving = n_still


@inner
def _loss(problem: Problem, vote: float, y: float) -> float:
    """One row's squared error, or its weighted misclassification."""
    if problem.n_classes:
        return np.float32(vote != y) * problem.loss_weight[np.uint32(y)]  # type: ignore[no-any-return]
    return (vote - y) * (vote - y)


@inner
def _add_vote(problem: Problem, totals: Totals, row: int, vote: float) -> None:
    totals.votes[row, class_of(problem, vote)] += 1.0 if problem.n_classes else vote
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
    _route(pool, tree, routes, n_held_out if tree.child[0] else 0)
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
    for node in tree.preorder[:n_inner]:
        rows = tree.out_of_bag[tree.start[node] : tree.end[node]]
        assign_child_rows(tree, node, partition(pool, tree, rows, node)[0])
    weight = 0.0
    for node in range(2 * n_inner + 1):
        if not tree.child[node]:
            for row in tree.out_of_bag[tree.start[node] : tree.end[node]]:
                routes.loss[row] = _loss(problem, tree.vote[node], pool.y[row])
                weight += problem.loss_weight[class_of(problem, pool.y[row])]
                _add_vote(problem, totals, pool.rows[row], tree.vote[node])
    return weight


@inner
def list_nodes_by_group(
    problem: Problem, pool: Pool, tree: Tree, routes: Routes, n_inner: int
) -> int:
    """Link the nodes that split on each group, in preorder. Returns the number of groups used."""
    n_links = n_used = 0
    for i in range(n_inner - 1, -1, -1):
        node = tree.preorder[i]
        feature = pool.features[tree.slot[node]]
        for at in range(problem.group_starts[feature], problem.group_starts[feature + 1]):
            group = problem.group_ids[at]
            if routes.first_link[group] < 0:
                routes.used_groups[n_used] = group
                n_used += 1
            routes.linked_node[n_links], routes.next_link[n_links] = node, routes.first_link[group]
            routes.first_link[group] = n_links
            n_links += 1
    return n_used


@inner
def permuted_loss_rise(
    problem: Problem, pool: Pool, tree: Tree, routes: Routes, group: int, shift: int, n: int
) -> float:
    """The rise in the summed loss when out-of-bag row i reads the group in `shuffled[i + shift]`.

    Only rows that reach one of the group's nodes can change leaf, and only from there on.
    """
    n_moving = covered = 0
    link, routes.first_link[group] = routes.first_link[group], -1
    head = link
    while link >= 0:
        node = routes.linked_node[link]
        routes.permuted[node] = 1
        for i in range(max(tree.start[node], covered), tree.end[node]):
            at, other = np.uint64(n_moving), np.uint64(i + shift - (n if i + shift >= n else 0))
            routes.row[at] = tree.spare[at] = tree.out_of_bag[np.uint64(i)]
            routes.donor[at], routes.node[at] = tree.out_of_bag[routes.shuffled[other]], node
            n_moving += 1
        covered = max(covered, tree.end[node])
        link = routes.next_link[link]
    _route(pool, tree, routes, n_moving)
    while head >= 0:
        routes.permuted[routes.linked_node[head]] = 0
        head = routes.next_link[head]
    rise = 0.0
    for row in tree.spare[:n_moving]:
        loss = np.float32(_loss(problem, tree.vote[routes.leaf_of[row]], pool.y[row]))
        rise += loss - routes.loss[row]
    return rise


@inner
def score_out_of_bag(
    problem: Problem,
    pool: Pool,
    tree: Tree,
    routes: Routes,
    totals: Totals,
    n_inner: int,
    n: int,
    random: Random,
) -> None:
    """Add the tree's out-of-bag votes, and each group's permutation importance, to `totals`."""
    weight = vote_out_of_bag(problem, pool, tree, routes, totals, n_inner, n)
    shuffled_range(random, routes.shuffled, n)
    for group in routes.used_groups[: list_nodes_by_group(problem, pool, tree, routes, n_inner)]:
        # A random rotation of one random permutation is again one, at no cost per group.
        rise = (
            permuted_loss_rise(problem, pool, tree, routes, group, draw_below(random, n), n)
            / weight
        )
        totals.importance[group] += rise
        totals.squares[group] += rise * rise
