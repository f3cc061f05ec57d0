"""Arrays, pandas and scikit-fda objects as scripts really hold them."""

import datetime
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import fdaselect as fs
from fdaselect.design.outcome import check_outcome
from fdaselect.features.cleaning import drop_unusable
from fdaselect.forest import rank_codes
from fdaselect.inputs.ids import align_to_ids
from fdaselect.inputs.scalars import as_columns, kind_of
from fdaselect.preparation.gaps import complete
from fdaselect.preparation.table import code_frame
from fdaselect.simulate import smooth_curves

CHANNELS_FIRST = ("samples", "variables", "times")
IDS = ["a", "b", "c", "d"]
ROWS = np.arange(4.0)[:, None] + np.zeros(3)


@pytest.fixture
def skfda():
    return pytest.importorskip("skfda")


def test_masked_values_are_missing(rng):
    values = rng.integers(0, 9, (20, 16))
    values[3, 5] = -999
    masked, blank = np.ma.masked_equal(values, -999), np.where(values < 0, np.nan, values)
    for data in (masked, masked[:, :, None], list(masked), {"x0": fs.Curve(masked, np.arange(16))}):
        np.testing.assert_array_equal(fs.Curves(data).values_of("x0"), blank)
    np.testing.assert_array_equal(fs.Curves({"s": masked[:, 5]}).values_of("s"), blank[:, 5])
    columns = fs.WaveletFeatures().fit_transform
    np.testing.assert_array_equal(columns(masked), columns(blank))
    hiding_the_top = np.ma.masked_greater(values, 6)
    tables = [
        fs.group_importance(X, values[:, 0] + 0.5, n_trees=20).table
        for X in (hiding_the_top, np.where(values > 6, np.nan, values))
    ]
    pd.testing.assert_frame_equal(*tables)
    with pytest.raises(fs.InputError, match="missing"):
        fs.group_importance(values, masked[:, 5])


def test_complex_numbers_are_refused(rng):
    z = rng.normal(size=(20, 16)) + 1j
    for data in (z, {"a": z}, {"a": z[:, 0]}, {"a": list(z[:, 0])}, pd.DataFrame(z), z.tolist()):
        with pytest.raises(fs.InputError, match="complex numbers"):
            fs.WaveletFeatures().fit(data)
    for table in (z, pd.DataFrame(z)):
        with pytest.raises(fs.InputError, match="complex numbers"):
            fs.group_importance(table, z.real[:, 0])


def test_series_of_unequal_length_are_named_as_the_cause():
    series = [np.ones(5 + k % 2) for k in range(20)]
    nested = [[np.ones(5), np.ones(6)]] * 20
    forms = [series, nested, np.array(series, object), [list(each) for each in series]]
    for data in (*forms, pd.Series(series), {"a": series}, {"a": pd.Series(series)}):
        for use in (fs.Curves, fs.WaveletFeatures().fit):
            with pytest.raises(fs.InputError, match="unequal length"):
                use(data)
    assert fs.Curves({"a": pd.Series(series[::2])}).values_of("a").shape == (10, 5)


@pytest.mark.parametrize("shape", [(60, 4, 101), (60, 1, 30), (30, 32, 500), (40, 20, 50)])
def test_channels_before_times_are_refused_until_the_order_is_said(rng, shape):
    n, n_channels, n_times = shape
    X = smooth_curves(rng, n * n_channels, n_times).reshape(shape)
    for use in (fs.Curves, fs.WaveletFeatures().fit, lambda X: fs.analyze(X, X[:, 0, 0])):
        with pytest.raises(fs.InputError, match=r"\(samples, channels, times\).*axes="):
            use(X)
    np.testing.assert_array_equal(fs.Curves(X, axes=CHANNELS_FIRST).values_of("x0"), X[:, 0])
    assert len(fs.Curves(X, axes=("samples", "times", "variables")).names) == n_times
    assert len(fs.Curves(X.transpose(0, 2, 1)).names) == n_channels


def test_many_short_curves_pass_and_noise_is_judged_by_its_shape(rng):
    X = smooth_curves(rng, 30 * 70, 16).reshape(30, 70, 16).transpose(0, 2, 1)
    assert len(fs.WaveletFeatures().fit(X).transform(X[:1])) == 1
    with pytest.raises(fs.InputError, match="101 variables of 4 times"):
        fs.Curves(rng.normal(size=(60, 4, 101)))
    with pytest.raises(fs.InputError, match="axes must hold"):
        fs.Curves(X, axes=("samples", "channels", "times"))


