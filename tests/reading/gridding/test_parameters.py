import numpy as np
import pandas as pd
import pytest

import fdaselect as fs

T = np.arange(100.0)


def without(values, *rows):
    values = np.array(values, float)
    values[np.r_[rows]] = np.nan
    return values


@pytest.mark.parametrize("length", [13, 100, 160, 365])
def test_any_length(length, read_flights):
    x = np.random.default_rng(0).normal(size=length)
    curves = read_flights({"A": {"t": np.arange(length) * 0.1, "x": x}})
    assert curves.variables["x"].values.tolist() == [x.tolist()]
    assert not curves.notes


def test_short_gaps_are_filled_and_the_rest_is_counted(read_flights, note_on):
    holes = {"one": [40], "five": [slice(40, 45)], "long": [slice(40, 60)], "absent": [slice(100)]}
    flights = {name: {"t": T, "x": without(T, *rows), "y": T} for name, rows in holes.items()}
    curves = read_flights(flights)
    x = dict(zip(curves.ids, curves.variables["x"].values, strict=True))
    np.testing.assert_array_equal([x["one"], x["five"], x["long"]], [T, T, flights["long"]["x"]])
    assert np.isnan(x["absent"]).all()
    assert "6 values in 2 flights" in note_on(curves, "Short gaps").message
    assert "20 values in 1 flight" in note_on(curves, "long gaps").message
    assert note_on(curves, "absent from").ids == ("absent",)
    bridged = read_flights(flights, max_gap=21)
    np.testing.assert_array_equal(bridged.variables["x"].values[list(bridged.ids).index("long")], T)


def test_irregular_and_repeated_times(read_flights, note_on):
    jittered = T + np.random.default_rng(0).uniform(-0.3, 0.3, 100)
    repeated = {"t": [*T, 50, 50], "x": [*2 * T, 97, 103]}
    curves = read_flights({"A": {"t": jittered, "x": 2 * jittered}, "B": repeated}, window=(1, 98))
    np.testing.assert_allclose(curves.variables["x"].values[:, 1:-1], [2 * T[2:98]] * 2)
    assert note_on(curves, "repeat a time").ids == ("B",)
    assert note_on(curves, "even grid").ids == ("A",)


@pytest.mark.parametrize(("rate", "digits"), [(16, 2), (3, 1)])
def test_times_rounded_on_export_move_no_value(rate, digits, read_flights):
    curves = read_flights({"A": {"t": (T / rate).round(digits), "x": T}})
    np.testing.assert_array_equal(curves.variables["x"].values, [T])


def test_blank_cells_show_a_slower_rate(read_flights):
    slow = np.where(T % 4 == 1, T, np.nan)
    curves = read_flights({name: {"t": T / 4, "fast": T, "slow": slow} for name in "AB"})
    np.testing.assert_array_equal(curves.variables["slow"].times, T[1::4] / 4)
    np.testing.assert_array_equal(curves.variables["slow"].values, [T[1::4]] * 2)
    assert curves.variables["fast"].step == 0.25
    assert not curves.notes


def test_a_slower_flight_has_no_gaps(read_flights):
    fast = np.arange(0, 20.1, 0.125)
    flights = {"A": {"t": fast, "x": fast}, "B": {"t": fast, "x": fast}}
    curves = read_flights(flights | {"C": {"t": T[:21], "x": T[:21]}})
    np.testing.assert_array_equal(curves.variables["x"].values, [fast] * 3)


@pytest.mark.parametrize("name", ["HDG", "p7"])
@pytest.mark.parametrize("lowest", [0, -180])
def test_angles_have_no_jump_and_are_comparable(name, lowest, read_flights):
    true = lowest + np.array([[2], [-3], [1]]) + np.outer([1, -2, 5], T - 99)
    wrapped = (true - lowest) % 360 + lowest
    flights = {f"F{k}": {"t": T - 99, name: without(wrapped[k], 97)} for k in range(3)}
    offsets = read_flights(flights).variables[name].values - true
    assert np.ptp(offsets) == 0
    assert offsets[0, 0] % 360 == 0
    centred = read_flights(flights, angle_centres={name: lowest}).variables[name].values
    np.testing.assert_array_equal(centred, true)


