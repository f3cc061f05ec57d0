"""One compiled tree, checked node by node against plain Python."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fdaselect.design.outcome import check_outcome
from fdaselect.forest import CodedColumns, grow_forest, growing, rank_codes
from fdaselect.forest.sampling import draw_below
from fdaselect.forest.state import Random

STRIDE = 0x9E3779B97F4A7C15  # what SplitMix64 adds to its state for each draw


class Twin:
    """Reads the tree that the kernel left in its workspace."""

    def __init__(self, monkeypatch, X, y, groups=(), clusters=None, task="auto", **options):
        kernel = growing.grow_trees

        def watched(problem, workspace, *rest):
            self.problem, (self.pool, self.tree, _, self.routes) = problem, workspace
            self.totals, self.random = rest[0], rest[-1]
            kernel(problem, workspace, *rest)

        monkeypatch.setattr(growing, "grow_trees", watched)
        self.codes, self.outcome = rank_codes(X), check_outcome(y, len(y), clusters, task)
        coded = CodedColumns(self.codes, np.isin(range(X.shape[1]), options.pop("categorical", [])))
        options = {"n_tried": X.shape[1], "seed": np.random.SeedSequence(1), **options}
        columns = options.pop("columns", np.arange(X.shape[1]))
        self.forest = grow_forest(coded, self.outcome, columns, groups, n_trees=1, **options)
        self.rows = self.pool.rows[: self.problem.quota.sum()]
        self.weights = np.zeros(len(y))
        self.weights[self.rows] = self.pool.weights[: len(self.rows)]

    def goes_left(self, node, codes):
        return codes[..., self.pool.sources[self.tree.slot[node]]] <= self.tree.threshold[node]

    def nodes(self, node=0, rows=None):
        """Every node with its in-bag rows, and for an inner one those that go left."""
        rows = np.flatnonzero(self.weights) if rows is None else rows
        child = self.tree.child[node]
        left = self.goes_left(node, self.codes[rows]) if child else None
        yield node, rows, left
        if child:
            yield from self.nodes(child, rows[left])
            yield from self.nodes(child + 1, rows[~left])

    def impurity(self, rows):
        """Weighted sum of squares; for class indicators that is Gini impurity."""
        targets, weights = self.outcome.targets[rows], self.weights[rows]
        return weights @ np.square(targets - np.average(targets, 0, weights)).sum(axis=1)

    def gain(self, rows, left):
        return self.impurity(rows) - self.impurity(rows[left]) - self.impurity(rows[~left])

    def best_gain(self, rows):
        cuts = (x <= code for x in self.codes[rows].T for code in np.unique(x)[:-1])
        return max(self.gain(rows, left) for left in cuts)

    def predict(self, codes):
        votes = []
        for row in codes:
            node = 0
            while self.tree.child[node]:
                node = self.tree.child[node] + (not self.goes_left(node, row))
            votes.append(float(self.tree.vote[node]))
        y = self.outcome.values[self.problem.training]
        return np.array(votes) if self.outcome.classes else np.array(votes) * y.std() + y.mean()

    def loss(self, codes, rows):
        errors = self.predict(codes) - self.outcome.values[rows]
        if self.outcome.classes:
            return np.average(errors != 0, weights=self.outcome.weights[rows])
        return np.mean(errors**2)


def problem(rng, n_classes, n_columns=6, n_rows=120):
    X = rng.normal(size=(n_rows, n_columns))
    X[:, 1] = X[:, 1].round()
    y = X[:, 0] + X[:, 1] * X[:, 2] + 0.5 * rng.normal(size=n_rows)
    return X, (y.argsort().argsort() * n_classes // n_rows if n_classes else y)


@pytest.mark.parametrize("n_classes", [0, 2, 4, 24])
def test_with_few_columns_every_split_is_the_best(monkeypatch, rng, n_classes):
    task = "classification" if n_classes else "regression"
    twin = Twin(monkeypatch, *problem(rng, n_classes), task=task)
    splits = [(rows, left) for _, rows, left in twin.nodes() if left is not None]
    assert len(splits) > 8
    for rows, left in splits:
        assert twin.gain(rows, left) == pytest.approx(twin.best_gain(rows), rel=1e-3)


@pytest.mark.parametrize(
    ("n_classes", "n_columns"), [(0, 37), (2, 37), (3, 37), (16, 20), (0, 9), (0, 150)]
)
def test_shortlisted_splits_are_the_best_in_small_nodes_and_close_in_large(
    monkeypatch, rng, n_classes, n_columns
):
    X, y = problem(rng, n_classes, n_columns)
    twin = Twin(monkeypatch, X, y, task="classification" if n_classes else "regression")
    splits = [(rows, left) for _, rows, left in twin.nodes() if left is not None]
    shares = np.array([twin.gain(rows, left) / twin.best_gain(rows) for rows, left in splits])
    small = np.array([len(rows) <= 12 for rows, _ in splits])
    assert small.any() and not small.all()
    assert shares[~small].mean() > 0.95
    assert shares[small].mean() > 0.999


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_rounding_does_not_spoil_the_splits_of_large_lopsided_nodes(monkeypatch, rng, task):
    X = rng.normal(size=(8000, 3)).round(1)
    y = X[:, 0] + 0.3 * rng.normal(size=8000) > 0.9
    twin = Twin(monkeypatch, X, y.astype(float), task=task)
    large = [(rows, left) for _, rows, left in twin.nodes() if left is not None and len(rows) > 999]
    assert len(large) >= 3
    for rows, left in large:
        assert twin.gain(rows, left) > 0.9 * twin.best_gain(rows)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("n_clusters", [16_000, 6])
def test_the_shortlist_finds_a_weak_column_in_a_node_too_heavy_to_list(
    monkeypatch, rng, task, n_clusters
):
    X = rng.normal(size=(16_000, 100))
    y = (0.25 * np.sign(X[:, 7]) + rng.normal(size=16_000) > 0.1).astype(float)
    for seed in np.random.SeedSequence(0).spawn(4):
        twin = Twin(monkeypatch, X, y, (), np.arange(16_000) % n_clusters, task, seed=seed)
        assert twin.pool.sources[twin.tree.slot[0]] == 7
        monkeypatch.undo()


@pytest.mark.parametrize("n_columns", [3, 16, 53, 64, 150])
def test_a_pool_holds_the_codes_of_its_rows_and_slots(monkeypatch, rng, n_columns):
    (X, y), donors = problem(rng, 0, n_columns, n_rows=75), rng.integers(75, size=75)
    columns = np.r_[rng.integers(2 * n_columns, size=9), n_columns - 1, 2 * n_columns - 1]
    rows = {"training": np.arange(20, 75), "held_out": np.arange(7), "max_rows": 30}
    twin = Twin(monkeypatch, X, y, columns=columns, donors=donors, **rows)
    pool, both = twin.pool, np.hstack([twin.codes, twin.codes[donors]])
    assert sorted(pool.sources[:11]) == sorted(columns)
    held = pool.codes.reshape(-1, pool.stride)[:37, : len(pool.sources)]
    np.testing.assert_array_equal(held, both[pool.rows[:37]][:, pool.sources])


def test_every_copy_of_a_category_is_in_the_order_of_its_mean_in_the_bag(monkeypatch, rng):
    X, y = rng.integers(5, size=(90, 3)).astype(float), rng.normal(size=90)
    donors, columns = rng.permutation(90), np.array([0, 0, 0, 1, 2, 2, 3, 3, 4])
    twin = Twin(monkeypatch, X, y, columns=columns, donors=donors, categorical=[0, 2])
    both, pool = np.hstack([twin.codes, twin.codes[donors]]), twin.pool
    for slot, source in enumerate(pool.sources):
        expected = both[:, source]
        if source % 3 != 1:
            means = np.bincount(expected, twin.weights * y) / np.bincount(expected, twin.weights)
            expected = means.argsort().argsort()[expected]
        np.testing.assert_array_equal(pool.codes[slot :: pool.stride][:90], expected[twin.rows])


@pytest.mark.parametrize("n_classes", [0, 3])
def test_leaves_stop_where_they_should_and_vote_for_their_rows(monkeypatch, rng, n_classes):
    twin = Twin(monkeypatch, *problem(rng, n_classes))
    y = twin.outcome.values
    for _, rows, left in twin.nodes():
        done = np.ptp(y[rows]) == 0 or (not n_classes and twin.weights[rows].sum() <= 5)
        assert (left is None) == done
        if done:
            mean = np.average(y[rows], weights=twin.weights[rows])
            assert twin.predict(twin.codes[rows[:1]])[0] == pytest.approx(mean, abs=1e-5)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_importance_is_the_rise_in_loss_under_one_joint_permutation(monkeypatch, rng, n_classes):
    groups = [np.array(columns) for columns in ([0], [1, 2], [0, 2, 5], [3])]
    twin = Twin(monkeypatch, *problem(rng, n_classes, n_rows=400), groups)
    n = int((twin.weights == 0).sum())
    out, order = twin.rows[twin.tree.out_of_bag[:n]], twin.routes.shuffled[:n]
    assert sorted(out) == np.flatnonzero(twin.weights == 0).tolist()
    assert sorted(order) == list(range(n))
    before = twin.loss(twin.codes[out], out)
    # Each group drew one rotation of the permutation, and those were the generator's last draws.
    state = np.array([(int(twin.random.state[0]) - len(groups) * STRIDE) % 2**64], np.uint64)
    for group in twin.routes.used_groups:
        with np.errstate(over="ignore"):
            donors = out[np.roll(order, -draw_below.py_func(Random(state), n))]
        permuted = twin.codes[out]
        permuted[:, groups[group]] = twin.codes[donors][:, groups[group]]
        rise = twin.loss(permuted, out) - before
        assert twin.forest.importance[group] == pytest.approx(rise, abs=1e-5)
    assert sorted(twin.routes.used_groups) == [0, 1, 2, 3]
    assert twin.forest.importance[2] > 0.1


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("max_depth", [1, 4])
def test_a_small_trees_importance_is_the_mean_over_all_donors(
    monkeypatch, rng, n_classes, max_depth
):
    groups = [np.array(columns) for columns in ([0], [1, 2], [0, 2, 5], [3])]
    twin = Twin(monkeypatch, *problem(rng, n_classes), groups, max_depth=max_depth)
    out = np.flatnonzero(twin.weights == 0)
    rows, donors = np.repeat(out, len(out)), np.tile(out, len(out))
    for columns, importance in zip(groups, twin.forest.importance, strict=True):
        permuted = twin.codes[rows]
        permuted[:, columns] = twin.codes[donors][:, columns]
        rise = twin.loss(permuted, rows) - twin.loss(twin.codes[out], out)
        assert importance == pytest.approx(rise, abs=1e-5)
    assert twin.forest.importance[2] > 0.03


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_small_tree_gives_the_variance_over_donors(monkeypatch, rng, n_classes):
    columns = np.array([0, 2, 5])
    twin = Twin(monkeypatch, *problem(rng, n_classes), [columns], max_depth=3)
    out = np.flatnonzero(twin.weights == 0)
    shares = twin.outcome.weights[out] / twin.outcome.weights[out].sum()
    variance = 0
    for row, share in zip(out, shares, strict=True):
        permuted = np.tile(twin.codes[row], (len(out), 1))
        permuted[:, columns] = twin.codes[out][:, columns]
        variance += share**2 * np.var([twin.loss(each[None], [row]) for each in permuted])
    scale = 1 if n_classes else twin.outcome.values.var()
    assert twin.totals.donor_variance[0] * scale**2 == pytest.approx(variance, rel=1e-4)
    assert variance > 0


def test_only_unseen_rows_get_a_vote_and_clusters_stay_whole(monkeypatch, rng):
    (X, y), clusters = problem(rng, 0), np.arange(120) // 6
    split = {"training": np.arange(90), "held_out": np.arange(90, 120)}
    twin = Twin(monkeypatch, X, y, clusters=clusters, **split)
    weights = twin.weights.reshape(20, 6)
    assert (weights == weights[:, :1]).all()
    assert weights[:15, 0].sum() == 15 and not weights[15:].any()
    expected = np.where(twin.weights, np.nan, twin.predict(twin.codes))
    np.testing.assert_allclose(twin.forest.prediction[:, 0], expected, atol=1e-5)


def test_a_shadow_is_the_column_with_its_rows_shuffled(monkeypatch, rng):
    (X, y), donors = problem(rng, 0, n_columns=3), rng.permutation(120)
    options = {"columns": np.arange(6), "n_tried": 6, "groups": list(np.arange(6)[:, None])}
    read = Twin(monkeypatch, X, y, donors=donors, **options).forest
    copied = Twin(monkeypatch, np.hstack([X, X[donors]]), y, **options).forest
    assert read.importance[3:].any()
    np.testing.assert_array_equal(read.importance, copied.importance)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    arrays(float, st.integers(1, 200), elements=st.floats(allow_nan=False, allow_infinity=False))
)
def test_few_values_are_coded_by_their_exact_rank(values):
    ranks = np.unique(values, return_inverse=True)[1]
    assert rank_codes(values[:, None])[:, 0].tolist() == ranks.tolist()


def test_many_values_keep_their_order_and_their_tails(rng):
    values = np.sort(rng.standard_cauchy(20_000))
    codes = rank_codes(values[:, None])[:, 0]
    assert all(a <= b for a, b in pairwise(codes))
    sizes = np.bincount(codes)
    assert len(sizes) == 256
    assert max(sizes[:4].sum(), sizes[-4:].sum()) < 20


@pytest.mark.parametrize("max_depth", [1, 3])
def test_a_tree_ends_at_its_greatest_depth(monkeypatch, rng, max_depth):
    X = rng.normal(size=(400, 4))
    twin = Twin(monkeypatch, X, X.sum(axis=1), max_depth=max_depth)
    assert sum(left is None for _, _, left in twin.nodes()) == 2**max_depth