@pytest.mark.parametrize(("unit", "scale"), [("deg", 1), ("°", 1), ("rad", np.pi / 180)])
@pytest.mark.parametrize("lowest", [0, -180])
def test_an_angle_that_wraps_loses_its_jumps(rng, unit, scale, lowest):
    true = lowest + 10 * smooth_curves(rng, 30, 40)
    true[2, 7] = np.nan
    wrapped = ((true - lowest) % 360 + lowest) * scale
    curves = fs.Curves({"h": wrapped}, units={"h": unit})
    turns = (curves.values_of("h") / scale - true) / 360
    np.testing.assert_allclose(
        turns, np.where(np.isnan(true), np.nan, turns[0, 0].round()), 0, 1e-9
    )
    assert [(note.kind, note.variable) for note in curves[:5].notes] == [("changed", "h")]


def test_other_values_in_degrees_are_left_alone(rng):
    hot = 250 + 10 * smooth_curves(rng, 30, 40)
    hot[3, 9] = 0
    wrapped = (10 * smooth_curves(rng, 30, 40)) % 360
    for values, options in [
        (hot, {"units": {"x0": "deg"}}),
        (wrapped, {"units": {"x0": "kt"}}),
        (wrapped, {"units": {"x0": "deg"}, "angles": ()}),
    ]:
        np.testing.assert_array_equal(fs.Curves(values, **options).values_of("x0"), values)


def test_new_angles_are_put_on_the_branch_seen_in_fit(rng):
    wrapped = (10 * smooth_curves(rng, 30, 16) + rng.uniform(-40, 40, (30, 1))) % 360
    features = fs.WaveletFeatures()
    together = features.fit_transform(fs.Curves(wrapped, units={"x0": "deg"}))
    alone = [features.transform(fs.Curves([row], units={"x0": "deg"}))[0] for row in wrapped]
    np.testing.assert_allclose(alone, together, atol=1e-8)


def test_a_basis_is_sampled_finely_enough(skfda):
    bases = skfda.representation.basis
    coefficients = np.eye(601)[[499]]
    values = fs.Curves(skfda.FDataBasis(bases.FourierBasis(n_basis=601), coefficients))
    assert np.abs(np.fft.rfft(values.values_of("x0")[0, :-1])).argmax() == 250
    narrow = bases.BSplineBasis(knots=[0, 0.5, 0.501, 0.502, 0.503, 0.504, 1])
    peak = fs.Curves(skfda.FDataBasis(narrow, np.eye(9)[4])).values_of("x0").max()
    assert peak == pytest.approx(2 / 3, rel=0.05)


GRIDS = {
    "two rates": np.r_[np.arange(0, 128, 2.0), np.arange(128, 256, 0.5)],
    "band cut out": np.r_[np.arange(100.0), np.arange(170.0, 256)],
    "far apart": np.r_[np.arange(128.0), 1e6 + np.arange(128.0)],
    "jitter": np.arange(256) + np.random.default_rng(0).uniform(-0.45, 0.45, 256),
    "log": np.geomspace(20, 276, 300),
}


@pytest.mark.parametrize("grid", GRIDS)
def test_periods_are_right_on_an_uneven_grid(rng, grid):
    times = GRIDS[grid]
    waves = np.sin(2 * np.pi * (times / 23 + rng.uniform(size=(40, 1))))
    curves = fs.Curves(waves + 0.01 * rng.normal(size=waves.shape), times)
    features = fs.WaveletFeatures().fit(curves)
    table = features.table_.assign(power=features.transform(curves).var(axis=0))
    assert table[["start", "end"]].isin(times).all(axis=None)
    details = table.query("kind == 'detail'")
    for half in np.array_split(times, 2):
        inside = details[details["centre"].between(half[0], half[-1])]
        band_middle = np.log2(inside["period_min"] * inside["period_max"]) / 2
        assert abs(np.average(band_middle, weights=inside["power"]) - np.log2(23)) < 0.5
    assert np.std(features.denoise(curves).values_of("x0") - waves) < 0.05


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("basis", ["fpca", "bspline"])
def test_other_bases_work_on_an_uneven_grid(rng, skfda, grid, basis):
    times, level = GRIDS[grid], rng.normal(size=40)
    curves = fs.Curves(level[:, None] + 0.1 * rng.normal(size=(40, len(times))), times)
    first = fs.BasisFeatures(basis).fit_transform(curves)[:, 0]
    assert abs(np.corrcoef(first, level)[0, 1]) > 0.98