def test_other_quantities_are_not_taken_for_angles(read_flights):
    rng = np.random.default_rng(0)
    columns = {
        "CAS": np.where(T % 30 == 9, 0, 330 + T / 10),
        "noise": rng.uniform(0, 360, 100),
        "cross_track": 2.4 * T - 120,
        "gusty": rng.normal(170, 45, 100),
        "switch": 360.0 * (T % 40 > 20),
    }
    curves = read_flights({"A": {"t": T, **columns}})
    for name, values in columns.items():
        np.testing.assert_allclose(curves.variables[name].values[0], values, rtol=1e-6)


def test_an_angle_that_never_wraps_keeps_its_values():
    frame = pd.DataFrame({"t": T, "track error (deg)": T / 50 - 3})
    inspection = fs.inspect_curves(frame)
    assert inspection.parameters["kind"].tolist() == ["angle"]
    (curve,) = inspection.curves.variables.values()
    np.testing.assert_allclose(curve.values[0], T / 50 - 3, atol=1e-4)


def test_discretes_are_held(read_flights):
    flaps = without(np.repeat([0, 5, 15, 30], 25), 24, 25, 50)
    flight = {"A": {"t": T, "flaps": flaps, "gear": np.where(T < 60, "down", "up"), "mode": T}}
    curves = read_flights(flight, step=0.5, discrete="mode")
    assert set(curves.variables["flaps"].values[0]) == {0, 5, 15, 30}
    assert curves.variables["gear"].values[0, 118:121].tolist() == [0, 0, 1]
    assert curves.variables["mode"].values[0, :4].tolist() == [0, 0, 1, 1]


def test_dropouts_are_pointed_out_and_can_be_declared(read_flights, note_on):
    load = 1 + np.random.default_rng(0).normal(0, 0.05, 100)
    flight = {"A": {"t": T, "VRTG": np.where(np.isin(T, [20, 70]), -3.375, load), "clean": load}}
    assert note_on(read_flights(flight), "dropout code").variable == "VRTG"
    curves = read_flights(flight, missing={"vrtg": -3.375})
    assert curves.variables["VRTG"].values[0, 20] == pytest.approx((load[19] + load[21]) / 2)
    assert "2 values" in note_on(curves, "dropout code").message


def test_inspection_says_what_a_run_would_leave_out(table):
    frame = table.assign(level=1, nothing=np.nan, tail="N1", rare=table["g"][:12])
    inspection = fs.inspect_curves(frame, units={"alt": "ft"}, time_unit="s")
    parameters = inspection.parameters.set_index("parameter")
    assert (inspection.id, inspection.window) == ("flight", (0, 5.5))
    assert parameters.loc["alt", ["unit", "rate", "left_out"]].tolist() == ["ft", 2, ""]
    reasons = {"level": "constant", "nothing": "empty", "tail": "text", "rare": "75%"}
    for name, words in reasons.items():
        assert words in parameters.loc[name, "left_out"]


def test_settings_of_a_fleet_in_one_file(table, tmp_path):
    (config := tmp_path / "fleet.toml").write_text(
        'align = "end"\nwindow = [-2, 0]\ntime-unit = "s"\nexclude = "g"\n'
        '[bundles]\nair = ["ALT", "g"]\n[units]\nalt = "ft"\n'
    )
    curves = fs.read_curves(table, config=config, window=(-1, 0))
    assert curves.variables["alt"].times.tolist() == [-1, -0.5, 0]
    assert (curves.bundles, curves.variables["alt"].unit) == ({"air": ("alt",)}, "ft")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"id": "fligth"}, "Did you mean 'flight'"),
        ({"time": "tme"}, "Did you mean 'time'"),
        ({"exclude": ["altt"]}, "Did you mean 'alt'"),
        ({"align": "altt < 3"}, "Did you mean 'alt'"),
        ({"align": "middle"}, "start, end, stretch"),
        ({"windw": (0, 1)}, "Did you mean 'window'"),
        ({"window": (1, 0)}, "later end"),
        ({"step": 0}, "greater than 0"),
        ({"step": 1e-9}, "Too many points"),
    ],
)
def test_wrong_options(options, words, table):
    with pytest.raises(fs.InputError, match=words):
        fs.read_curves(table, **options)


