"""A finished tree's grouped permutation importance: the rise in its out-of-bag loss.

A large tree draws one permutation. For a small tree, the mean over all permutations takes no
longer, and has half the variance where a group has no effect. The rows as they stand are then just
one more permutation, so the variance over permutations is that of the importance, as in a
permutation test (Strasser and Weber, 1999).
"""

import numpy as np

from .jit import inner
from .jit import vectors as v
from .sampling import draw_below, shuffled_range
from .state import LANES, MAX_SMALL_SPLITS, Pool, Problem, Random, Routes, Totals, Tree
from .voting import route, row_loss, vote_out_of_bag


@inner
def _list_nodes_by_group(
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
def _mark_nodes(routes: Routes, group: int, is_permuted: bool) -> None:
    link = routes.first_link[group]
    while link >= 0:
        routes.permuted[routes.linked_node[link]] = is_permuted
        link = routes.next_link[link]


@inner
def _drawn_rise(
    problem: Problem, pool: Pool, tree: Tree, routes: Routes, group: int, shift: int, n: int
) -> float:
    """The rise in the summed loss when out-of-bag row i reads the group in `shuffled[i + shift]`.

    Only rows that reach one of the group's nodes can change leaf, and only from there on.
    """
    n_moving, covered, link = 0, 0, routes.first_link[group]
    while link >= 0:
        node = routes.linked_node[link]
        for i in range(max(tree.start[node], covered), tree.end[node]):
            donor = tree.out_of_bag[routes.shuffled[i + shift - (n if i + shift >= n else 0)]]
            routes.row[n_moving] = tree.spare[n_moving] = tree.out_of_bag[i]
            routes.donor[n_moving], routes.node[n_moving] = donor, node
            n_moving += 1
        covered, link = max(covered, tree.end[node]), routes.next_link[link]
    route(pool, tree, routes, n_moving)
    rise = 0.0
    for i in range(n_moving):
        row = tree.spare[i]
        rise += row_loss(problem, tree.vote[routes.leaf_of[row]], pool.y[row]) - routes.loss[row]
    return rise


@inner
def _tabulate(
    problem: Problem, pool: Pool, tree: Tree, routes: Routes, n_nodes: int, n: int
) -> int:
    """Fill `routes.table` for the `n` out-of-bag rows, and return the length of its lines."""
    size = (n + LANES - 1) // LANES * LANES
    for i in range(size):
        routes.own_reach[i] = routes.donor_reach[i] = i < n
    for node in range(n_nodes):
        line, codes = routes.table[node * size :], pool.codes[tree.slot[node] :]
        is_inner, threshold, vote = tree.child[node] > 0, tree.threshold[node], tree.vote[node]
        for i in range(n):
            row = tree.out_of_bag[i]
            if is_inner:
                line[i] = codes[row * pool.stride] > threshold
            else:
                line[i] = row_loss(problem, vote, pool.y[row]) - routes.loss[row]
    return size


@inner
def _rise_over_donors(
    tree: Tree, routes: Routes, n_nodes: int, n: int, size: int
) -> tuple[float, float]:
    """The mean and variance of the rise in the summed loss, if each row draws a donor of the group.

    A row and a donor end in a leaf if the donor passes the permuted nodes above it, and the row the
    others.
    """
    own, donors = routes.own_reach, routes.donor_reach
    squares = zeros = v.full(LANES, 0, np.float32)
    for i in range(0, size, LANES):
        v.store(routes.row_rises, i, zeros)
    for node in range(n_nodes):
        at, left = node * size, tree.child[node] * size
        if left:
            decides, follows = (donors, own) if routes.permuted[node] else (own, donors)
            for i in range(0, size, LANES):
                deciding, following = v.load(decides, at + i, LANES), v.load(follows, at + i, LANES)
                going_right = deciding * v.load(routes.table, at + i, LANES)
                v.store(decides, left + i, deciding - going_right)
                v.store(decides, left + size + i, going_right)
                v.store(follows, left + i, following)
                v.store(follows, left + size + i, following)
            continue
        n_donors = zeros
        for i in range(0, size, LANES):
            n_donors = n_donors + v.load(donors, at + i, LANES)
        share = v.full(LANES, v.total(n_donors) / n, np.float32)
        for i in range(0, size, LANES):
            rises = v.load(routes.table, at + i, LANES)
            expected = share * v.load(own, at + i, LANES) * rises
            v.store(routes.row_rises, i, v.load(routes.row_rises, i, LANES) + expected)
            squares = squares + expected * rises
    sums = zeros
    for i in range(0, size, LANES):
        rises = v.load(routes.row_rises, i, LANES)
        sums, squares = sums + rises, squares - rises * rises
    return v.total(sums), v.total(squares)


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
    n_groups, n_nodes = _list_nodes_by_group(problem, pool, tree, routes, n_inner), 2 * n_inner + 1
    if not n_groups:
        return
    is_small, size = n_inner <= MAX_SMALL_SPLITS, 0
    if is_small:
        size = _tabulate(problem, pool, tree, routes, n_nodes, n)
    else:
        shuffled_range(random, routes.shuffled, n)
    for i in range(n_groups):
        group = routes.used_groups[i]
        _mark_nodes(routes, group, True)
        if is_small:
            rise, variance = _rise_over_donors(tree, routes, n_nodes, n, size)
            totals.donor_variance[group] += variance / (weight * weight)
        else:  # A random rotation of one random permutation is again one, at no cost per group.
            rise = _drawn_rise(problem, pool, tree, routes, group, draw_below(random, n), n)
        _mark_nodes(routes, group, False)
        routes.first_link[group] = -1
        totals.importance[group] += rise / weight
        totals.squares[group] += (rise / weight) * (rise / weight)
