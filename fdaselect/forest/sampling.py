"""Drawing the rows and the order of features that trees see."""

import numpy as np
from numpy.typing import NDArray

from .gathering import gather_codes
from .jit import inner
from .state import N_CODES, Indices, Pool, Problem, Tree

Random = NDArray[np.uint64]


@inner
def draw_below(random: Random, bound: int) -> int:
    """A uniform integer from 0 to bound - 1, by SplitMix64."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = random[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))  # type: ignore[return-value]


@inner
def shuffled_range(random: Random, out: Indices, size: int) -> None:
    for i in range(size):
        j = draw_below(random, i + 1)
        out[i] = out[j]
        out[j] = i


@inner
def class_of(problem: Problem, y: float) -> int:
    return int(y) if problem.n_classes else 0


@inner
def fill_pool(problem: Problem, pool: Pool, random: Random) -> tuple[int, int, int]:
    """Draw rows and shuffle features. Returns the counts of rows, clusters and category slots."""
    wanted, remaining = pool.class_counts[0], pool.class_counts[1]
    for k in range(len(wanted)):
        wanted[k], remaining[k] = problem.quota[k], problem.available[k]
    for row in problem.training:
        pool.cluster_numbers[problem.clusters[row]] = -1
    n_rows = n_clusters = 0
    for row in problem.training:
        k = problem.strata[row]
        if draw_below(random, remaining[k]) < wanted[k]:
            wanted[k] -= 1
            cluster = problem.clusters[row]
            if pool.cluster_numbers[cluster] < 0:
                pool.cluster_numbers[cluster] = n_clusters
                n_clusters += 1
            pool.rows[n_rows], pool.y[n_rows] = row, problem.y[row]
            pool.clusters[n_rows] = pool.cluster_numbers[cluster]
            n_rows += 1
        remaining[k] -= 1
    for i in range(len(problem.held_out)):
        pool.rows[n_rows + i] = problem.held_out[i]

    n_slots, n_columns = len(problem.sources), len(problem.categorical)
    shuffled_range(random, pool.features, n_slots)
    n_categories = 0
    for slot in range(n_slots):
        source = pool.sources[slot] = problem.sources[pool.features[slot]]
        if problem.categorical[source if source < n_columns else source - n_columns]:
            pool.category_slots[n_categories] = slot
            n_categories += 1
    for slot in range(n_slots, len(pool.sources)):
        pool.sources[slot] = pool.sources[slot - n_slots]
    gather_codes(problem, pool, n_rows + len(problem.held_out))
    return n_rows, n_clusters, n_categories


@inner
def _read(problem: Problem, row: int, source: int) -> int:
    n_columns = len(problem.categorical)
    own, shadow = row * n_columns, (problem.donors[row] - 1) * n_columns
    return problem.codes[np.uint64((own if source < n_columns else shadow) + source)]  # type: ignore[no-any-return]


@inner
def draw_bag(
    pool: Pool, tree: Tree, n_rows: int, n_clusters: int, random: Random
) -> tuple[int, int]:
    """Bootstrap whole clusters. Returns the counts of distinct rows in and out of the bag."""
    for cluster in range(n_clusters):
        pool.draws[cluster] = 0
    for _ in range(n_clusters):
        pool.draws[draw_below(random, n_clusters)] += 1
    n_in = n_out = 0
    for row in range(n_rows):
        weight = pool.weights[row] = pool.draws[pool.clusters[row]]
        tree.bag[n_in] = tree.out_of_bag[n_out] = row
        n_in += weight > 0
        n_out += weight == 0
    return n_in, n_out


@inner
def order_categories(problem: Problem, pool: Pool, slot: int, n_rows: int, random: Random) -> None:
    """Recode a slot by its categories' mean outcome in the bag.

    Out-of-bag outcomes stay unseen, so that many categories do not make a column important.
    """
    sums, weights, ranks = pool.category_stats[0], pool.category_stats[1], pool.category_stats[2]
    for code in range(N_CODES):
        sums[code] = weights[code] = 0.0
    contrast = draw_below(random, max(problem.n_classes, 1))
    source, n_codes, total, total_weight = pool.sources[slot], 0, 0.0, 0.0
    for i in range(n_rows + len(problem.held_out)):
        code = _read(problem, pool.rows[i], source)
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
    for i in range(n_rows + len(problem.held_out)):
        rank = ranks[_read(problem, pool.rows[i], source)]
        for copy in range(slot, len(pool.sources), len(problem.sources)):
            pool.codes[i * pool.stride + copy] = rank
