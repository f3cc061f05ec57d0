"""P-values, shuffles and the staged test. Error rates are measured in benchmarks/."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

import fdaselect as fs
from fdaselect.outcome import check_outcome
from fdaselect.selection.resampling import make_splits, shuffle_rows

cluster_sizes = st.lists(st.integers(1, 9), min_size=8, max_size=30)
seeded = settings(derandomize=True, deadline=None, max_examples=40)


def slow_p_values(original, shadow, method):
    median = np.median(original, axis=0)
    if method == "per_group":
        return (1 + (shadow >= median).sum(axis=0)) / (1 + len(shadow))
    pool = []
    for column in shadow.T:
        for b, value in enumerate(column):
            others = np.delete(column, b) if method == "leave_one_out" else column
            pool.append((value - others.mean()) / others.std(ddof=1))
    observed = (median - shadow.mean(axis=0)) / shadow.std(axis=0, ddof=1)
    return np.array([(1 + sum(s >= o for s in pool)) / (1 + len(pool)) for o in observed])


@pytest.mark.parametrize("method", ["per_group", "pooled", "leave_one_out"])
def test_p_values_match_their_definition(rng, method):
    shadow = rng.gamma(2, size=(25, 6)) * np.arange(1, 7)
    original = shadow + rng.uniform(0, 20, 6)
    found = fs.shadow_p_values(original, shadow, method, n_hypotheses=9)
    expected = slow_p_values(original, shadow, method)
    np.testing.assert_allclose(found["p_value"], expected)
    np.testing.assert_allclose(found["p_fdr"], false_discovery_control([*expected, 1, 1, 1])[:6])
    holm = np.maximum.accumulate(np.sort(expected) * np.arange(9, 3, -1))
    np.testing.assert_allclose(np.sort(found["p_fwer"]), np.minimum(holm, 1))


@pytest.mark.parametrize("method", ["per_group", "pooled", "leave_one_out"])
def test_a_group_that_no_tree_uses_gets_one_and_stays_out_of_the_pool(rng, method):
    shadow = np.column_stack([rng.normal(size=19), np.zeros(19)])
    found = fs.shadow_p_values(np.tile([99.0, 0.0], (19, 1)), shadow, method)
    assert found["p_value"].tolist() == [1 / 20, 1]


@seeded
@given(cluster_sizes)
def test_a_cluster_takes_all_its_rows_from_one_donor_and_none_is_used_twice(sizes):
    rng = np.random.default_rng(0)
    clusters = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    outcome = check_outcome(rng.normal(size=len(clusters)), len(clusters), clusters)
    pairs = set(zip(clusters, clusters[shuffle_rows(outcome, rng)], strict=True))
    assert len(pairs) == len({donor for _, donor in pairs}) == len(sizes)


@seeded
@given(cluster_sizes)
def test_folds_hold_out_every_row_once_and_never_split_a_cluster(sizes):
    rng, clusters = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    outcome = check_outcome(rng.normal(size=len(clusters)), len(clusters), clusters)
    splits = make_splits(outcome, 5, 1, rng)
    assert sorted(np.concatenate([s.held_out for s in splits])) == list(range(len(clusters)))
    for split in splits:
        assert not set(clusters[split.training]) & set(clusters[split.held_out])


def test_rare_events_are_spread_over_the_folds(rng):
    y = rng.permutation(200) < 10
    splits = make_splits(check_outcome(y, 200), 5, 2, rng)
    assert [y[split.held_out].sum() for split in splits] == [2] * 10


@pytest.fixture(scope="module")
def staged():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 50))
    return X, fs.ShadowVIMP().fit(X, X[:, 0] + X[:, 1] + 0.5 * rng.normal(size=100))


def test_every_group_has_a_row_and_holm_can_be_reached(staged):
    _, test = staged
    assert list(test.table_.index) == [f"x{j}" for j in range(50)]
    assert test.stages_["n_groups"].iloc[-1] < 50
    assert list(test.table_.index[test.table_["p_fwer"] <= 0.05]) == ["x0", "x1"]
    assert (test.table_.query("stage < 3")[["p_fdr", "p_fwer"]] == 1).all(axis=None)


def test_the_history_gives_the_p_values_again(staged):
    _, test = staged
    last = test.history_.query("stage == 3").pivot(index="iteration", columns="group")
    again = fs.shadow_p_values(last["original"], last["shadow"], "leave_one_out", 50)
    np.testing.assert_allclose(again, test.table_.loc[again.index, again.columns])


def test_another_level_needs_no_refit(staged, monkeypatch):
    X, test = staged
    monkeypatch.setattr(test, "correction", "none")
    monkeypatch.setattr(test, "alpha", 0.3)
    np.testing.assert_array_equal(test.transform(X), X[:, test.table_["p_value"] <= 0.3])
    assert len(test.selected_) > 2


def test_the_papers_schedule_is_followed(rng):
    X = rng.normal(size=(60, 6))
    test = fs.ShadowVIMP(recipe="paper", n_trees=20).fit(X, X[:, 0])
    assert test.stages_["n_iterations"].tolist() == [30, 120, 1000]
    assert "x0" in test.selected_


def test_few_clusters_and_overlapping_groups_are_refused(rng):
    X, y = rng.normal(size=(60, 3)), rng.normal(size=60)
    with pytest.raises(fs.InputError, match="Too few clusters: 6"):
        fs.ShadowVIMP().fit(X, y, groups=np.arange(60) % 6)
    with pytest.raises(fs.InputError, match="more than one group"):
        fs.ShadowVIMP({"a": [0, 1], "b": [1, 2]}).fit(X, y)