def test_fpca_agrees_with_scikit_fda_and_repeats_itself(rng, skfda):
    from skfda.preprocessing.dim_reduction import FPCA

    grid = skfda.FDataGrid(smooth_curves(rng, 60, 101, 10))
    ours, theirs = fs.BasisFeatures(n_components=3).fit_transform(grid), FPCA(3).fit_transform(grid)
    np.testing.assert_allclose(np.abs(ours), np.abs(theirs), atol=0.02)
    large = rng.normal(size=(60, 600))
    np.testing.assert_array_equal(*(fs.BasisFeatures().fit_transform(large) for _ in range(2)))


@pytest.mark.parametrize("phase", [0, 1, 3, "by row"])
def test_a_held_signal_goes_back_to_its_rate_at_any_phase(rng, phase):
    slow = smooth_curves(rng, 30, 40, 1)
    shifts = rng.integers(0, 4, (30, 1)) if phase == "by row" else np.full((30, 1), phase)
    held = np.take_along_axis(slow, (np.arange(128) + shifts) // 4, axis=1)
    projection = fs.WaveletFeatures().projection(fs.Curve(held, np.arange(128.0)), 30)
    assert projection.table["period_min"].min() == 8
    np.testing.assert_array_equal(projection.sampling.take(held)[:, :32], slow[:, :32])
    np.testing.assert_array_equal(projection.sampling.take(held)[:, -1], held[:, -1])


def test_interpolation_is_undone_at_any_phase_but_a_square_wave_keeps_its_timing(rng):
    slow, at = smooth_curves(rng, 30, 40, 1), (np.arange(128) + 1) / 4
    joined = np.array([np.interp(at, range(40), row) for row in slow])
    square = (np.arange(128) + rng.integers(0, 8, (30, 1))) // 4 % 2
    for values, shortest in [(joined, 8), (square.astype(float), 2)]:
        projection = fs.WaveletFeatures().projection(fs.Curve(values, np.arange(128.0)), 30)
        assert projection.table["period_min"].min() == shortest


def test_a_column_that_is_one_or_blank_is_found(rng):
    ticked = rng.uniform(size=120) < 0.3
    flag, y = np.where(ticked, 1, np.nan), ticked + 0.1 * rng.normal(size=120)
    importance = fs.group_importance(np.c_[flag, rng.normal(size=120)], y).table["importance"]
    assert importance["x0"] > 0.2
    data = {"flag": flag, "noise": smooth_curves(rng, 120, 16)}
    assert fs.analyze(data, y, steps="variables").selected == ["flag"]
    np.testing.assert_array_equal(fs.WaveletFeatures().fit_transform(data)[:, -1], ticked)


@pytest.mark.parametrize("n_values", [1, 255, 256, 1000])
def test_missing_has_a_code_of_its_own(n_values):
    codes = rank_codes(np.r_[np.nan, np.arange(n_values)][:, None])[:, 0].astype(int)
    assert codes[0] == 0 and codes[1] == 1
    assert (np.diff(codes) >= 0).all() and len(set(codes)) == min(n_values + 1, 256)


def test_irregular_samples_work_in_cross_validation(rng, skfda):
    counts, level = rng.integers(20, 30, 45), rng.normal(size=45)
    points = np.concatenate([np.sort(rng.uniform(size=count)) for count in counts])
    values = np.repeat(level, counts) + 0.1 * rng.normal(size=len(points))
    X = skfda.FDataIrregular(counts.cumsum() - counts, points, values)
    model = make_pipeline(fs.FunctionalSelector(), fs.WaveletFeatures(), Ridge())
    assert cross_val_score(model, X, level, cv=2).min() > 0.9


def test_a_dict_of_grids_keeps_its_times_and_ids(skfda):
    first = skfda.FDataGrid(ROWS, [5, 6, 7], sample_names=IDS, argument_names=["nm"])
    second = skfda.FDataGrid(ROWS[::-1, :2], [0.5, 1], sample_names=IDS[::-1])
    curves = fs.Curves({"first": first, "second": second})
    assert (list(curves.ids), curves.time_name) == (IDS, "nm")
    assert [list(curve.times) for curve in curves.variables.values()] == [[5, 6, 7], [0.5, 1]]
    np.testing.assert_array_equal(curves.values_of("second"), ROWS[:, :2])
    features = fs.WaveletFeatures().fit({"first": first})
    with pytest.raises(fs.InputError, match="same window"):
        features.transform({"first": skfda.FDataGrid(ROWS, [6, 7, 8])})


@pytest.mark.parametrize("form", ["curves", "array", "dict"])
def test_the_selector_passes_curves_on_under_pandas_output(rng, form):
    cube = np.stack([smooth_curves(rng, 50, 16) for _ in range(2)], axis=2)
    X = {"curves": fs.Curves(cube), "array": cube, "dict": {"x0": cube[..., 0], "x1": cube[..., 1]}}
    model = make_pipeline(fs.FunctionalSelector(), fs.WaveletFeatures())
    y = cube[:, :, 0].mean(axis=1)
    columns = model.set_output(transform="pandas").fit_transform(X[form], y)
    assert "x0__mean" in columns and "x1__mean" not in columns
    with sklearn.config_context(transform_output="pandas"):
        pd.testing.assert_frame_equal(model.transform(X[form]), columns)


def test_groups_may_be_one_label_per_column(rng):
    X = pd.DataFrame(rng.normal(size=(60, 4)), columns=IDS)

    def table(groups):
        return fs.group_importance(X, X["a"], groups, n_trees=20).table

    labels = ["u", "v", "u", None]
    for given in (labels, np.array(labels), pd.Series(labels, IDS)[::-1]):
        pd.testing.assert_frame_equal(table(given), table({"u": [0, 2], "v": [1]}))
    assert fs.GroupRFE([7, 8, 7, 8], n_repeats=1).fit(X, X["a"]).selected_ == [7]
    with pytest.raises(fs.InputError, match="each of the 4 columns"):
        table(["u", "v"])
    with pytest.raises(fs.InputError, match="max_samples"):
        fs.group_importance(X, X["a"], max_samples=0)


@pytest.mark.parametrize(
    ("ids", "index", "expected"),
    [
        (IDS, list("dcab"), [2, 3, 1, 0]),
        (IDS, list("dxcab"), [3, 4, 2, 0]),
        (list("aabb"), list("ba"), [1, 1, 0, 0]),
        (["007", "008", "009", "010"], [10, 9, 8, 7], [3, 2, 1, 0]),
        (range(4), [3, 2, 1, 0], [3, 2, 1, 0]),
        ([3, 2, 1, 0], pd.RangeIndex(4, name="flight"), [3, 2, 1, 0]),
        ([3, 2, 1, 0], pd.RangeIndex(4), [0, 1, 2, 3]),
        ([1, 2, 3, 4], [0, 2, 3, 5], [0, 1, 2, 3]),
        (None, [3, 2, 1, 0], [0, 1, 2, 3]),
        (IDS, list("dcax"), "but not 'b'"),
        (IDS, list("dcaba"), "repeats 'a'"),
    ],
)
def test_a_series_is_matched_by_id_where_it_holds_the_ids(ids, index, expected):
    values = pd.Series(range(len(index)), index)
    if isinstance(expected, str):
        with pytest.raises(fs.InputError, match=expected):
            align_to_ids(values, fs.Curves(ROWS, ids=ids), "y")
    else:
        assert list(align_to_ids(values, fs.Curves(ROWS, ids=ids)[:], "y")) == expected
        assert list(fs.Curves({"x": ROWS, "s": values}, ids=ids).values_of("s")) == expected


def test_frames_in_a_dict_are_matched_and_a_doubtful_order_is_refused():
    frame = pd.DataFrame(ROWS, IDS)
    curves = fs.Curves({"s": frame[0][::-1], "x": frame, "z": frame.loc[list("badc")]})
    np.testing.assert_array_equal(curves.values_of("z"), ROWS)
    assert list(curves.values_of("s")) == [0, 1, 2, 3]
    with pytest.raises(fs.InputError, match="default numbering"):
        align_to_ids(pd.Series(range(4))[::-1], fs.Curves(pd.DataFrame(ROWS)), "y")
    with pytest.raises(fs.InputError, match="no ids"):
        align_to_ids(frame[0][::-1], fs.Curves({"x": ROWS, "s": frame[0]}), "y")


def test_the_selector_keeps_the_order_of_an_entry_that_it_drops(rng):
    ids = [f"F{k}" for k in range(40)]
    noise, signal = (pd.DataFrame(smooth_curves(rng, 40, 16), ids) for _ in range(2))
    X = {"noise": noise, "signal": signal[::-1]}
    kept = fs.FunctionalSelector().fit_transform(X, signal.to_numpy().mean(axis=1))
    assert list(kept) == ["signal"]
    pd.testing.assert_frame_equal(kept["signal"], signal)


def test_estimators_match_the_target_and_the_clusters_by_id(rng):
    frame = pd.DataFrame(smooth_curves(rng, 40, 16), [f"F{k}" for k in range(40)])
    y, groups = frame.mean(axis=1), pd.Series(np.arange(40) // 2, frame.index)
    for table in (
        lambda y, groups: fs.FunctionalSelector().fit({"x": frame}, y, groups).table_,
        lambda y, groups: fs.group_importance(frame, y, groups=groups, n_trees=20).table,
    ):
        shuffled = table(y.sort_values(), groups.sample(frac=1, random_state=0))
        pd.testing.assert_frame_equal(shuffled, table(y, groups))


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (pd.Series([Decimal(3), None, Decimal(1), Decimal(2)]), "number"),
        (pd.Series([3, pd.NA, 1, 2], dtype=object), "number"),
        (pd.Series([3, None, 1, 2], dtype="Int64"), "number"),
        (pd.to_datetime(["2021", None, "2001", "2011"]).tz_localize("CET"), "ordered"),
        ([datetime.date(y, 1, 1) if y else None for y in (2021, 0, 2001, 2011)], "ordered"),
        (pd.PeriodIndex(["2021", None, "2001", "2011"], freq="Y"), "ordered"),
        (pd.to_timedelta([3, None, 1, 2], unit="h"), "ordered"),
        (pd.Categorical(["hi", None, "lo", "mid"], ["lo", "mid", "hi"], ordered=True), "ordered"),
    ],
)
def test_a_scalar_has_one_order_for_the_forest_the_features_and_linear_models(values, kind):
    scalar = pd.Series(values, name="s")
    assert kind_of(scalar) == kind
    coded = code_frame(scalar.to_frame())
    assert (list(coded.codes[:, 0]), list(coded.categorical)) == ([3, 0, 1, 2], [False])
    columns = fs.WaveletFeatures().fit_transform({"s": values})
    np.testing.assert_array_equal(columns, as_columns(scalar))
    assert columns[2, 0] < columns[1, 0] == columns[3, 0] < columns[0, 0]


