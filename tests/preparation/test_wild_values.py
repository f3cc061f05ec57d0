"""Wild values leave the findings alone, and true extremes are found."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import fdaselect as fs
from fdaselect.simulate import planted_interval, smooth_curves

STEPS = ["variables", "intervals"]


@pytest.fixture(scope="module")
def clean():
    data = planted_interval("level", (20, 31), n_samples=120, n_times=48, n_noise=2)
    curves = {name: data.curves.values_of(name) for name in data.curves.names}
    return curves, data.y.to_numpy() + 20, fs.analyze(curves, data.y, steps=STEPS)


def assert_as_before(result, before):
    assert result.selected == before.selected == list(result.intervals["variable"]) == ["signal"]
    assert result.cv_score > before.cv_score - 0.06
    np.testing.assert_allclose(result.intervals[["start", "end"]], [[20, 31]], atol=2)


def cautions(result):
    return [note for note in result.notes if note.kind == "caution"]


@pytest.mark.parametrize("wild", [[-9999], [200], [-9999, -9999, 9999, 250]])
def test_wild_outcomes_are_left_out_and_named(clean, wild):
    curves, y, before = clean
    result = fs.analyze(curves, np.r_[wild, y[len(wild) :]], steps=STEPS)
    assert_as_before(result, before)
    (note,) = cautions(result)
    assert sorted(note.ids) == [str(k) for k in range(len(wild))]
    assert f"{wild[0]}" in note.message


def test_a_skewed_outcome_is_analysed_by_its_logarithm_and_drawn_in_its_units(clean):
    curves, y, before = clean
    result = fs.analyze(curves, np.exp(2 * (y - 20)), steps=STEPS)
    assert_as_before(result, before)
    assert result.family == "positive"
    assert "logarithm" in result.notes[0].message
    assert f"{np.exp(2 * (y.max() - 20)):.4g}" in result.profiles["outcome"].iloc[-1]


@pytest.mark.parametrize("wild", [-9999, 1e30])
def test_a_wild_sample_is_read_as_missing_and_named(clean, wild):
    curves, y, before = clean
    signal = curves["signal"].copy()
    signal[7, 25] = wild
    result = fs.analyze(curves | {"signal": signal}, y, steps=STEPS)
    assert_as_before(result, before)
    assert [(note.variable, note.ids) for note in cautions(result)] == [("signal", ("7",))]


def test_spikes_that_go_with_extreme_outcomes_are_kept_and_found(rng):
    curves, y = {name: smooth_curves(rng, 300, 48) for name in "abc"}, rng.normal(size=300)
    curves["b"][:6, 30] += 40
    y[:6] += 30
    result = fs.analyze(curves, y, steps=["test", "intervals"])
    assert result.n_samples == 300
    assert not [note for note in cautions(result) if note.ids]
    assert result.significant == ["b"]
    assert result.intervals.eval("variable == 'b' and start <= 30 <= end").any()


@pytest.mark.parametrize("labels", [["no", "yes", "?"], [1, 2, 9]])
def test_a_stray_class_is_left_out_and_named(clean, labels):
    curves, y, _ = clean
    classes = np.array(labels)[np.where(np.arange(120) < 4, 2, y > 20)]
    result = fs.analyze(curves, classes, steps=STEPS)
    assert list(result.class_counts) == [str(label) for label in labels[:2]]
    assert result.selected == ["signal"]
    assert f"'{labels[2]}'" in cautions(result)[0].message


def test_the_tail_of_a_count_is_no_stray_class(rng):
    counts = np.repeat([0, 1, 2, 3, 4], [40, 30, 20, 7, 3])
    result = fs.analyze(smooth_curves(rng, 100, 8), counts, steps=["intervals"])
    assert (result.task, result.n_samples) == ("regression", 100)


@pytest.mark.parametrize("y", [np.ones((30, 2)), np.ones(30, dtype=[("a", float), ("b", float)])])
def test_two_outcomes_at_once_are_refused_by_name(rng, y):
    with pytest.raises(fs.InputError, match=r"2 columns.*survival"):
        fs.analyze(smooth_curves(rng, 30, 8), y)


@pytest.mark.parametrize("labels", [(1, 2), ("hard", "soft")])
def test_a_models_class_weights_refer_to_the_users_labels(rng, labels):
    X = rng.normal(size=(200, 2))
    y = np.array(labels)[(X[:, 0] + rng.normal(size=200) > 1).astype(int)]
    model = LogisticRegression(class_weight={labels[0]: 100})
    found = fs.group_importance(X, y, estimator=model, balanced=False)
    assert found.oob_error == pytest.approx(1 - model.fit(X, y).score(X, y), abs=0.02)
