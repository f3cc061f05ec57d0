"""Drawing the rows and the order of features that trees see."""

import numpy as np

from .gathering import gather_codes
from .jit import inner
from .state import MAX_WEIGHT, Indices, Pool, Problem, Random, Tree


@inner
def draw_below(random: Random, bound: int) -> int:
    """A uniform integer from 0 to bound - 1, by SplitMix64 (Steele, Lea and Flood, 2014)."""
    random.state[0] = bits = random.state[0] + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))  # type: ignore[return-value]


@inner
def shuffled_range(random: Random, out: Indices, size: int) -> None:
    """Fill `out` with a random permutation of `range(size)`, by the Fisher-Yates shuffle."""
    for i in range(size):
        j = draw_below(random, i + 1)
        out[i] = out[j]
        out[j] = i


@inner
def class_of(problem: Problem, y: float) -> int:
    """The class that `y` stands for; 0 in a regression."""
    return np.int64(y) if problem.n_classes else 0  # type: ignore[return-value]


@inner
def fill_pool(problem: Problem, pool: Pool, random: Random) -> tuple[int, int]:
    """Draw each class's quota of training rows, shuffle the features, and copy their codes.

    Returns the counts of rows and of clusters in the pool.
    """
    wanted, remaining = pool.wanted, pool.remaining
    for k in range(len(wanted)):
        wanted[k], remaining[k] = problem.quota[k], problem.available[k]
    for i in range(len(problem.training)):
        pool.cluster_numbers[problem.clusters[problem.training[i]]] = -1
    n_rows = n_clusters = 0
    for i in range(len(problem.training)):
        row = problem.training[i]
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

    n_slots = len(problem.sources)
    shuffled_range(random, pool.features, n_slots)
    for slot in range(n_slots):
        pool.sources[slot] = problem.sources[pool.features[slot]]
    for slot in range(n_slots, len(pool.sources)):
        pool.sources[slot] = pool.sources[slot - n_slots]
    gather_codes(problem, pool, n_rows + len(problem.held_out))
    return n_rows, n_clusters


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
        weight = pool.weights[row] = min(pool.draws[pool.clusters[row]], MAX_WEIGHT)
        tree.bag[n_in] = tree.out_of_bag[n_out] = row
        n_in += weight > 0
        n_out += weight == 0
    return n_in, n_out
