"""The model in an analysis, and on new samples. The figures come from benchmarks/prediction.py."""

from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix, r2_score, roc_auc_score

import fdaselect as fs
from fdaselect.simulate import smooth_curves
from fdaselect.storage.archive import pack, unpack
from fdaselect.storage.model_file import model_members, read_model

pytestmark = pytest.mark.filterwarnings("error")


def select(data, y, **options):
    return fs.analyze(data, y, steps=["variables"], **options)


def reloaded(result):
    return unpack(BytesIO(pack(result)))


def level(values):
    return values[:, 4:12].mean(axis=1)


def halves(data, n):
    return [
        {name: each[rows] for name, each in data.items()} for rows in (slice(n), slice(n, None))
    ]


@pytest.fixture(scope="module")
def flights():
    return fs.simulate.approaches()


@pytest.fixture(scope="module")
def later():
    return fs.simulate.approaches(1000, random_state=1)


@pytest.fixture(scope="module")
def fitted(flights):
    curves = flights.curves.select(["airspeed", "tailwind", "pitch", "weight_t", "runway"])
    return select(curves, flights.y, groups=flights.groups)


def test_the_score_is_that_of_new_aircraft_and_the_intervals_cover(fitted, flights, later):
    assert set(fitted.selected) == set(flights.causes)
    assert fitted.cv_score > 0.9 > 0.4 > fitted.scalar_score > 0.1
    assert r2_score(later.y, fitted.predict(later.curves)) == pytest.approx(
        fitted.cv_score, abs=0.02
    )
    assert (
        0.87 <= later.y.between(*fitted.predict_interval(later.curves).to_numpy().T).mean() <= 0.93
    )
    assert sorted(fitted.held_out["observed"]) == sorted(flights.y)
    assert r2_score(*fitted.held_out.to_numpy().T) == pytest.approx(fitted.cv_score, abs=0.01)
    assert fitted.bands.empty


def test_shares_add_up_and_find_the_planted_slope(fitted, later):
    shares = fitted.explain(later.curves)
    assert set(shares) == {*fitted.selected, "(base)"}
    assert list(shares.index) == list(later.curves.ids)
    np.testing.assert_allclose(shares.sum(axis=1), fitted.predict(later.curves))
    slope = np.polyfit(later.curves.values_of("weight_t"), shares["weight_t"], 1)[0]
    assert slope == pytest.approx(22, rel=0.15)


def test_a_loaded_model_gives_one_sample_what_it_gives_a_batch(fitted, later):
    loaded, batch = reloaded(fitted), fitted.predict(later.curves[:5])
    singly = [loaded.predict(later.curves[k])[0] for k in range(5)]
    np.testing.assert_allclose(singly, batch, rtol=1e-12)
    assert pack(loaded) == pack(fitted)


def test_the_saved_model_holds_nothing_for_each_training_sample(fitted, flights):
    with ZipFile(BytesIO(pack(fitted))) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = [np.load(BytesIO(archive.read(name)), allow_pickle=False) for name in names]
    assert not any(len(flights.y) in array.shape for array in arrays)
    curves = {tuple(row) for row in flights.curves.values_of("airspeed")}
    rows = [row for array in arrays for row in np.atleast_2d(array) if len(row) == 128]
    assert rows
    assert curves.isdisjoint(map(tuple, rows))


def test_unfamiliar_samples_are_flagged_with_their_variable(fitted, later):
    assert fitted.unfamiliar(later.curves)["unfamiliar"].mean() < 0.02
    data = {name: later.curves.values_of(name)[:6].copy() for name in fitted.model.variables}
    data["airspeed"][0] *= 1.852
    data["tailwind"][1] = -4
    data["tailwind"][2] = np.nan
    data["weight_t"][3] = 6000
    data["airspeed"][4, 50] = 0
    blamed = ["airspeed", "tailwind", "tailwind", "weight_t", "airspeed", ""]
    assert list(fitted.unfamiliar(data)["variable"]) == blamed
    assert np.isfinite(fitted.predict(data)).all()


def test_new_samples_that_do_not_fit_are_refused(fitted, later):
    data = {name: later.curves.values_of(name)[:3] for name in fitted.model.variables}
    with pytest.raises(fs.InputError, match="needs 'tailwind'"):
        fitted.predict(later.curves.select(["airspeed", "weight_t"]))
    with pytest.raises(fs.InputError, match="same window"):
        fitted.predict(data | {"airspeed": data["airspeed"][:, 1:]})
    with pytest.raises(fs.InputError, match="is a number"):
        fitted.predict_proba(data)
    with pytest.raises(fs.InputError, match="holds no model"):
        fs.Result("y", "regression", 9).predict(data)


