"""Intervals and levels, where the truth is known. Overlaps are measured in benchmarks/."""

import numpy as np
import pytest

import fdaselect as fs
from fdaselect.simulate import planted_interval, smooth_curves


def search(curves, y, **options):
    return fs.analyze(curves, y, steps=["intervals"], **options)


def assert_found(result, *truth, tolerance=3):
    found = result.intervals.sort_values(["variable", "start"])
    assert list(found["variable"]) == [name for name, *_ in truth]
    np.testing.assert_allclose(found[["start", "end"]], [row[1:] for row in truth], 0, tolerance)


@pytest.mark.parametrize("effect", ["level", "slope", "burst"])
@pytest.mark.parametrize("classify", [False, True])
def test_a_planted_interval_is_found_off_any_grid(effect, classify):
    data = planted_interval(effect, (37, 57), n_samples=400, n_noise=1, random_state=1)
    result = search(data.curves, data.y > 0 if classify else data.y)
    assert_found(result, ("signal", 37, 57), tolerance=4)
    assert result.intervals["direction"].tolist() == [1]


def test_two_intervals_of_one_variable_are_told_apart_in_the_users_units(rng):
    values = smooth_curves(rng, 400, 128, 2)
    y = values[:, 20:33].mean(axis=1) - values[:, 70:81].mean(axis=1) + 0.2 * rng.normal(size=400)
    result = search(fs.Curves({"speed": values}, times=np.arange(-127, 1) / 4), y)
    assert_found(result, ("speed", -26.75, -23.75), ("speed", -14.25, -11.75), tolerance=0.5)
    assert result.intervals.sort_values("start")["direction"].tolist() == [1, -1]


def test_an_effect_in_the_last_samples_leaves_the_start_alone():
    data = planted_interval("level", (122, 127), n_noise=1)
    result = search(data.curves, data.y)
    assert_found(result, ("signal", 122, 127))
    windows = result.time_importance
    assert windows.query("end < 32")["importance"].max() < 0.02 * windows["importance"].max()
    curve = result.time_curve.query("variable == 'signal'").set_index("time")["importance"]
    assert curve[0] < 0.1 * curve[127]


def test_pure_noise_gives_a_flat_curve_and_no_interval():
    data = planted_interval("none")
    result = search(data.curves, data.y)
    assert result.intervals.empty
    assert result.time_curve["importance"].abs().max() < 0.01 * data.y.var()
    assert "No interval" in " ".join(fs.describe(result, evidence=True))


def test_an_outcome_that_rises_at_both_extremes_is_found(rng):
    values = smooth_curves(rng, 400, 64, 2)
    result = search({"bank": values}, np.abs(values[:, 30:42].mean(axis=1)))
    assert_found(result, ("bank", 30, 41))
    assert result.intervals["direction"].tolist() == [0]


def test_a_scalar_that_explains_the_outcome_leaves_no_interval(rng):
    mass = rng.normal(size=300)
    data = {"speed": smooth_curves(rng, 300, 32) + mass[:, None], "mass": mass}
    y = mass + 0.3 * rng.normal(size=300)
    assert search(data, y).intervals.empty
    assert not search({"speed": data["speed"]}, y).intervals.empty


@pytest.mark.parametrize("design", ["coefficients", "oscillation"])
def test_experiment_1(design):
    data = fs.simulate.experiment_1(design, n_samples=600)
    assert_found(search(data.curves, data.y), *data.intervals, tolerance=8)


def test_experiment_2_names_its_levels_by_band():
    data = fs.simulate.experiment_2(n_samples=300)
    curves = fs.Curves({"X": data.curves.values_of("X")}, np.arange(256) / 8, time_unit="s")
    levels = fs.analyze(curves, data.y, steps=["levels"]).levels.set_index("level")
    assert set(levels.index[levels["selected"]]) == set(data.levels)
    # Only in the basis in which they were planted are the other levels truly unrelated.
    exact = fs.analyze(
        curves, data.y, steps=["levels"], features=fs.WaveletFeatures(recipe="paper")
    )
    assert set(exact.levels.query("p_fwer <= 0.05")["level"]) == set(data.levels)
    assert levels.loc["d5", "band"] == "periods 4 to 8 s"
    assert levels.loc["d5", ["frequency_min", "frequency_max"]].tolist() == [1 / 8, 1 / 4]


def test_experiment_3_recursion_needs_fewer_variables():
    data = fs.simulate.experiment_3(n_samples=300)
    features = fs.WaveletFeatures(max_coefficients=64).fit(data.curves)
    coarse = features.table_["level"].to_numpy() == "d6"
    X, names = features.transform(data.curves)[:, coarse], features.table_["variable"][coarse]
    groups = {name: np.flatnonzero(names == name) for name in names}
    recursive, once = (
        fs.GroupRFE(groups, recursive=flag, n_repeats=1).fit(X, data.y) for flag in (True, False)
    )
    assert len(recursive.selected_) < len(once.selected_)
    assert recursive.cv_score_ > once.cv_score_ - 0.03


def test_a_gap_between_two_near_effects_is_seen(rng):
    values = rng.normal(size=(400, 48))
    y = values[:, np.r_[10:20, 24:34]].sum(axis=1) + rng.normal(size=400)
    assert_found(search(values, y), ("x0", 10, 19), ("x0", 24, 33), tolerance=0)


def test_stretches_that_only_cancel_noise_are_no_intervals(rng):
    """Every curve has a level of its own, which any other stretch would help to remove."""
    values, y = rng.normal(size=(200, 48)) + 2 * rng.normal(size=(200, 1)), rng.normal(size=200)
    values[:, 20:28] += 1.5 * y[:, None]
    assert_found(search(values, y), ("x0", 20, 27), tolerance=1)


@pytest.mark.parametrize("partner", ["b", "a", "mass"])
def test_a_product_gives_both_of_its_factors(rng, partner):
    data = {name: smooth_curves(rng, 300, 64, 2) for name in "abc"} | {"mass": rng.normal(size=300)}
    other = data["mass"] if partner == "mass" else data[partner][:, 41:54].mean(axis=1)
    y = data["a"][:, 9:20].mean(axis=1) * other + 0.2 * rng.normal(size=300)
    result = fs.analyze(data, y, steps=["drivers", "intervals"])
    assert_found(result, ("a", 9, 19), *[(partner, 41, 53)] * (partner != "mass"), tolerance=1)
    assert set(result.intervals["with_variable"]) - {"a"} == {partner} - {"a"}
    assert set(result.drivers) == {"a", partner}


def test_a_waveform_is_one_interval(rng):
    values = rng.normal(size=(400, 64))
    y = values[:, 20:44] @ np.sin(np.arange(24) + 1) + rng.normal(size=400)
    result = search(values, y)
    assert_found(result, ("x0", 20, 43))
    assert result.intervals["kind"].tolist() == ["waveform"]
    assert "spread over" in " ".join(fs.describe(result, evidence=True))


def test_the_levels_of_the_variables_asked_for_are_compared(rng):
    data = {name: rng.normal(size=(80, 16)) for name in "abc"}
    y = data["a"].mean(axis=1)
    result = fs.analyze(data, y, steps=["levels", "intervals"], level_variables=["c"], effort=0.2)
    assert set(result.levels["variable"]) == {"c", "(all)"}
    assert set(result.time_curve["variable"]) == {"c"}
