"""The names, positions, units and ids that pandas, xarray, MNE and scikit-fda objects carry."""

import subprocess
import sys
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

import fdaselect as fs
from fdaselect.simulate import smooth_curves

CHANNELS, TIMES = ["Fz", "Cz", "Pz"], np.arange(-4, 20) * 10.0
TRIALS = [f"T{k}" for k in range(50)]


@pytest.fixture(scope="module")
def cube():
    """(trial, time, channel), and an outcome that Pz drives."""
    rng = np.random.default_rng(1)
    values = np.stack([smooth_curves(rng, 50, 24) for _ in CHANNELS], axis=2)
    return values, values[:, :, 2].mean(axis=1)


@pytest.fixture
def xr():
    return pytest.importorskip("xarray")


@pytest.fixture
def array(xr, cube):
    coords = {"trial": TRIALS, "time": ("time", TIMES, {"units": "ms"}), "channel": CHANNELS}
    return xr.DataArray(cube[0], coords, list(coords), attrs={"units": "µV"})


@pytest.fixture
def epochs(cube):
    mne = pytest.importorskip("mne")
    info = mne.create_info([*CHANNELS, "STI"], 100.0, ["eeg"] * 3 + ["stim"])
    values = np.concatenate([cube[0], np.tile(cube[1][:, None, None], (1, 24, 1))], axis=2)
    metadata = pd.DataFrame({"y": cube[1]})
    return mne.EpochsArray(values.swapaxes(1, 2), info, tmin=-0.04, metadata=metadata, verbose=0)


@pytest.mark.parametrize(
    ("columns", "times", "name", "unit"),
    [
        ([4000, 3000, 400], [4000, 3000, 400], "time", ""),
        (pd.Index([5, 1, 3], name="depth (m)"), [5, 1, 3], "depth", "m"),
        (["1000", "400", "4000"], [1000, 400, 4000], "time", ""),
        (pd.Index(["900 nm", "950nm", "1e3 nm"], name="band"), [900, 950, 1000], "band", "nm"),
        (["4000 cm-1", "3998,5 cm-1", "3997 cm-1"], [4000, 3998.5, 3997], "time", "cm-1"),
        (["999", "1,000", "1,001"], [999, 1000, 1001], "time", ""),
        (["0,000", "0,125", "0,250"], [0, 0.125, 0.25], "time", ""),
        (["-500 ms", "0 ms", "1 s"], [-500, 0, 1000], "time", "ms"),
        (["X4000", "X3998", "X3996"], [4000, 3998, 3996], "time", ""),
        (["day_7", "day_0", "day_14"], [7, 0, 14], "time", ""),
        (["t-1", "t0", "t1"], [-1, 0, 1], "time", ""),
        (["band-5", "band-7", "band-9"], [5, 7, 9], "time", ""),
        (["900 (nm)", "910 (nm)", "920 (nm)"], [900, 910, 920], "time", "nm"),
        (["00:00:00", "00:15:00", "01:00:00"], [0, 15, 60], "time", "min"),
        (["2021-03-08", "2021-03-01", "2021-03-02"], [7, 0, 1], "time since 2021-03-01", "d"),
        (pd.interval_range(0, 6, 3), [1, 3, 5], "time", ""),
        (["V1", "V2", "V3"], [0, 1, 2], "time", ""),
        (["early", "mid", "late"], [0, 1, 2], "time", ""),
        (pd.to_timedelta([-250, 0, 250], "ms"), [-0.25, 0, 0.25], "time", "s"),
        (pd.to_timedelta([0, 6, 30], "h"), [0, 6, 30], "time", "h"),
        (pd.date_range("2021-03-01", periods=3), [0, 1, 2], "time since 2021-03-01", "d"),
        (pd.MultiIndex.from_product([["v"], [2, 4, 8]], names=[None, "Hz"]), [2, 4, 8], "Hz", ""),
    ],
)
def test_columns_are_the_axis(columns, times, name, unit):
    curves = fs.Curves(pd.DataFrame([times, times], columns=columns))
    np.testing.assert_allclose(curves.variables["x0"].times, sorted(times))
    np.testing.assert_allclose(curves.values_of("x0")[0], sorted(times))
    assert (curves.time_name, curves.time_unit) == (name, unit)
    assert curves.axis_falls == (times == sorted(times, reverse=True))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (["900", "910", "920", "fat"], "but for 'fat'"),
        ([1, 2, 1, 2], "repeat '1', '2'"),
        ([1, 2, np.nan, 4], "missing or infinite label"),
        (pd.MultiIndex.from_product([["a", "b"], [1, 2]]), "2 levels"),
    ],
)
def test_columns_that_are_no_one_axis_are_refused_until_times_are_given(columns, cause):
    frame = pd.DataFrame(np.eye(4), columns=columns)
    with pytest.raises(fs.InputError, match=cause):
        fs.Curves(frame)
    np.testing.assert_array_equal(fs.Curves(frame, range(4)).values_of("x0"), np.eye(4))


