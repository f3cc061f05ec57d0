"""New curves meet a model by name, unit and position, or are refused with the cause."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import fdaselect as fs
from fdaselect.simulate import smooth_curves

GRID = np.arange(10, 42) / 2
ESTIMATORS = [fs.FunctionalRegressor, fs.FunctionalClassifier, fs.FunctionalSelector]


def lines(times, name="delay (s)"):
    """Straight lines, which interpolation keeps."""
    level, slope = np.random.default_rng(0).normal(size=(2, 40, 1))
    return pd.DataFrame(level + slope * times / 10, columns=pd.Index(times, name=name))


Y = lines(GRID).mean(axis=1).to_numpy()


@pytest.fixture(scope="module", params=["result", "regressor", "features"])
def apply(request):
    if request.param == "result":
        return fs.analyze(lines(GRID), Y, steps="variables").predict
    if request.param == "regressor":
        return fs.FunctionalRegressor().fit(lines(GRID), Y).predict
    return fs.WaveletFeatures().fit(lines(GRID)).transform


@pytest.mark.parametrize(
    "times", [GRID[::-1], np.arange(0, 30, 0.5), np.arange(0, 30, 0.1), np.arange(4.3, 23)]
)
def test_curves_that_cover_the_grid_are_put_on_it(apply, times):
    in_ms = lines(times).set_axis(pd.Index(1000 * times, name="delay (ms)"), axis=1)
    for new in (lines(times), in_ms, fs.Curves(lines(times).to_numpy(), times), {"x0": in_ms}):
        np.testing.assert_allclose(apply(new), apply(lines(GRID)), atol=1e-3)


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        (lines(GRID + 3), "from 8 to 23.5, which do not cover"),
        (lines(GRID[:-1]), "do not cover"),
        (lines(GRID, "delay (ms)"), "do not cover"),
        (lines(GRID, "delay (nm)"), "is in nm, but fit saw it in s"),
        (lines(GRID, "age (s)"), "runs along 'age'"),
        (lines(np.r_[GRID[:8], GRID[20:]]), "nothing between 8.5 and 15"),
        (fs.Curves(np.ones((3, 64))), "has 64 times"),
        (pd.DataFrame(np.ones((3, 64))), "has 64 times"),
        (pd.DataFrame(np.ones((3, 32))).rename(columns=str), "from 0 to 31, but fit saw"),
        (fs.Curves({"other": lines(GRID)}), "needs 'x0'"),
    ],
)
def test_curves_on_another_axis_are_refused(apply, new, cause):
    with pytest.raises(fs.InputError, match=cause):
        apply(new)


def test_columns_without_positions_are_taken_in_order(apply):
    values = lines(GRID).to_numpy()
    for new in (values, pd.DataFrame(values), fs.Curves(values)):
        np.testing.assert_array_equal(apply(new), apply(lines(GRID)))


def test_a_basis_must_span_the_grid(apply):
    skfda = pytest.importorskip("skfda")

    def basis(end):
        monomials = skfda.representation.basis.MonomialBasis(domain_range=(0, end), n_basis=2)
        ends = lines(np.array([0.0, 1.0])).to_numpy()
        return skfda.FDataBasis(monomials, np.c_[ends[:, 0], np.diff(ends)])

    np.testing.assert_allclose(apply(basis(30)), apply(lines(GRID)), atol=1e-3)
    with pytest.raises(fs.InputError, match="does not cover"):
        apply(basis(1))


def test_a_gap_does_not_spread_where_times_coincide():
    features = fs.WaveletFeatures().fit(lines(GRID))
    finer = lines(np.arange(0, 120) / 4)
    finer.iloc[:, 1::2] = np.nan
    np.testing.assert_allclose(features.transform(finer), features.transform(lines(GRID)))


def test_names_and_dates_as_columns_are_matched_as_they_are_spelled():
    dates = pd.date_range("2020-01-01", periods=32)
    for labels, others in [(dates, dates.shift(365)), (map("V{}".format, range(32)), None)]:
        frame = lines(GRID).set_axis(list(labels), axis=1)
        result = fs.analyze(frame, Y, steps="variables")
        np.testing.assert_array_equal(result.predict(frame.iloc[:, ::-1]), result.predict(frame))
        other = frame.add_prefix("W") if others is None else frame.set_axis(others, axis=1)
        with pytest.raises(fs.InputError, match=r"lacks the columns|runs along"):
            result.predict(other)


def test_each_variable_is_held_to_the_name_of_its_own_axis():
    data = {"a": lines(GRID, "fast"), "b": lines(GRID[::2], "slow")}
    features = fs.WaveletFeatures().fit(data)
    turned = dict(reversed(data.items()))
    np.testing.assert_array_equal(features.transform(turned), features.transform(data))


def test_values_are_converted_to_the_unit_of_fit():
    def curves(scale, unit):
        data = {"height": scale * lines(GRID), "width": scale * Y}
        return fs.Curves(data, units=dict.fromkeys(data, unit))

    features = fs.WaveletFeatures().fit(curves(1, "ft"))
    expected = features.transform(curves(1, "feet"))
    np.testing.assert_allclose(features.transform(curves(0.3048, "m")), expected, atol=1e-6)
    with pytest.raises(fs.InputError, match="'height' is in kt, but fit saw it in ft"):
        features.transform(curves(1, "kt"))


def test_a_model_saved_without_labels_takes_columns_in_order():
    frame = lines(GRID).iloc[:, ::-1]
    model = fs.analyze(frame.to_numpy(), Y, steps="variables").model
    old = replace(model, layout=None)
    for new in (frame, {"x0": frame}, fs.Curves(frame), frame.to_numpy()):
        for each in (model, old):
            np.testing.assert_array_equal(each.predict(new), model.predict(frame.to_numpy()))
    with pytest.raises(fs.InputError, match="same window"):
        model.predict(fs.Curves(np.ones((3, 80)), np.arange(80) / 2))


def test_a_model_saved_without_labels_still_holds_curves_to_its_grid():
    old = replace(fs.analyze(lines(GRID), Y, steps="variables").model, layout=None)
    with pytest.raises(fs.InputError, match="do not cover"):
        old.predict(fs.Curves(lines(GRID + 3)))


@pytest.mark.parametrize("axes", [None, ("samples", "variables", "times")])
@pytest.mark.parametrize("times", [GRID, GRID[::-1]])
def test_a_model_of_curves_takes_the_array_that_they_came_from(rng, axes, times):
    X = np.stack([np.ones((40, 32)), *(smooth_curves(rng, 40, 32) for _ in "ab")], axis=2)
    y, X = X[:, :8, 2].mean(axis=1), X.swapaxes(1, 2) if axes else X
    curves = fs.Curves(X, times, names=["flat", "a", "b"], axes=axes)
    chain = make_pipeline(fs.FunctionalSelector(), fs.FunctionalRegressor()).fit(curves, y)
    for use in (
        fs.analyze(curves, y, steps="variables").predict,
        fs.WaveletFeatures().fit(curves).transform,
        chain.predict,
    ):
        np.testing.assert_array_equal(use(X), use(curves))
    with pytest.raises(fs.InputError, match="variables, but fit saw 3"):
        chain.predict(np.concatenate([X, X], axis=1 if axes else 2))


def test_the_selector_gives_a_table_the_columns_of_fit():
    selector = fs.FunctionalSelector().fit(lines(GRID[::-1]), Y)
    pd.testing.assert_frame_equal(selector.transform(lines(GRID)), lines(GRID[::-1]))


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_settings_reach_the_default_features(kind):
    assert kind().set_params(features__wavelet="haar").features.wavelet == "haar"
    assert kind().set_params(random_state=1).features is None


def test_a_grid_search_tunes_the_default_features():
    search = GridSearchCV(fs.FunctionalRegressor(), {"features__wavelet": ["haar"]}, cv=2)
    assert search.fit(lines(GRID), Y).best_estimator_.features.wavelet == "haar"


@pytest.mark.filterwarnings("error")
def test_a_refit_forgets_the_earlier_input():
    features = fs.WaveletFeatures().fit(lines(GRID).add_prefix("t="))
    assert len(features.feature_names_in_) == 32
    shorter = lines(GRID[:16]).to_numpy()
    features.fit({"a": shorter})
    assert not {"feature_names_in_", "n_features_in_"} & set(vars(features))
    np.testing.assert_array_equal(features.transform(shorter), features.transform({"a": shorter}))


@pytest.mark.parametrize("kind", [*ESTIMATORS, fs.WaveletFeatures, fs.GroupRFE, fs.ShadowVIMP])
def test_estimators_refuse_sample_weight(kind):
    with pytest.raises(fs.InputError, match="sample_weight is not supported"):
        kind().fit(lines(GRID), Y > 0, sample_weight=np.arange(40))


def test_functions_refuse_sample_weight_unless_it_is_none():
    for function in (fs.analyze, fs.group_importance):
        with pytest.raises(fs.InputError, match="sample_weight is not supported"):
            function(lines(GRID), Y, sample_weight=np.arange(40))
    assert fs.WaveletFeatures().fit(lines(GRID), sample_weight=None).variables_in_ == ["x0"]