def test_categories_keep_their_columns_and_numbers_in_text_are_refused():
    features = fs.WaveletFeatures().fit({"s": pd.Categorical([9, 27, 9])})
    assert features.transform({"s": [27, np.nan, 33]}).tolist() == [[1, 0], [0, 0], [0, 0]]
    weights = pd.Series([*map(str, range(60000, 60039)), "ND"], name="w")
    with pytest.raises(fs.InputError, match="reads as numbers, but for 'ND'"):
        fs.WaveletFeatures().fit({"w": weights})
    with pytest.raises(fs.InputError, match="reads as numbers"):
        fs.group_importance(weights.to_frame(), np.arange(40.0))
    assert fs.WaveletFeatures().fit_transform({"w": weights.astype("category")}).shape == (40, 40)


def test_notes_say_each_fact_once(rng):
    data = {name: rng.normal(size=(20, 8)) for name in IDS}
    data["a"][0] = data["b"][0] = data["c"][1:3] = np.nan
    data |= {"k1": np.ones((20, 8)), "k2": np.zeros(20), "e": np.full((20, 8), np.nan)}
    outcome = check_outcome(rng.normal(size=20), 20)
    empty, constant, filled = complete(drop_unusable(fs.Curves(data)), outcome, rng)[0].notes
    assert (empty.variable, empty.message) == ("e", "e was left out because it is empty.")
    assert constant.message == "k1, k2 were left out because they are constant."
    assert "c in 2 of 20 samples (10.0% of the values); a, b in 1 of 20" in filled.message
    assert filled.ids == ("0", "1", "2")