def test_falling_times_are_turned_with_their_values():
    values, times = np.array([[3.0, 2, 1]] * 2), np.array([30.0, 20, 10])
    for curves in (fs.Curves(values, times), fs.Curves({"x0": fs.Curve(values, times)})):
        assert curves.axis_falls and curves[:1].axis_falls
        np.testing.assert_array_equal(10 * curves.values_of("x0")[0], curves.variables["x0"].times)
    assert not fs.Curves(values, times, axis_falls=False).axis_falls
    with pytest.raises(fs.InputError, match="repeated"):
        fs.Curves(values, [1, 2, 1])


def test_axes_in_several_units_are_put_in_one():
    def frame(*columns):
        return pd.DataFrame(np.eye(2), columns=columns)

    curves = fs.Curves({"a": frame("0 ms", "500 ms"), "b": frame("0 s", "2 s")})
    np.testing.assert_allclose(curves.variables["b"].times, [0, 2000])
    with pytest.raises(fs.InputError, match="cannot be converted"):
        fs.Curves({"a": frame("0 ms", "500 ms"), "b": frame("1 nm", "2 nm")})


def test_a_falling_spectrum_is_reported_and_matched_by_its_labels(rng, tmp_path):
    columns = pd.Index(np.linspace(4000, 400, 101), name="wavenumber")
    frame = pd.DataFrame(rng.normal(size=(200, 101)), columns=columns)
    y = frame.loc[:, 3280:2920].mean(axis=1) + 0.02 * rng.normal(size=200)
    result = fs.analyze(frame, y, steps=["variables", "intervals"])
    assert result.intervals[["start", "end"]].to_numpy().tolist() == [[2920, 3280]]
    assert "wavenumber falls from 3280 to 2920" in " ".join(fs.describe(result)).replace(",", "")
    fs.save_result(result, tmp_path / "out")
    shuffled = frame.sample(frac=1, axis=1, random_state=0)
    for model in (result, fs.load_result(tmp_path / "out")):
        for same in (frame.sort_index(axis=1), shuffled.rename(columns=str), frame.to_numpy()):
            np.testing.assert_array_equal(model.predict(same), result.predict(frame))
    assert np.corrcoef(result.predict(shuffled), y)[0, 1] > 0.9


@pytest.mark.parametrize("dims", list(permutations(["trial", "time", "channel"])))
def test_a_data_array_keeps_its_labels_in_any_order(array, cube, dims):
    curves = fs.Curves(array.transpose(*dims))
    assert (curves.names, list(curves.ids)) == (CHANNELS, TRIALS)
    assert (curves.time_name, curves.time_unit, curves.units["Pz"]) == ("time", "ms", "µV")
    np.testing.assert_array_equal(curves.variables["Pz"].times, TIMES)
    np.testing.assert_array_equal(curves.values_of("Pz"), cube[0][:, :, 2])


