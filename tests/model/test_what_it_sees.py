"""An effect for each member that the others miss, and the patterns against a plain loop."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge, RidgeCV

import fdaselect as fs
from fdaselect.design.outcome import check_outcome
from fdaselect.features.patterns import Patterns
from fdaselect.model.weighted_rows import WeightedRows
from fdaselect.model.wide_ridges import RidgeSolver
from fdaselect.simulate import smooth_curves
from fdaselect.storage.model_file import model_members, read_model

pytestmark = pytest.mark.filterwarnings("error")


def fitted(model, data, y, n):
    """Also checks that the shares add up, and that saving changes nothing."""
    earlier, new = ({k: each[rows] for k, each in data.items()} for rows in np.s_[:n, n:])
    kept = model.fit(earlier, y[:n]).model_
    loaded = read_model(model_members(kept).__getitem__)
    np.testing.assert_array_equal(loaded.predict(new), kept.predict(new))
    if isinstance(model, fs.FunctionalRegressor):
        np.testing.assert_allclose(
            loaded.explain(new, None).sum(axis=1), kept.predict(new), 0, 1e-6
        )
    return model.score(new, y[n:]), dict(kept.members), new


def test_patterns_are_what_a_plain_convolution_gives(rng):
    curves = {name: 100 + rng.normal(size=(19, 40)) for name in "abc"}
    patterns = Patterns.draw(curves, 6, rng)
    found = patterns(curves, np.empty((19, 0))).reshape(19, 6, -1, 2, 3)
    centred = np.array([curves[name] for name in "abc"]) - patterns.centres[:, None, None]
    for sample, k, kernel in np.ndindex(found.shape[:3]):
        series = np.diff(patterns.mixing[k] @ centred[:, sample], patterns.orders[k])
        weights = np.zeros(8 * patterns.dilations[k] + 1)
        weights[:: patterns.dilations[k]] = 3 * np.isin(range(9), patterns.taps[k, kernel]) - 1
        response = np.correlate(series, weights, "valid" if kernel % 2 else "same")
        above = response[:, None] - patterns.biases[k, kernel]
        counts = (above > 0).sum(axis=0)
        plain = counts, above.clip(0).sum(axis=0) / counts.clip(1)
        np.testing.assert_allclose(found[sample, k, kernel], plain, atol=1e-4)
    assert (patterns.mixing != 0).sum(axis=1).max() > 1
    np.testing.assert_allclose(patterns.ownership.sum(axis=1), 1)


@pytest.mark.parametrize("width", [8, 90])
def test_a_wide_ridge_is_a_ridge_with_balanced_classes(rng, width):
    X, y, rows = rng.normal(size=(40, width)).astype("f"), np.arange(40) % 4 == 0, np.arange(30)
    outcome = check_outcome(y, 40)
    training = WeightedRows(outcome, rows)
    deviations = RidgeSolver(X, np.array([0.5])).deviations(training, outcome.targets)[:, 0]
    ridge = Ridge(0.5 * np.square(X).sum() / 40)
    ridge.fit(X[rows], outcome.targets[rows], training.root_weights[:, 0] ** 2)
    np.testing.assert_allclose(0.5 + deviations, ridge.predict(X), atol=1e-4)


def test_many_classes_of_patterns_that_lie_anywhere_are_learnt_from_few_rows(rng):
    y, shapes = np.arange(260) % 20, smooth_curves(rng, 20, 40, 2)
    X = 0.3 * rng.normal(size=(260, 200))
    for row, start in enumerate(rng.integers(160, size=260)):
        X[row, start : start + 40] += shapes[y[row]]
    score, weights, _ = fitted(fs.FunctionalClassifier(), {"a": X}, y, 60)
    assert score > 0.75
    assert max(weights, key=weights.get) == "pattern ridge"


def test_a_clean_linear_problem_is_solved_as_by_a_ridge(rng):
    amounts = rng.random((225, 8))
    X = amounts @ smooth_curves(rng, 8, 120, 10) + 1e-3 * rng.normal(size=(225, 120))
    y = amounts[:, 0] - 0.5
    peer = RidgeCV(np.logspace(-8, 2, 21)).fit(X[:25], y[:25]).score(X[25:], y[25:])
    assert 1 - fitted(fs.FunctionalRegressor(), {"a": X}, y, 25)[0] < 2 * (1 - peer)


def test_a_pure_product_is_selected_predicted_and_shared(rng):
    data = {name: smooth_curves(rng, 800, 48) for name in "abc"}
    product = data["a"][:, 5:15].mean(axis=1) * data["b"][:, 30:40].mean(axis=1)
    y = product / product.std() + 0.3 * rng.normal(size=800)
    model = fs.FunctionalRegressor()
    score, _, new = fitted(model, data, y, 300)
    assert score > 0.8
    sizes = model.explain(new).std()
    assert min(sizes["a"], sizes["b"]) > 5 * sizes["c"]
    result = fs.analyze({k: each[:300] for k, each in data.items()}, y[:300], steps=["variables"])
    assert sorted(result.selected) == ["a", "b"]
    assert result.cv_score > 0.7


def test_a_bend_is_seen_through_regimes_that_change_from_step_to_step(rng):
    wear, regimes = rng.uniform(-1, 1, 1000), 30 * rng.integers(4, size=(1000, 12))
    data = {
        f"sensor{k}": regimes * (k + 1) + (-1) ** k * wear[:, None] + rng.normal(0, 0.3, (1000, 12))
        for k in range(4)
    }
    score, weights, _ = fitted(fs.FunctionalRegressor(), data, np.abs(wear), 500)
    assert score > 0.85
    assert weights["trend forest"] > 0.5


def test_a_wavelet_that_is_only_nearly_orthogonal_is_refused(rng):
    with pytest.raises(fs.InputError, match="nearly orthogonal"):
        fs.WaveletFeatures("dmey").fit(rng.normal(size=(20, 64)))
