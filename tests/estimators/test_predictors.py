"""The model as scikit-learn estimators."""

import numpy as np
import pytest
import sklearn
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.utils import estimator_checks

import fdaselect as fs
from fdaselect.model import fitting
from fdaselect.simulate import smooth_curves


@pytest.mark.parametrize("kind", [fs.FunctionalRegressor, fs.FunctionalClassifier])
@pytest.mark.filterwarnings("ignore")
def test_the_full_estimator_checks_pass(kind):
    checks = estimator_checks.check_estimator(kind(n_jobs=1))
    assert sum(check["status"] == "passed" for check in checks) >= 45
    estimator_checks.check_dataframe_column_names_consistency(kind.__name__, kind())


def test_clusters_and_order_are_routed_to_the_inner_folds(rng, monkeypatch):
    X, units, splits = smooth_curves(rng, 240, 16, 2), [], fitting.make_splits

    def watched(outcome, *others):
        units.append((outcome.design.n_units, outcome.design.has_order))
        return splits(outcome, *others)

    monkeypatch.setattr(fitting, "make_splits", watched)
    with sklearn.config_context(enable_metadata_routing=True):
        options = {"cv": GroupKFold(2), "params": {"groups": np.arange(240) % 20}}
        found = cross_validate(fs.FunctionalRegressor(), X, X[:, 5], **options)
        cross_validate(fs.FunctionalRegressor(), X, X[:, 5], cv=2, params={"order": np.arange(240)})
    assert found["test_score"].min() > 0.95
    assert units[:2] == [(10, False)] * 2
    assert [has_order for _, has_order in units[2:]] == [True, True]


def test_a_shape_is_recognised_anywhere_and_for_any_number_of_threads(rng):
    y = np.arange(200) % 2
    place = np.arange(128) - rng.integers(15, 113, size=(200, 1))
    X = 0.3 * rng.normal(size=place.shape) + (abs(place) < 6) * np.sign(place + 0.5) ** y[:, None]
    curves = fs.Curves({"x": X[:60]}, np.arange(128) / 8)
    one, two = (fs.FunctionalClassifier(n_jobs=n).fit(curves, y[:60]) for n in (1, 2))
    new = {"x": X[60:]}
    assert one.score(new, y[60:]) > 0.95
    np.testing.assert_array_equal(one.predict_proba(new), two.predict_proba(new))


def test_balanced_classes_find_more_of_the_rare_one(rng):
    X = smooth_curves(rng, 900, 16, 2)
    y = X[:, 5] + rng.normal(size=900) > 1.8
    found = [fs.FunctionalClassifier(balanced=b).fit(X[:400], y[:400]) for b in (False, True)]
    plain, balanced = (model.predict(X[400:])[y[400:]].mean() for model in found)
    assert balanced > 0.7 > plain