@pytest.mark.parametrize(
    "names",
    [("sample", "shift", "band"), ("trial", "sample", "channel"), ("walker", "gait", "muscle")],
)
def test_other_dimensions_are_told_by_one_name_and_the_coordinates(array, cube, names):
    renamed = array.rename(dict(zip(array.dims, names, strict=True)))
    for dims in permutations(names):
        curves = fs.Curves(renamed.transpose(*dims))
        np.testing.assert_array_equal(curves.values_of("Pz"), cube[0][:, :, 2])


def test_dimensions_may_be_stated_and_too_many_are_refused(xr, array, cube):
    bare = xr.DataArray(cube[0].T)
    curves = fs.Curves(bare, axes=("variables", "times", "samples"))
    np.testing.assert_array_equal(curves.values_of("x2"), cube[0][:, :, 2])
    with pytest.raises(fs.InputError, match="axes="):
        fs.Curves(xr.DataArray(cube[0].swapaxes(1, 2)))
    doubled = array.expand_dims(condition=["a", "b"])
    with pytest.raises(fs.InputError, match="stack"):
        fs.Curves(doubled)
    assert len(fs.Curves(doubled.stack(row=["trial", "condition"]))) == 100
    one = fs.Curves(array.isel(trial=3))
    np.testing.assert_array_equal(one.values_of("Cz"), cube[0][[3], :, 1])


def test_a_dataset_has_curves_at_their_own_rates_and_scalars(xr, array):
    slow = array.sel(channel="Fz", drop=True)[:, ::4].rename(time="slow").T
    age = xr.DataArray(np.arange(50), {"trial": TRIALS}, attrs={"units": "years"})
    curves = fs.Curves(xr.Dataset({"eeg": array, "pupil": slow, "age": age}))
    assert curves.names == [*CHANNELS, "pupil", "age"]
    assert (list(curves.ids), curves.units["age"]) == (TRIALS, "years")
    np.testing.assert_array_equal(curves.variables["pupil"].times, TIMES[::4])
    np.testing.assert_array_equal(curves.values_of("pupil"), curves.values_of("Fz")[:, ::4])
    assert "b_Pz" in fs.Curves(xr.Dataset({"a": array, "b": array})).names
    mixed = fs.Curves({"Fz": array.sel(channel="Fz"), "pupil": slow[:, ::-1], "age": age[::-1]})
    for name in mixed.names:
        np.testing.assert_array_equal(mixed.values_of(name), curves.values_of(name))


def test_an_analysis_of_a_dataset_speaks_in_its_words_and_leaves_out_its_target(xr, array, cube):
    y = xr.DataArray(cube[1], {"trial": TRIALS}, attrs={"units": "s"})
    data = array.to_dataset("channel").assign(delay=y)
    result = fs.analyze(data, data["delay"][::-1], steps="variables")
    assert (result.selected, len(result.variables)) == (["Pz"], 3)
    assert (result.target, result.target_unit, result.time_unit) == ("delay", "s", "ms")
    assert fs.FunctionalRegressor().fit(data, cube[1]).variables_in_ == CHANNELS
    turned = array.transpose("channel", "time", "trial")[::-1, ::-1]
    np.testing.assert_array_equal(result.predict(turned), result.predict(data))
    assert list(result.explain(array).index) == TRIALS


def test_epochs_keep_their_labels_and_lose_triggers_and_bad_channels(epochs, cube):
    epochs.info["bads"] = ["Cz"]
    curves = fs.Curves(epochs.drop([1], verbose=0))
    assert (curves.names, curves.time_unit, curves.units["Pz"]) == (["Fz", "Pz"], "s", "V")
    assert [note.variable for note in curves.notes] == ["Cz", "STI"]
    assert list(curves.ids[:2]) == ["0", "2"]
    np.testing.assert_allclose(curves.variables["Pz"].times, TIMES / 1000, atol=1e-12)
    np.testing.assert_array_equal(curves.values_of("Pz")[1:], cube[0][2:, :, 2])
    with pytest.raises(fs.InputError, match="only Epochs"):
        fs.Curves(epochs.average())