def test_bundles_are_looked_up_both_ways():
    curves = fs.Curves(dict.fromkeys("abc", ROWS), bundles={"ab": ["a", "b"]})
    assert curves.members_of(["c", "ab"]) == ["c", "a", "b"]
    assert [curves.group_of(name) for name in ("b", "ab", "c")] == ["ab", "ab", "c"]


def test_the_features_do_not_load_numba():
    script = "import sys, fdaselect as fs; fs.WaveletFeatures; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_large_fleet_is_reordered_without_a_copy_and_analysed_alike(monkeypatch):
    data = fs.simulate.planted_interval("level", n_samples=80)
    options = {"steps": ["drivers", "intervals"], "effort": 0.01, "n_jobs": 1}
    copied = fs.analyze(data.curves, data.y, **options)
    monkeypatch.setattr("fdaselect.inputs.curves._MAX_COPIED_VALUES", 0)
    rows = np.arange(80)[::-1]
    viewed = data.curves.reordered(rows).select(["signal"]).reordered(rows[:5])
    assert np.shares_memory(viewed.part("signal").source, data.curves.values_of("signal"))
    np.testing.assert_array_equal(viewed.values_of("signal"), data.curves.values_of("signal")[:5])
    assert viewed.ids.tolist() == data.curves.ids[:5].tolist()
    pd.testing.assert_frame_equal(
        fs.analyze(data.curves, data.y, **options).intervals, copied.intervals
    )