@pytest.mark.parametrize("window", [(0, 9), (0, 99), (60, 99)])
def test_the_kind_depends_neither_on_the_window_nor_on_one_cell(window):
    columns = {
        "p7": np.where(T == 80, 9999, (300 + 2 * T) % 360),
        "height": np.maximum(50 - T, 0),
        "strobe": np.where(T == 5, 7, T % 2),
        "gear": np.where(T < 50, "up", "down"),
    }
    inspection = fs.inspect_curves(pd.DataFrame({"t": T, **columns}), window=window)
    assert inspection.parameters["kind"].tolist() == ["angle", "continuous", "discrete", "discrete"]
    assert inspection.curves.reading_plan["parameters"][3]["labels"] == ["down", "up"]


def test_a_later_batch_gets_the_codes_of_the_first(read_flights, note_on):
    first = pd.DataFrame({"t": T[:6], "gear": ["UP", "UP", "TRANSIT", "DOWN", "DOWN", "DOWN"]})
    plan = fs.read_curves(first).reading_plan

    def later(*labels):
        return read_flights({"B": {"t": T[:6], "gear": np.repeat(labels, 3)}}, plan=plan)

    assert fs.read_curves(first).variables["gear"].values.tolist() == [[2, 2, 1, 0, 0, 0]]
    assert later("UP", "transit").variables["gear"].values.tolist() == [[2, 2, 2, 1, 1, 1]]
    assert later("UP", "UP").variables["gear"].values.tolist() == [[2] * 6]
    assert later("UP", "FAULT").variables["gear"].values.tolist() == [[2, 2, 2, 3, 3, 3]]
    assert note_on(later("UP", "FAULT"), "next numbers").kind == "caution"


def test_codes_may_look_like_numbers(read_flights):
    flight = {"A": {"t": T[:4], "flap": ["UP", "1", "2", "2"]}}
    curves = read_flights(flight, codes={"flap": ["UP", "1", "2", "FULL"]})
    assert curves.variables["flap"].values.tolist() == [[0, 1, 2, 2]]


def test_a_fact_is_noted_once_and_the_gravest_comes_first(read_flights):
    columns = {name: without(np.sin(T), 40) for name in "abc"}
    columns["spiky"] = np.where(np.isin(T, [20, 70]), -999, np.sin(T))
    notes = read_flights({"A": {"t": T, "hdg": (300 + 2 * T) % 360, **columns}}).notes
    facts = [(note.kind, note.variables) for note in notes]
    assert facts == [("caution", ("spiky",)), ("filled", ("a", "b", "c")), ("changed", ("hdg",))]
    assert notes[1].message.endswith("(3 values in 1 flight): 'a', 'b', 'c'.")


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("heading", [357 + np.sin(T), 3 + np.sin(T)]),
        ("p7", [(300 + 2 * T) % 360, (200 + 2 * T) % 360]),
        ("pitch", [np.sin(T), 3 * np.cos(T)]),
    ],
)
def test_files_and_arrays_agree_on_what_an_angle_is(name, rows, read_flights):
    flights = {f"F{k}": {"t": T, name: row} for k, row in enumerate(rows)}
    read = read_flights(flights, units={name: "deg"}).values_of(name)
    given = fs.Curves({name: np.array(rows)}, T, units={name: "deg"}).values_of(name)
    np.testing.assert_allclose(read - read[0, 0], given - given[0, 0], atol=1e-3)


def test_angles_read_apart_can_be_put_on_one_branch(read_flights):
    def read(start):
        headings = (start + np.arange(20.0)) % 360
        return read_flights({"a": {"t": range(20), "hdg [deg]": headings, "x": range(20)}})

    west, east = read(355), read(5)
    assert list(west.branches) == ["hdg [deg]"]
    moved = east.on_branches(west.branches).values_of("hdg [deg]")
    np.testing.assert_array_equal(moved - west.values_of("hdg [deg]"), 10)
