"""Grouped importance against theory and against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

import fdaselect as fs

GROUPS = {"a": [0], "b": [1], "both": [0, 1], "noise": [2]}


def importance(X, y, **options):
    options = {"n_trees": 100, "max_features": None, **options}
    return fs.group_importance(X, y, GROUPS, **options).table["importance"]


def test_in_an_independent_additive_model_importances_add_up(rng):
    X = rng.normal(size=(3000, 3))
    found = importance(X, 2 * X[:, 0] + X[:, 1])
    assert found["both"] == pytest.approx(found["a"] + found["b"], rel=0.04)
    assert found[["a", "b"]].tolist() == pytest.approx([8, 2], rel=0.1)
    assert abs(found["noise"]) < 0.01


def test_with_correlation_a_group_is_more_than_its_parts(rng):
    X = rng.normal(size=(3000, 3))
    X[:, 1] = 0.9 * X[:, 0] + 0.44 * X[:, 1]
    found = importance(X, X[:, 0] + X[:, 1])
    assert found["both"] > 1.5 * (found["a"] + found["b"])


def test_with_interaction_a_group_is_less_than_its_parts(rng):
    X = rng.normal(size=(3000, 3))
    found = importance(X, X[:, 0] * X[:, 1])
    assert 0 < found["both"] < 0.7 * (found["a"] + found["b"])


@pytest.mark.parametrize("classify", [False, True])
def test_the_error_matches_scikit_learns_forest(rng, classify):
    X = rng.normal(size=(600, 30))
    y = X[:, 0] + np.sin(2 * X[:, 1]) + 0.5 * X[:, 2] + 0.5 * rng.normal(size=600)
    options = {"max_features": 10, "oob_score": True, "random_state": 0}
    if classify:
        y = y > 0
        theirs = 1 - RandomForestClassifier(150, **options).fit(X, y).oob_score_
    else:
        forest = RandomForestRegressor(150, min_samples_split=4, **options).fit(X, y)
        theirs = (1 - forest.oob_score_) * y.var()
    ours = fs.group_importance(X, y, n_trees=150, max_features=10).oob_error
    assert ours == pytest.approx(theirs, abs=0.025)


def test_one_seed_gives_one_table_for_any_number_of_jobs(rng):
    X = rng.normal(size=(400, 60))
    tables = [
        fs.group_importance(X, X[:, 0], n_trees=300, n_jobs=n_jobs, random_state=seed).table
        for n_jobs, seed in [(1, 5), (3, 5), (1, 6)]
    ]
    assert tables[0].equals(tables[1])
    assert not tables[0].equals(tables[2])


def test_rescaled_is_per_column_and_an_unused_group_is_zero(rng):
    X = pd.DataFrame({"u": rng.normal(size=80), "v": rng.normal(size=80), "flat": 1.0})
    table = fs.group_importance(X, X["u"], {"uv": ["u", "v"], "flat": "flat"}).table
    assert table.loc["uv", "rescaled"] == table.loc["uv", "importance"] / 2
    assert table.loc["flat"].tolist() == [0, 0, 0]


def test_a_linear_model_gives_twice_the_variance(rng):
    X = rng.normal(size=(2000, 3))
    found = importance(X, 2 * X[:, 0] + X[:, 1], estimator=LinearRegression())
    assert found.tolist() == pytest.approx([8, 2, 10, 0], rel=0.08, abs=1e-6)


def test_a_classifier_can_drive_the_elimination(rng):
    X = pd.DataFrame(rng.normal(size=(200, 4)), columns=list("abcd"))
    y = np.where(X["a"] - X["c"] > 0, "long", "short")
    selector = fs.GroupRFE(estimator=LogisticRegression(), n_repeats=1, n_folds=3).fit(X, y)
    assert set(selector.selected_) == {"a", "c"}
    assert selector.cv_score_ > 0.9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.ones(30)}, "constant"),
        ({"y": np.r_[np.nan, np.arange(29.0)]}, "1 of 30 rows the target is missing"),
        ({"y": np.r_[np.inf, np.arange(29.0)]}, "infinite"),
        ({"y": np.arange(29.0)}, "30 samples"),
        ({"X": np.full((30, 2), np.inf)}, "Column 0 holds infinite"),
        ({"X": np.eye(4), "y": np.arange(4.0)}, "Too few rows"),
        ({"feature_groups": {"g": ["x11"]}}, "Did you mean 'x1'"),
        ({"feature_groups": {"g": [2]}}, "columns run from 0 to 1"),
        ({"feature_groups": {"g": []}}, "no column"),
        ({"groups": np.arange(30) % 3, "y": np.arange(30) % 3}, "Too few clusters"),
        ({"max_features": 1.5}, "max_features"),
        ({"n_trees": 0}, "n_trees"),
    ],
)
def test_bad_input_names_its_cause(rng, change, message):
    arguments = {"X": rng.normal(size=(30, 2)), "y": rng.normal(size=30), **change}
    with pytest.raises(fs.InputError, match=message):
        fs.group_importance(**arguments)
