"""P-values, shuffles and the staged test. Error rates are measured in benchmarks/."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

import fdaselect as fs
from fdaselect.design.outcome import check_outcome
from fdaselect.forest import growing
from fdaselect.selection.p_values import ShadowComparison
from fdaselect.selection.shadow_plan import ShadowSettings, plan_round
from fdaselect.selection.splits import make_splits
from fdaselect.simulate import smooth_curves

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
    assert test.stages_["n_groups"].iloc[-1] <= 48
    assert list(test.table_.index[test.table_["p_fwer"] <= 0.05]) == ["x0", "x1"]


def test_the_history_gives_the_p_values_again(staged):
    _, test = staged
    for stage, rows in test.table_.groupby("stage"):
        history = test.history_.query(f"stage == {stage}").pivot(index="iteration", columns="group")
        again = fs.shadow_p_values(history["original"], history["shadow"], "tail")
        np.testing.assert_allclose(again.loc[rows.index, "p_value"], rows["p_value"])


@pytest.mark.parametrize("n_iterations", [8, 120])
def test_the_fitted_tail_keeps_its_level_far_beyond_the_pool(rng, n_iterations):
    """Shadows as skewed as a chi-square, whose tail is the heaviest that the fit allows for."""
    p_values = []
    for _ in range(4000):
        shadow, original = np.split(3 * rng.chisquare(4, (n_iterations + 1, 5)), [-1])
        p_values.append(
            ShadowComparison(np.tile(original, (n_iterations, 1)), shadow, "tail").p_values()
        )
    for level in (0.05, 0.005, 0.0005):
        expected = level * np.size(p_values)
        assert np.sum(np.array(p_values) <= level) <= expected + 3 * np.sqrt(expected)
    far_out = ShadowComparison(np.full_like(shadow, 300), shadow, "tail").p_values()
    assert far_out.max() < 0.1 / shadow.size


def test_a_new_alpha_gives_what_a_refit_gives(rng):
    X = rng.normal(size=(80, 8))
    y = X[:, 0] + 0.7 * rng.normal(size=80)
    changed, refitted = fs.ShadowVIMP().fit(X, y).set_params(alpha=0.01), fs.ShadowVIMP(alpha=0.01)
    assert changed.selected_ == refitted.fit(X, y).selected_ == ["x0"]
    assert changed.table_.equals(refitted.table_)


def test_a_group_that_leaves_its_shadow_no_split_is_significant(rng):
    y = np.arange(60) % 2
    X = rng.normal(size=(60, 300)) + 10 * y[:, None] * (np.arange(300) < 100)
    test = fs.ShadowVIMP(np.arange(300) // 100).fit(X, y)
    assert test.history_.query("group == 0")["shadow"].abs().max() < 1
    assert test.table_["p_fwer"][0] < 0.001


def test_the_plan_follows_the_effort_the_round_the_noise_and_the_user():
    def plan(number=0, variance_per_tree=0.0, **settings):
        options = {"number": number, "variance_per_tree": variance_per_tree}
        return plan_round(ShadowSettings(**settings), 100, [100] * 8, 1, **options)

    assert plan(effort=2).n_trees == pytest.approx(2 * plan().n_trees, abs=1)
    assert plan(1).n_trees == pytest.approx(2 * plan().n_trees, abs=1)
    noisy, clear = plan(2), plan(2, variance_per_tree=0.05)
    assert clear.n_iterations > 4 * noisy.n_iterations, "these shadows spread widely of themselves"
    assert clear.n_iterations * clear.work == pytest.approx(noisy.n_iterations * noisy.work, 0.01)
    assert plan(n_trees=77).n_trees == 77


def test_hopeless_groups_end_the_test_early(rng):
    X = rng.normal(size=(100, 3))
    y = np.linalg.qr(np.c_[X, X**2, X**3, rng.normal(size=100)])[0][:, -1]
    test = fs.ShadowVIMP().fit(X, y)
    assert test.selected_ == []
    assert test.stages_["n_iterations"].sum() <= 24


def test_another_level_needs_no_refit(staged, monkeypatch):
    X, test = staged
    monkeypatch.setattr(test, "correction", "none")
    monkeypatch.setattr(test, "alpha", 0.3)
    np.testing.assert_array_equal(test.transform(X), X[:, test.table_["p_value"] <= 0.3])
    assert len(test.selected_) > 2


def test_on_a_wide_table_of_classes_strong_columns_do_not_mask_a_weak_one(rng):
    X, y = rng.normal(size=(120, 42)), np.arange(120) % 2
    X[:, :21] += y[:, None] * np.r_[np.full(20, 8), 1.3]
    test = fs.ShadowVIMP(correction="fwer", n_trees=2000, n_iterations=8, preselection=()).fit(X, y)
    assert test.selected_ == [f"x{j}" for j in range(21)]


def test_rounds_double_while_a_group_has_a_chance_and_the_rejected_leave(rng):
    X = rng.normal(size=(300, 16))
    y = 2 * X[:, 0] + 0.2 * X[:, 1:10].sum(axis=1) + rng.normal(size=300)
    test = fs.ShadowVIMP().fit(X, y)
    stages = test.stages_
    grown = (stages["n_trees"] * stages["n_iterations"] * stages["n_forests"]).to_numpy()
    np.testing.assert_allclose(grown[1:] / grown[:-1], [2, 2, 2], rtol=0.02)
    assert stages["n_forests"].tolist() == [1, 2, 2, 2]
    assert test.table_["stage"]["x0"] == 1
    assert {"x0"} < set(test.selected_) <= {f"x{j}" for j in range(10)}
    assert set(fs.ShadowVIMP(n_iterations=16).fit(X, y).stages_["n_iterations"]) == {16}


def test_ordered_classes_have_the_power_of_a_trend_and_may_be_mere_codes(rng):
    def evidence(X, grades, task):
        test = fs.ShadowVIMP(n_trees=150, n_iterations=10, task=task).fit(X, grades)
        return -np.log10(test.table_["p_value"]["x0"])

    trends, codes = [], []
    for _ in range(8):
        X = rng.normal(size=(120, 6))
        grades = np.argsort(np.argsort(0.45 * X[:, 0] + rng.normal(size=120))) * 6 // 120
        trends.append([evidence(X, grades, task) for task in ("auto", "classification")])
        X[:, 0] = rng.normal(size=120) + 1.1 * np.isin(grades, [1, 4])
        codes.append([evidence(X, grades, task) for task in ("auto", "classification")])
    (trend, trend_unordered), (code, code_unordered) = np.mean([trends, codes], axis=1)
    assert trend > 1.2 * trend_unordered
    assert code > 0.8 * code_unordered > 1.5


def test_what_decides_the_censoring_is_not_significant_beside_a_cause(rng):
    data = {name: rng.normal(size=1500) for name in ("cause", "lost", "a", "b")}
    times = rng.exponential(size=1500) * np.exp(-2 * data["cause"])
    seen = rng.exponential(size=1500) * np.exp(-3 * data["lost"])
    result = fs.analyze(data, np.minimum(times, seen), censored=seen < times, steps=["test"])
    assert result.significant == ["cause"]


@pytest.mark.parametrize("family", ["positive", "count", "multiclass", "ordinal", "survival"])
def test_the_test_and_the_levels_run_on_every_family(rng, family):
    data = {name: smooth_curves(rng, 150, 32, 4) for name in ("cause", "noise")}
    risk = 2 * data["cause"].mean(axis=1) + 0.4 * rng.normal(size=150)
    grades = np.argsort(np.argsort(risk)) * 3 // 150
    y = {
        "count": rng.poisson(np.exp(0.6 * risk)),
        "multiclass": np.array(["b", "a", "c"])[grades],
        "ordinal": grades + 1,
    }.get(family, np.exp(risk))
    censored = rng.random(150) < 0.3 if family == "survival" else None
    result = fs.analyze(data, y, censored=censored, steps=["test", "levels"], effort=0.5)
    assert (result.family, result.significant) == (family, ["cause"])
    passed = result.levels.query("p_fwer <= 0.01 and variable != '(all)'")
    assert set(passed["variable"]) == {"cause"}
    assert "smooth" in set(passed["level"])


def test_the_papers_schedule_is_followed(rng):
    X = rng.normal(size=(60, 6))
    test = fs.ShadowVIMP(recipe="paper", n_trees=20).fit(X, X[:, 0])
    assert test.stages_["n_iterations"].tolist() == [30, 120, 1000]
    assert "x0" in test.selected_


def test_the_papers_recipe_pools_in_preselection_and_keeps_every_common_row(rng, monkeypatch):
    quotas, kernel = set(), growing.grow_trees

    def watched(problem, *rest):
        quotas.add(tuple(problem.quota))
        kernel(problem, *rest)

    monkeypatch.setattr(growing, "grow_trees", watched)
    X = rng.normal(size=(300, 4))
    options = {"n_trees": 20, "n_iterations": 10, "preselection": [(10, 0.3)]}
    test = fs.ShadowVIMP(recipe="paper", method="per_group", **options)
    test.fit(X, X[:, 0] >= np.sort(X[:, 0])[-10])
    assert quotas == {(290, 10)}
    first = test.history_.query("stage == 1").pivot(index="iteration", columns="group")
    dropped = test.table_.query("stage == 1")["p_value"]
    pooled = fs.shadow_p_values(first["original"], first["shadow"], "pooled")["p_value"]
    assert len(dropped) > 0
    np.testing.assert_allclose(dropped, pooled[dropped.index])


def test_few_clusters_and_overlapping_groups_are_refused(rng):
    X, y = rng.normal(size=(60, 3)), rng.normal(size=60)
    with pytest.raises(fs.InputError, match="Too few clusters: 6"):
        fs.ShadowVIMP().fit(X, y[np.arange(60) % 6], groups=np.arange(60) % 6)
    with pytest.raises(fs.InputError, match="more than one group"):
        fs.ShadowVIMP({"a": [0, 1], "b": [1, 2]}).fit(X, y)


def test_rare_large_shadows_of_other_groups_count_against_an_original(rng):
    """Among thousands of columns most shadows are noise, and a few are strong by chance."""
    shadow = rng.normal(size=(8, 1000))
    shadow[rng.integers(8, size=8), np.arange(1, 9)] = 12
    original = np.r_[11, np.zeros(999)] + np.zeros((8, 1))
    p_value = ShadowComparison(original, shadow, "tail").p_values()[0]
    assert 2e-4 < p_value < 5e-3  # 8 of the 8,000 are as large