def test_one_sample_is_drawn_over_the_fleet(fitted, later):
    shares = fitted.explain(later.curves[3]).iloc[0]
    name = shares[["airspeed", "tailwind"]].abs().idxmax()
    ax = fs.plots.sample_over_fleet(fitted, later.curves[3], ax=Figure().add_subplot())
    assert ax.get_title("left").startswith(f"{name} {'raises' if shares[name] > 0 else 'lowers'}")
    np.testing.assert_array_equal(ax.lines[-1].get_ydata(), later.curves.values_of(name)[3])


@pytest.mark.parametrize("summary", [np.max, np.ptp, lambda part, axis: (part > 0.8).mean(axis)])
def test_extremes_and_exceedances_are_predicted(rng, summary):
    data = {name: smooth_curves(rng, 250, 100, 2) for name in "ab"}
    signal = summary(data["a"][:, 27:67], axis=1)
    result = select(data, signal / signal.std() + 0.3 * rng.normal(size=250))
    assert result.selected == ["a"]
    assert result.cv_score > 0.8


def test_a_scalar_comes_before_its_echoes_and_a_forced_one_needs_none(rng):
    mass = rng.normal(size=150)
    data = {f"echo{k}": mass[:, None] + 0.3 * smooth_curves(rng, 150, 32) for k in range(3)}
    y = mass + 0.5 * rng.normal(size=150)
    assert select(data | {"mass": mass}, y).selected == ["mass"]
    assert select(data | {"mass": mass}, y > 0, keep=["mass"]).selected == ["mass"]


def test_a_variable_is_not_kept_for_a_gain_that_no_score_shows(rng):
    data = {name: rng.normal(size=200) for name in ("cause", "trace", "noise")}
    assert select(data, data["cause"] + 0.003 * data["trace"]).selected == ["cause"]
    assert select(data, data["cause"] + 0.3 * data["trace"]).selected == ["cause", "trace"]


def test_terms_that_cancel_do_not_outrank_what_parts_the_classes(rng):
    y, common = np.arange(200) % 2, 30 * rng.normal(size=200)
    data = {"a": common + y + 0.2 * rng.normal(size=200), "b": common}
    result = select(data | {"parts": y + 0.3 * rng.normal(size=200)}, y)
    importance = result.variables.set_index("variable")["importance"]
    assert importance.idxmax() == "parts" and importance.max() < 1


def test_close_tones_are_told_apart_and_their_bands_named(rng):
    times, y = np.arange(256) / 4000, np.array([1350, 1500])[np.arange(80) % 2]
    sound = np.sin(2 * np.pi * (y[:, None] * times + rng.random((80, 1))))
    curves = fs.Curves({"sound": rng.normal(sound, 0.5)}, times, time_unit="s")
    result = select(curves, y)
    assert result.cv_score > 0.95
    assert result.bands["frequency_min"].min() > 1300
    assert result.bands["frequency_max"].max() < 1570
    assert "1312 to 1375 Hz" in " ".join(fs.describe(result))


def test_probabilities_of_a_rare_class_are_calibrated_and_explained(rng):
    data = {name: smooth_curves(rng, 3600, 16, 2) for name in "ab"}
    chance = 1 / (1 + np.exp(3 - 3 * level(data["a"])))
    y = np.where(rng.random(3600) < chance, "hard", "fine")
    earlier, new = halves(data, 600)
    result = reloaded(select(earlier, y[:600]))
    found = result.predict_proba(new)["hard"].to_numpy()
    assert found.mean() == pytest.approx(chance.mean(), abs=0.025)
    assert np.abs(found - chance[600:]).mean() < 0.05
    np.testing.assert_allclose(result.explain(new).sum(axis=1), found, atol=1e-9)
    np.testing.assert_allclose(result.explain(new, "fine").sum(axis=1), 1 - found, atol=1e-9)
    table = result.held_out
    assert result.auc == pytest.approx(roc_auc_score(table["observed"], table["probability"]))
    counts = confusion_matrix(table["observed"], table["predicted"])
    assert list(result.confusion["count"]) == list(counts.ravel())
    assert (result.predict(new)[y[600:] == "hard"] == "hard").mean() > 0.7
    ax = fs.plots.held_out(result, ax=Figure().add_subplot())
    assert [int(text.get_text()) for text in ax.texts] == list(counts.ravel())


