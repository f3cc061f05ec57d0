"""Unordered categories, which each tree puts in the order of their mean outcome in its bag.

For a number or two classes, the best split of the bag follows that order (Breiman, Friedman, Olshen
and Stone, 1984). Out-of-bag outcomes stay unseen, so that many categories do not make a column
important.
"""

from .jit import inner
from .sampling import draw_below
from .state import N_CODES, Pool, Problem, Random


@inner
def list_categories(problem: Problem, pool: Pool) -> int:
    """List the slots of categorical features in `pool.category_slots`, and return their number."""
    slots, n_columns, n_categories = pool.category_slots, len(problem.categorical), 0
    for slot in range(len(problem.sources)):
        slots[pool.features[slot]] = slot
    for feature in range(len(problem.sources)):
        source = problem.sources[feature]
        if problem.categorical[source if source < n_columns else source - n_columns]:
            slots[n_categories] = slots[feature]
            n_categories += 1
    return n_categories


@inner
def order_categories(
    problem: Problem, pool: Pool, n_categories: int, n_rows: int, random: Random
) -> None:
    """Replace the codes in each categorical slot by the ranks of the categories in this bag.

    A scalar is listed many times over beside curves, but is ranked only once.
    """
    ranks, ranked = pool.category_ranks[: n_rows + len(problem.held_out)], -1
    n_contrasts = max(problem.n_classes, 1)
    for k in range(n_categories):
        slot = pool.category_slots[k]
        source, contrast = pool.sources[slot], draw_below(random, n_contrasts)
        if source * n_contrasts + contrast != ranked:
            _rank_rows(problem, pool, source, contrast, n_rows)
            ranked = source * n_contrasts + contrast
        while slot < len(pool.sources):  # The first few slots are repeated at the end.
            for i in range(len(ranks)):
                pool.codes[i * pool.stride + slot] = ranks[i]
            slot += len(problem.sources)


@inner
def _rank_rows(problem: Problem, pool: Pool, source: int, contrast: int, n_rows: int) -> None:
    """Fill `pool.category_ranks` with the rank of each row's category, by its mean outcome.

    Among classes, the mean is the share of the class `contrast`.
    """
    sums, weights, ranks = pool.category_means, pool.category_weights, pool.category_order
    for code in range(N_CODES):
        sums[code] = weights[code] = 0
    codes = pool.category_ranks[: n_rows + len(problem.held_out)]
    n_codes, total, total_weight = 0, 0.0, 0.0
    for i in range(len(codes)):
        code = codes[i] = _code_of(problem, pool.rows[i], source)
        n_codes = max(n_codes, code + 1)
        if i < n_rows:
            value = pool.weights[i] * (pool.y[i] == contrast if problem.n_classes else pool.y[i])
            sums[code] += value
            weights[code] += pool.weights[i]
            total += value
            total_weight += pool.weights[i]
    for code in range(n_codes):
        sums[code] = sums[code] / weights[code] if weights[code] else total / total_weight
    for code in range(n_codes):
        ranks[code] = 0
        for other in range(n_codes):
            ranks[code] += sums[other] < sums[code]
    for i in range(len(codes)):
        codes[i] = ranks[codes[i]]


@inner
def _code_of(problem: Problem, row: int, source: int) -> int:
    """A row's code in a column, or for a shadow its donor's code."""
    n_columns = len(problem.categorical)
    own, shadow = row * n_columns, (problem.donors[row] - 1) * n_columns
    return problem.codes[(own if source < n_columns else shadow) + source]  # type: ignore[no-any-return]
