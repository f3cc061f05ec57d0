"""`screen` as users call it. The figures come from benchmarks/screening.py."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter1d

import fdaselect as fs
from fdaselect.screening import fitting
from fdaselect.storage.archive import pack, unpack

pytestmark = pytest.mark.filterwarnings("error")

AT = slice(48, 80)


def fleet(rng, n=200, length=128):
    """Smooth curves of spread 1, of which `left`, `right` and `middle` move together."""

    def smooth():
        values = gaussian_filter1d(rng.normal(size=(n, length)), 3, mode="wrap")
        return values / values.std()

    shared = smooth()
    data = {name: shared + 0.05 * smooth() for name in ("left", "right", "middle")}
    data |= {"speed": smooth(), "height": smooth()}
    return {name: each + 0.03 * rng.normal(size=each.shape) for name, each in data.items()}


def overlap(row, start, end):
    shared = min(row["end"], end) - max(row["start"], start) + 1
    return shared / (max(row["end"], end) - min(row["start"], start) + 1)


def test_each_kind_of_fault_is_found_placed_and_named(rng):
    data = fleet(rng) | {"mass": rng.normal(60, 2, 200), "runway": rng.choice(["09", "27"], 200)}
    data["speed"][0, AT] -= 12
    data["height"][1, AT] += np.linspace(-14, 14, 32)
    data["speed"][2, AT] += rng.normal(size=32)
    data["height"][3, 50:75] = data["height"][3, 50]
    data["speed"][4, 50:75] = np.nan
    data["left"][5] = data["left"][50]
    data["mass"][6], data["mass"][7], data["runway"][8] = 100, np.nan, "15"
    found = fs.screen(fs.Curves(data, units={"speed": "kt"}, time_unit="s"))
    samples = found.samples
    assert list(samples.index[samples["unusual"]]) == list(range(9))
    assert samples[["variable", "kind"]][:9].to_numpy().tolist() == [
        ["speed", "level"],
        ["height", "shape"],
        ["speed", "burst"],
        ["height", "frozen"],
        ["speed", "blank"],
        ["left", "relation"],
        ["mass", "level"],
        ["mass", "blank"],
        ["runway", "category"],
    ]
    assert list(samples["direction"][:2]) == ["low", "rising"]
    assert all(overlap(samples.loc[k], 48, 79) >= 0.5 for k in range(3))
    assert samples.loc[3:4, ["start", "end"]].to_numpy().tolist() == [[50, 74], [50, 74]]
    assert samples["other"][5] in ("right", "middle")
    assert samples["effect"][[0, 6]].tolist() == pytest.approx([-12, 40], abs=2)
    assert samples["reason"][0].endswith(" kt lower than usual from 48 to 79 s.")
    assert found.describe().startswith("9 of the 200 samples are unlike the rest")


@pytest.mark.parametrize(
    ("fault", "kind", "direction"),
    [
        (np.full(24, 9), "level", "high"),
        (-12 * np.hanning(24) ** 0.5, "level", "low"),
        (np.linspace(12, -12, 24), "shape", "falling"),
        (np.resize([0.5, -0.5], 24), "burst", "rough"),
    ],
)
def test_a_fault_is_named_and_placed_wherever_it_lies(rng, fault, kind, direction):
    values, starts = fleet(rng, 130)["speed"], rng.integers(104, size=30)
    for curve, start in zip(values, starts, strict=False):
        curve[start : start + 24] += fault
    samples = fs.screen(values[:30], values[30:]).samples
    assert ((samples["kind"] == kind) & (samples["direction"] == direction)).mean() >= 0.85
    assert np.mean([overlap(samples.loc[k], at, at + 23) for k, at in enumerate(starts)]) > 0.65


def test_bursts_and_frozen_sensors_are_found_on_an_uneven_clock(rng):
    values = fleet(rng, 100)["speed"]
    values[0, AT] += 2 * rng.normal(size=32)
    values[1, AT] = values[1, AT.start]
    values[:, 2::3] = np.nan
    samples = fs.screen(values).samples
    assert samples.loc[samples["unusual"], "kind"].to_dict() == {0: "burst", 1: "frozen"}


@pytest.mark.parametrize("times", [np.arange(0, 66, 2.0), np.arange(-0.5, 64)])
def test_samples_on_another_grid_are_not_frozen_for_being_interpolated(rng, times):
    def record(n, times):
        waves = np.cos(np.outer(np.arange(8), times) * np.pi / 64)
        return rng.normal(size=(n, 8)) @ waves + rng.normal(0, 0.2, (n, len(times)))

    reference = fs.Curves({"a": record(150, np.arange(64))}, np.arange(64.0))
    values = record(40, times)
    values[0, (times > 10) & (times < 40)] = 0
    samples = fs.screen(fs.Curves({"a": values}, times), reference).samples
    assert samples.loc[samples["unusual"], "kind"].to_dict() == {0: "frozen"}


def test_variables_that_are_not_needed_may_be_blank_or_cut_short(rng):
    data = {name: fleet(rng, 100, 32)["speed"] for name in ("used", "blank", "short")}
    reference = fitting.fit_reference(fs.Curves(data)[10:], np.arange(90), np.arange(90))
    new = {name: each[:10] for name, each in data.items()} | {"short": data["short"][:10, :9]}
    new["used"][0] = new["blank"][:5] = np.nan
    with pytest.warns(UserWarning, match="'short' was not tested"):
        samples = reference.screen(new, needed=["used"])
    assert samples.loc[samples["p_value"] <= 0.01, "variable"].to_dict() == {0: "used"}


def test_a_clean_fleet_has_no_discovery_and_at_most_its_share_of_small_p_values():
    for seed in range(3):
        made = fs.simulate.approaches(200, random_state=seed)
        for groups in (None, made.groups):
            samples = fs.screen(made.curves, groups=groups).samples
            assert not samples["unusual"].any()
            assert 0 < (samples["p_value"] <= 0.05).mean() <= 0.05


def test_samples_with_one_fault_do_not_hide_each_other(rng):
    data = fleet(rng)
    data["speed"][:16, AT] += 10 * np.sin(np.linspace(0, np.pi, 32))
    assert list(np.flatnonzero(fs.screen(data).samples["unusual"])) == list(range(16))


def test_new_clusters_keep_the_level_only_if_the_reference_has_its_clusters(rng):
    def recorded(n_clusters, size):
        own = {name: each.repeat(size, 0) for name, each in fleet(rng, n_clusters, 32).items()}
        return {name: each + 0.01 * rng.normal(size=each.shape) for name, each in own.items()}

    reference, new, groups = recorded(25, 8), recorded(400, 1), np.arange(200) // 8
    with_clusters, without = (fs.screen(new, reference, g).samples for g in (groups, None))
    assert (with_clusters["p_value"] <= 0.05).mean() <= 0.07
    assert (without["p_value"] <= 0.05).mean() > 0.12


def test_copies_in_the_reference_do_not_make_new_samples_odd(rng):
    values = fleet(rng, 230, 32)["speed"]
    samples = fs.screen(values[30:], values[:30].repeat(8, axis=0)).samples
    assert (samples["p_value"] <= 0.05).mean() <= 0.08


def test_one_patient_is_told_from_few_norms(rng):
    data = fleet(rng, 32)
    data["speed"][1, AT] += 20
    curves, subjects = fs.Curves(data), np.arange(30) // 2
    ordinary, odd = (fs.screen(curves[k], against=curves[2:], groups=subjects) for k in (0, 1))
    assert odd.samples["p_value"][0] < 0.01 < 1 / 16 <= ordinary.samples["p_value"][0]
    assert (odd.n_reference, odd.n_clusters) == (30, 15)
    assert "speed" in odd.describe()


def test_units_and_the_order_of_samples_and_variables_change_nothing(rng):
    data, groups, order = fleet(rng, 60), np.arange(60) % 20, rng.permutation(60)
    data["speed"][3, AT] = np.nan
    other = {name: (1e4 * data[name] - 3e5)[order] for name in reversed(data)}
    other["height"] = data["height"][order] * 1e-9
    expected = fs.screen(data, groups=groups).samples.iloc[order].reset_index(drop=True)
    found = fs.screen(other, groups=groups[order]).samples
    columns = ["p_value", "variable", "start", "end", "direction", "kind", "score"]
    pd.testing.assert_frame_equal(found[columns], expected[columns], rtol=1e-3, atol=1e-3)


def test_a_large_set_is_screened_by_folds_and_in_any_order(rng, monkeypatch):
    monkeypatch.setattr(fitting, "MAX_SAMPLES", 100)
    data, order = fleet(rng, 300, 32), rng.permutation(300)
    data["speed"][[7, 250], 8:16] += 15
    samples = fs.screen(data).samples
    assert list(samples.index[samples["unusual"]]) == [7, 250]
    shuffled = fs.screen({name: each[order] for name, each in data.items()}).samples
    np.testing.assert_allclose(shuffled["p_value"], samples["p_value"][order])


def test_samples_are_matched_to_the_reference_by_name_unit_and_time(rng):
    data, times = fleet(rng, 60), np.arange(128.0)
    data["height"] = data["height"][:, ::4]
    grids = {name: times[:: 128 // each.shape[1]] for name, each in data.items()}
    curves = fs.Curves(data, grids, units={"height": "ft"}, time_unit="s")
    metric = {name: data[name][:5] for name in reversed(data)} | {"extra": np.ones(5)}
    metric["height"] = metric["height"] * 0.3048
    in_ms = {name: 1000 * each for name, each in grids.items()}
    found = fs.screen(fs.Curves(metric, in_ms, units={"height": "m"}, time_unit="ms"), curves[5:])
    expected = fs.screen(curves[:5], curves[5:])
    pd.testing.assert_frame_equal(found.samples, expected.samples, rtol=1e-3, atol=1e-3)
    assert found.notes[-1].variables == ("extra",)
    assert len(found.bands) == 4 * 128 + 32


def test_a_heading_across_north_is_ordinary_and_one_to_the_south_is_not(rng):
    def curves(courses):
        values = np.c_[courses] + rng.normal(0, 0.2, (len(courses), 32))
        return fs.Curves({"heading": values}, units={"heading": "deg"})

    reference = curves(rng.uniform(1, 15, 100))
    across, south = (fs.screen(curves([course]), reference).samples.loc[0] for course in (359, 170))
    assert (across["unusual"], south["unusual"]) == (False, True)
    assert south["effect"] == pytest.approx(162, abs=2)


def test_a_gap_that_the_reader_filled_counts_as_blank(rng):
    curves = fs.Curves(fleet(rng, 50))
    curves.bridged = {"speed": np.zeros((50, 128), bool)}
    curves.bridged["speed"][0, 20:40] = True
    for samples in (fs.screen(curves).samples, fs.screen(curves[0], curves[1:]).samples):
        assert samples.loc[0, ["kind", "start", "end", "unusual"]].tolist() == ["blank", 20, 39, 1]


def test_constant_empty_short_and_wild_variables_are_no_obstacle(rng):
    data = {"a": rng.normal(size=(40, 2)), "b": np.ones((40, 9)), "c": np.full((40, 5), np.nan)}
    data |= {"day": pd.date_range("2020-01-01", periods=40), "late": np.arange(40) % 2 == 0}
    data["a"][0, 1], data["b"][1, 4] = 3e38, 2
    samples = fs.screen(data).samples
    assert samples.loc[samples["unusual"], "variable"].to_dict() == {0: "a", 1: "b"}
    alike = fs.screen(np.ones((12, 8))).samples
    assert (alike["p_value"] == 1).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.eye(9),), "Too few samples"),
        ((np.eye(12), None, np.zeros(12)), "one cluster"),
        ((np.eye(12), None, np.arange(12) < 2), "All but 2"),
        ((np.eye(12), None, np.arange(11)), "11"),
        ((np.full((12, 3), np.inf),), "infinite"),
        (({"a": np.eye(12)}, {"b": np.eye(12)}), "the reference has none"),
        ((np.eye(12)[:, :7], np.eye(12)), "fit saw"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(fs.InputError, match=message):
        fs.screen(*arguments)


def test_clusters_of_the_screened_samples_are_not_taken_for_those_of_the_reference(rng):
    curves = fs.Curves(fleet(rng, 40, 16))
    found = fs.screen(curves[:8], curves[8:], groups=np.arange(8) // 2)
    assert found.n_clusters is None
    assert found.notes[-1].kind == "caution"


def test_a_saved_model_screens_variables_that_it_did_not_select(rng):
    data = fleet(rng, 140, 32) | {"crew": rng.choice(["Amundsen", "Byrd"], 140)}
    curves, y = fs.Curves(data), data["speed"][:100, 8:16].mean(axis=1)
    fitted = fs.analyze(curves[:100], y, steps=["variables"], effort=0.1, n_jobs=1)
    result, new = unpack(BytesIO(pack(fitted))), curves[100:]
    new.values_of("height")[0, 4:28] = 0
    flags = result.unfamiliar(new)
    assert result.model.variables == ["speed"]
    assert flags.iloc[0][["unfamiliar", "variable", "kind"]].tolist() == [True, "height", "frozen"]
    assert flags["unfamiliar"].sum() <= 2
    assert (flags.loc[~flags["unfamiliar"], "variable"] == "").all()
    np.testing.assert_array_equal(fs.screen(new, fitted).samples["p_value"], flags["p_value"])
    assert not result.unfamiliar(new.select(["speed"]))["unfamiliar"].iloc[0]
    blank = new.with_data({"speed": new.part("speed"), "height": new.values_of("height") * np.nan})
    assert result.unfamiliar(blank)["unfamiliar"].sum() <= 2
    assert "Amundsen" not in repr(result.model.reference)


def test_the_bands_show_no_sample_even_if_curves_never_cross(rng):
    curve = fs.Curve(rng.normal(size=(21, 1)) + np.arange(10), np.arange(10.0))
    bands = fs.screen({"fuel": replace(curve, unit="kg")}).bands
    assert not np.isin(bands.filter(like="q"), curve.values).any()
    np.testing.assert_allclose(bands["q50"], np.median(curve.values, axis=0), atol=0.3)


def test_a_long_table_of_numbers_is_not_taken_for_curves(rng):
    flights, times = np.divmod(np.arange(400), 20)
    table = pd.DataFrame({"ID": flights, "Time": times, "speed": rng.normal(size=400)})
    with pytest.raises(fs.InputError, match="read_curves"):
        fs.screen(table)