def test_a_model_of_epochs_takes_their_array_and_other_units(epochs, array):
    result = fs.analyze(epochs, epochs.metadata["y"][::-1], steps="variables")
    assert result.selected == ["Pz"]
    in_microvolts = (array * 1e6).assign_attrs(units="µV")
    for same in (epochs.get_data(), epochs.copy().reorder_channels(["Pz", "Fz"]), in_microvolts):
        np.testing.assert_allclose(result.predict(same), result.predict(epochs), atol=1e-5)


@pytest.mark.parametrize("form", ["array", "dataset", "epochs"])
def test_the_selector_gives_back_the_same_kind_of_object(array, epochs, cube, form):
    X = {"array": array.T, "dataset": array.to_dataset("channel"), "epochs": epochs}[form]
    model = make_pipeline(fs.FunctionalSelector(), fs.FunctionalRegressor()).fit(X, cube[1])
    kept = model[0].transform(X)
    assert (type(kept), fs.Curves(kept).names) == (type(X), ["Pz"])
    assert model.score(X, cube[1]) > 0.9


def test_scikit_fda_gives_the_name_and_unit_of_a_falling_axis():
    skfda = pytest.importorskip("skfda")
    axis = {"domain_range": (10, 30), "argument_names": ["height [ft]"]}
    curves = fs.Curves(skfda.FDataGrid([[3, 2, 1]], [30, 20, 10], **axis))
    assert (curves.time_name, curves.time_unit, curves.axis_falls) == ("height", "ft", True)
    assert curves.values_of("x0").tolist() == [[1, 2, 3]]


def test_a_few_long_records_do_not_stretch_the_grid_of_irregular_curves(rng):
    skfda = pytest.importorskip("skfda")
    counts = np.r_[np.full(57, 5), np.full(3, 60)]
    points = np.concatenate([np.arange(n) + rng.uniform(0, 0.1, n) for n in counts])
    curves = fs.Curves(skfda.FDataIrregular(counts.cumsum() - counts, points, np.sin(points)))
    times, values = curves.variables["x0"].times, curves.values_of("x0")
    assert 4 <= times[-1] < 4.1 and len(times) == 5
    assert np.nanmax(np.abs(values - np.sin(times))) < 0.05


def test_the_visits_of_pbcseq_get_a_grid_that_suits_them(validation_data):
    skfda = pytest.importorskip("skfda")
    data = np.load(validation_data / "studies" / "pbcseq.npz")
    starts, names = np.unique(data["id"], return_index=True)[1], ["bili", "albumin", "protime"]
    values = np.column_stack([data[name] for name in names])
    visits = skfda.FDataIrregular(starts, data["day"], values, coordinate_names=names)
    bilirubin = fs.Curves(visits).variables["bili"]
    assert len(bilirubin.times) >= 8 and bilirubin.step <= 365
    assert np.isnan(bilirubin.values).mean(axis=0).max() < 0.8
    np.testing.assert_array_equal(bilirubin.values[:, 0], data["bili"][starts])
    is_censored = data["status"][starts] != 2
    result = fs.analyze(visits, data["futime"][starts], censored=is_censored, steps="variables")
    assert result.variables["variable"][0] == "bili" and len(result.variables) == 3
    assert len(result.predict(visits[:5])) == 5


def test_neither_xarray_nor_mne_is_imported_unasked():
    script = (
        "import sys, numpy, fdaselect as fs; fs.WaveletFeatures().fit_transform(numpy.eye(8));"
        "sys.exit('xarray' in sys.modules or 'mne' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
