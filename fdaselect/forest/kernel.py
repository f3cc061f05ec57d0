"""The compiled loop over trees. Each is scored as soon as it is grown, and then overwritten."""

from .categories import list_categories, order_categories
from .importance import score_out_of_bag
from .jit import entry
from .sampling import draw_bag, fill_pool
from .state import Problem, Random, Totals, Workspace
from .tree import grow_tree
from .voting import vote_held_out


@entry
def grow_trees(
    problem: Problem,
    workspace: Workspace,
    totals: Totals,
    n_trees: int,
    trees_per_pool: int,
    random: Random,
) -> None:
    """Grow `n_trees`, and add their votes and importances to `totals`.

    A new pool is drawn for every `trees_per_pool` of them.
    """
    pool, tree, search, routes = workspace
    for slot in range(len(search.candidates)):
        search.candidates[slot] = slot
    while n_trees > 0:
        n_rows, n_clusters = fill_pool(problem, pool, random)
        n_categories = list_categories(problem, pool)
        for _ in range(min(trees_per_pool, n_trees)):
            n_in, n_out = draw_bag(pool, tree, n_rows, n_clusters, random)
            order_categories(problem, pool, n_categories, n_rows, random)
            n_inner = grow_tree(problem, pool, tree, search, n_in, random)
            vote_held_out(problem, pool, tree, routes, totals, n_rows)
            if n_out:
                score_out_of_bag(problem, pool, tree, routes, totals, n_inner, n_out, random)
        n_trees -= trees_per_pool
