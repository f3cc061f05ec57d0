"""The estimators as scikit-learn and scikit-fda scripts use them."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import fdaselect as fs
from fdaselect.simulate import planted_interval

pytestmark = pytest.mark.usefixtures("few_trees")

estimators = pytest.mark.parametrize(
    "estimator",
    [
        fs.WaveletFeatures(),
        fs.BasisFeatures(n_components=2),
        fs.GroupRFE(n_trees=10, n_repeats=1),
        fs.GroupRFE(estimator=Ridge(), n_folds=2, n_repeats=1, step=10),
        fs.ShadowVIMP(n_trees=10, n_iterations=10),
        fs.FunctionalSelector(min_variables=1),
    ],
    ids=["wavelets", "basis", "forest RFE", "model RFE", "shadows", "functional"],
)


@pytest.fixture(scope="module")
def data():
    return planted_interval("level", (10, 19), n_samples=80, n_times=32, n_noise=2, noise=0.2)


@pytest.fixture(scope="module")
def cube(data):
    return np.stack([data.curves.values_of(name) for name in data.curves.names], axis=2)


@estimators
@pytest.mark.filterwarnings("ignore")
def test_the_full_estimator_checks_pass(estimator):
    if isinstance(estimator, fs.BasisFeatures):
        pytest.importorskip("skfda")
    checks = estimator_checks.check_estimator(estimator)
    assert sum(check["status"] == "passed" for check in checks) >= 40
    for name in (
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
        "check_dataframe_column_names_consistency",
    ):
        getattr(estimator_checks, name)(type(estimator).__name__, estimator)


def test_a_pipeline_is_tuned_on_curves_and_predicts_new_ones(data):
    model = make_pipeline(fs.FunctionalSelector(), fs.WaveletFeatures(), Ridge())
    search = GridSearchCV(model, {"waveletfeatures__wavelet": ["haar", "db4"]}, cv=2)
    restored = pickle.loads(pickle.dumps(search.fit(data.curves[:60], data.y[:60])))
    assert restored.best_estimator_[0].selected_ == ["signal"]
    assert restored.score(data.curves[60:].select(["signal"]), data.y[60:]) > 0.7


def test_an_array_works_in_cross_validation(data, cube):
    model = make_pipeline(fs.FunctionalSelector(), fs.WaveletFeatures(), Ridge())
    assert cross_val_score(model, cube, data.y, cv=2).min() > 0.7


def test_clusters_are_routed_to_the_selector(data, cube):
    model = make_pipeline(fs.FunctionalSelector(), fs.WaveletFeatures(), Ridge())
    options = {"cv": GroupKFold(2), "params": {"groups": np.arange(80) // 4}}
    with sklearn.config_context(enable_metadata_routing=True):
        fitted = cross_validate(model, cube, data.y, return_estimator=True, **options)["estimator"]
    assert [each[0].result_.n_clusters for each in fitted] == [10, 10]


def test_named_columns_go_from_the_features_through_a_selector(data):
    features = fs.WaveletFeatures().set_output(transform="pandas")
    X = features.fit_transform(data.curves)
    selector = fs.GroupRFE(features.feature_groups(), keep=["noise2"]).set_output(
        transform="pandas"
    )
    kept = selector.fit_transform(X, data.y)
    assert {name.split("__")[0] for name in kept.columns} == {"signal", "noise2"}
    assert selector.table_.loc["noise2", "frequency"] == 1


def test_a_wide_frame_is_one_variable_on_its_column_times(data):
    frame = pd.DataFrame(data.curves.values_of("signal"), columns=850.0 + 2 * np.arange(32))
    found = fs.analyze(frame, data.y, steps=["intervals"]).intervals
    assert found[["start", "end"]].to_numpy().tolist() == [pytest.approx([870, 888], abs=4)]


@pytest.mark.parametrize("form", ["grid", "basis", "irregular"])
def test_functional_data_goes_in_and_a_grid_comes_out(data, cube, form):
    skfda = pytest.importorskip("skfda")
    bases = skfda.representation.basis
    X = skfda.FDataGrid(cube, np.arange(32) / 2, coordinate_names=data.curves.names)
    if form == "basis":
        splines = bases.BSplineBasis(X.domain_range, n_basis=12)
        X = {name: X.coordinates[k].to_basis(splines) for k, name in enumerate(data.curves.names)}
    if form == "irregular":
        X = skfda.FDataIrregular.from_fdatagrid(X, coordinate_names=X.coordinate_names)
    kept = fs.FunctionalSelector(fs.WaveletFeatures(max_coefficients=64)).fit_transform(X, data.y)
    if form == "basis":
        assert list(kept) == ["signal"]
    else:
        assert isinstance(kept, skfda.FDataGrid)
        assert kept.coordinate_names == ("signal",)
        np.testing.assert_allclose(kept.data_matrix, cube[:, :, :1])
        np.testing.assert_allclose(kept.grid_points[0], np.arange(32) / 2)


@pytest.mark.parametrize("basis", ["fpca", "bspline"])
def test_another_basis_replaces_wavelets(data, basis):
    pytest.importorskip("skfda")
    result = fs.analyze(data.curves, data.y, features=fs.BasisFeatures(basis, n_components=6))
    assert result.selected == result.significant == ["signal"]
    assert result.levels.empty
    assert any("Levels were skipped" in note.message for note in result.notes)