def test_a_skewed_outcome_is_predicted_in_its_own_units(rng):
    data = {"a": smooth_curves(rng, 700, 16, 2)}
    y = np.exp(2.5 * level(data["a"]) + 0.3 * rng.normal(size=700))
    earlier, new = halves(data, 200)
    result = select(earlier, y[:200])
    assert result.family == "positive"
    assert np.median(np.abs(np.log(result.predict(new) / y[200:]))) < 0.3
    lower, upper = result.predict_interval(new).to_numpy().T
    assert 0.84 < np.mean((lower <= y[200:]) & (y[200:] <= upper)) < 0.96
    np.testing.assert_allclose(result.explain(new).sum(axis=1), result.predict(new))


def test_with_few_clusters_the_score_is_that_of_their_new_samples(rng):
    aircraft, data = np.arange(500) % 4, {name: smooth_curves(rng, 500, 16, 2) for name in "ab"}
    data["a"] += 50 + aircraft[:, None]
    data["b"] += 9 * aircraft[:, None]
    y = level(data["a"]) + 0.2 * rng.normal(size=500)
    earlier, new = halves(data, 200)
    result = select(earlier, y[:200], groups=aircraft[:200])
    assert result.selected == ["a"]
    assert result.cv_score == pytest.approx(r2_score(y[200:], result.predict(new)), abs=0.015)
    assert result.within_score < 0.95 < result.new_cluster_score


def test_without_a_selected_variable_every_sample_gets_the_plain_guess(rng):
    X, y = rng.normal(size=(60, 8, 2)), np.arange(60) % 3 == 0
    numbers, classes = reloaded(select(X, y * 2.5, task="regression")), select(X, y)
    np.testing.assert_allclose(numbers.predict(X[:2]), 2.5 / 3)
    np.testing.assert_allclose(classes.predict_proba(X[:2])[True], 1 / 3)
    assert list(classes.explain(X[:2])) == ["(base)"]
    assert not classes.unfamiliar(X)["unfamiliar"].any()


@pytest.mark.parametrize(
    "features", [None, fs.BasisFeatures(n_components=6), fs.WaveletFeatures(recipe="paper")]
)
def test_angles_categories_and_other_features_survive_saving(rng, features):
    turn, runway = 10 * smooth_curves(rng, 200, 16, 3), rng.choice(["09", "27", "33"], 200)
    y = level(turn) + 10 * (runway == "27")

    def curves(rows):
        data = {"track": turn[rows] % 360, "runway": pd.Series(runway[rows])}
        return fs.Curves(data, units={"track": "deg"})

    result = reloaded(select(curves(slice(170)), y[:170], features=features))
    singly = [result.predict(curves([k]))[0] for k in range(170, 200)]
    assert r2_score(y[170:], singly) > 0.95
    unseen = {"track": turn[:1], "runway": np.array(["15"])}
    assert list(result.unfamiliar(unseen)["variable"]) == ["runway"]


def test_a_model_of_cropped_curves_takes_whole_ones(rng):
    whole = smooth_curves(rng, 60, 24, 2)
    model = fs.FunctionalRegressor().fit({"a": whole[:, :16]}, level(whole)).model_
    widened = model.on_grids_of(fs.Curves({"a": whole}))
    loaded = read_model(model_members(widened).__getitem__)
    np.testing.assert_array_equal(loaded.predict({"a": whole}), model.predict({"a": whole[:, :16]}))


def test_no_samples_get_no_predictions(fitted, later):
    for method in (fitted.predict, fitted.predict_interval, fitted.explain, fitted.unfamiliar):
        assert len(method(later.curves[:0])) == 0


def test_intervals_from_few_aircraft_allow_for_a_new_one(rng):
    aircraft, curves = np.arange(150) % 3, smooth_curves(rng, 150, 16, 2)
    y = level(curves) + aircraft + 0.1 * rng.normal(size=150)
    model = fs.FunctionalRegressor().fit({"a": curves, "tail": aircraft.astype(str)}, y, aircraft)
    lower, upper = model.predict_interval({"a": curves, "tail": ["new"] * 150}).to_numpy().T
    assert (upper - lower > 2).all()
