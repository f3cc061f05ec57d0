"""A value keeps its unit, its kind and its precision, in every file and every expression."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.core.units import conversion
from fdaselect.reading.expressions.functions import manual

T = np.arange(40.0)
KNOT = 1852 / 3600


@pytest.fixture
def folder(tmp_path):
    def write(*logs):
        for k, log in enumerate(logs):
            pd.DataFrame(log).to_csv(tmp_path / f"F{k}.csv", index=False)
        return tmp_path

    return write


def measures(source, **formulas):
    source = pd.DataFrame(source) if isinstance(source, dict) else source
    return fs.inspect_curves(source, measure=formulas).measures


@pytest.mark.parametrize(
    ("old", "new", "one"),
    [
        ("KNOTS", "m/sec", KNOT),
        ("fpm", "ft/s", 1 / 60),
        ("deg C", "°F", 33.8),
        ("Δdeg C", "F", 1.8),
        ("deg F/s", "C/min", 60 / 1.8),
        ("G", "m/s2", 9.80665),
        ("kt·s", "m", KNOT),
        ("NM", "ft msl", 1852 / 0.3048),
        ("inch Hg", "hPa", 33.8639),
        ("mV", "µV", 1000),
        ("LBS/HR", "kg/h", 0.45359237),
        ("km/h", "mph", 1 / 1.609344),
    ],
)
def test_conversions(old, new, one):
    assert sum(conversion(old, new)) == pytest.approx(one, rel=1e-5)


@pytest.mark.parametrize(
    "units", [("nm", "m"), ("g", "kg"), ("%", "deg"), ("rpm", "Hz"), ("mt", "m")]
)
def test_units_with_two_meanings_are_not_converted(units):
    assert conversion(*units) is None


def test_a_threshold_means_the_same_in_every_file_and_when_scoring(folder):
    speed = 50 + T
    logs = [{"t": T, "airspeed [m/s]": speed * KNOT}, *[{"t": T, "airspeed [kt]": speed}] * 2]
    options = {
        "align": "airspeed > 70.5",
        "window": (-5, 0),
        "measure": {"top": "max(airspeed, 2, 9)"},
    }
    data = fs.read_dataset(folder(*logs), target="top", **options)
    assert (data.curves.names, data.y.attrs["unit"]) == (["airspeed [kt]"], "kt")
    assert data.y.tolist() == pytest.approx([80] * 3)
    plan = json.loads(json.dumps(data.curves.reading_plan))
    for new, units in [(logs[0], {}), ({"t": T, "airspeed": speed * KNOT}, {"airspeed": "m/s"})]:
        curves = fs.read_curves(pd.DataFrame(new), plan=plan, units=units)
        np.testing.assert_allclose(curves.values_of("airspeed [kt]")[0], range(66, 72))


def test_a_declared_unit_converts_a_file_that_has_its_own(folder, note_on):
    logs = [{"t": T, "airspeed": T}, {"t": T, "airspeed [m/s]": T * KNOT}]
    curves = fs.read_curves(folder(*logs), units={"airspeed": "kt"})
    np.testing.assert_allclose(curves.values_of("airspeed"), [T, T], atol=1e-5)
    odd = fs.read_curves(pd.DataFrame({"t": T, "n [counts]": T}), units={"n": "kt"})
    assert note_on(odd, "in place of the file's").kind == "caution"


@pytest.mark.parametrize("options", [{}, {"time_unit": "s"}])
def test_times_are_converted(options, folder):
    logs = [{"time (s)": T, "x": T}, {"time (s)": T, "x": T}, {"time (ms)": T * 1000, "x": T}]
    curves = fs.read_curves(folder(*logs), window=(5, 9), **options)
    assert (curves.time_unit, curves.values_of("x").tolist()) == ("s", [[5, 6, 7, 8, 9]] * 3)
    again = fs.read_curves(pd.DataFrame(logs[2]), plan=curves.reading_plan)
    assert again.values_of("x").tolist() == [[5, 6, 7, 8, 9]]


def test_units_travel_through_expressions(note_on):
    log = pd.DataFrame({"t (s)": T, "air [kt]": 60 + T, "ground [m/s]": 30.0, "yaw [rad]": T / 40})
    log["in [C]"], log["out [F]"] = 20 + T, 50.0
    derive = {"wind": "ground - air", "gain": "rate(air)", "twice": "2 * air", "warm": "in - out"}
    derive |= {"north": "air * cos(yaw)", "way": "running_integral(ground)", "km": "way"}
    curves = fs.read_curves(log, derive=derive, units={"km": "km", "warm": "F"})
    units = {"wind": "m/s", "gain": "kt/s", "twice": "", "north": "kt", "way": "m", "km": "km"}
    assert {name: curves.variables[name].unit for name in units} == units
    twins = {"wind": 30 - (60 + T) * KNOT, "north": (60 + T) * np.cos(T / 40), "km": 0.03 * T}
    for name, twin in (twins | {"warm": 18 + 1.8 * T}).items():
        np.testing.assert_allclose(curves.values_of(name)[0], twin, atol=1e-5)
    assert "kt to m/s" in note_on(curves, "within an expression").message
    data = fs.read_dataset(
        log, target="d", measure={"d": "integral(air, 30, 39)"}, units={"d": "m"}
    )
    assert data.y.iloc[0] == pytest.approx(94.5 * 9 * KNOT)


def test_single_precision_compares_as_it_was_written():
    log = pd.DataFrame({"t": T, "g": np.float32([1.6, -0.05, 1.1, 0.3] * 10)})
    outcomes = pd.DataFrame({"id": [0], "y": np.float32([1.6])})
    assert len(fs.read_dataset(log, outcomes, "y", where="y <= 1.6").y) == 1
    found = measures(log, hard="max(g) > 1.6", time="duration(g = -0.05)", peak="max(g)")
    assert found.iloc[0].tolist() == [False, 10, 1.6]
    assert not np.isnan(
        fs.read_curves(log, valid={"g": (-0.05, 1.6)}, max_gap=0).values_of("g")
    ).any()


def test_real_landings_give_from_parquet_what_they_give_from_csv(validation_data, tmp_path):
    path = validation_data / "landings" / "curves.parquet"
    pd.read_parquet(path)[["landing", "t", "NormAc"]].to_csv(tmp_path / "a.csv", index=False)
    found = [
        measures(each, d="duration(NormAc = -0.05)")["d"] for each in (path, tmp_path / "a.csv")
    ]
    assert found[0].equals(found[1])
    assert found[0].sum() > 3000


def test_sums_and_differences_of_angles_are_angles():
    hdg = (350 + T / 2) % 360
    log = {"t": T, "hdg": hdg, "magvar": 2.25, "wanted": (hdg + 3) % 360}
    found = measures(
        log,
        true="mean(hdg + magvar)",
        magnetic="mean(hdg - magvar)",
        error="max(abs(wanted - hdg))",
        off="max(abs(hdg - 355), 0, 20)",
        range="max(hdg) - min(hdg)",
        area="integral(hdg, 20, 30)",
        turned="at(hdg, 30) - at(hdg, 0)",
        spread="std(hdg)",
        between="at(hdg, 19.5)",
    )
    expected = [2, 357.5, 3, 5, 19.5, 25, 15, np.std(T / 2), 359.75]
    assert found.iloc[0].tolist() == pytest.approx(expected)


def test_a_kind_is_decided_once_for_a_fleet(folder):
    slow = np.where(T % 4 == 0, 1, np.nan)
    steady = {"t": T, "wind": slow * np.where(T < 20, 8, 12), "hdg": 358 + T / 40}
    gusty = {"t": T, "wind": slow * np.sqrt(T), "hdg": (350 + T) % 360}
    source = folder(steady, gusty, gusty | {"wind": gusty["wind"] + 0.5})
    formulas = {"wind": "at(wind, 18)", "true": "at(hdg + 5, 0)"}
    assert measures(source, **formulas).iloc[0].tolist() == [10, 3]
    plan = fs.read_curves(source, measure=formulas, exclude="wind").reading_plan
    assert fs.inspect_curves(source / "F0.csv", plan=plan).measures.iloc[0].tolist() == [10, 3]


@pytest.mark.parametrize(
    "lose", [lambda log, rows: log.drop(rows), lambda log, rows: log.assign(g=log["g"].drop(rows))]
)
def test_a_peak_is_blank_where_its_samples_are(lose, note_on):
    log = lose(pd.DataFrame({"t": T, "g": np.sin(T), "x": T}), [10, 11, 12, 13])
    inspection = fs.inspect_curves(
        log, measure={"peak": "max(g, 9, 13)", "other": "max(g, 14, 18)"}
    )
    assert inspection.measures.iloc[0].isna().tolist() == [True, False]
    assert note_on(inspection.curves, "too much of their stretch").variable == "peak"


def test_names_and_labels_mean_the_same_in_every_file(folder):
    gear = np.where(T < 20, "UP", "DOWN")
    logs = [
        {"t": T, "gear": gear, "cmd": gear[::-1], "a": T, "b": T},
        {"t": T, "gear": gear, "a": T},
    ]
    found = measures(folder(*logs), odd="duration(gear != cmd)", same="duration(a = b)")
    np.testing.assert_array_equal(found, [[39, 39], [np.nan, np.nan]])
    with pytest.raises(fs.InputError, match="Did you mean 'DOWN'"):
        measures(folder(*logs), down="at(gear, 0) = DWON")
    assert measures(folder(*logs), never="duration(gear = 'STUCK')")["never"].tolist() == [0, 0]


def test_a_label_equals_the_number_that_it_spells(table):
    outcomes = pd.DataFrame({"flight": table["flight"].unique(), "y": range(4)})
    outcomes["rwy"] = ["09", "27L", "09", "27R"]
    assert fs.read_dataset(table, outcomes, "y", where="rwy != 9").y.tolist() == [1, 3]
    with pytest.raises(fs.InputError, match="Unknown label of 'rwy'"):
        fs.read_dataset(table, outcomes, "y", where="rwy = left")


def test_the_start_of_a_stretch_is_not_taken_for_an_event(note_on):
    formulas = {"early": "time_of(x > 5, 10, 30)", "just": "time_of(x > 9, 10, 30)"}
    formulas |= {"late": "last_time_of(x > 5, 10, 30)", "always": "time_of(x >= 0)"}
    inspection = fs.inspect_curves(pd.DataFrame({"t": T, "x": T}), measure=formulas)
    np.testing.assert_array_equal(inspection.measures.iloc[0], [np.nan, 10, np.nan, 0])
    assert note_on(inspection.curves, "already holds").variable == "early"
    assert note_on(inspection.curves, "holds from the start").variable == "always"


def test_cleaning(note_on):
    clean = 1000 + 10 * T + np.sin(T).round(2)
    log = pd.DataFrame({"t": T, "h": np.where(T == 9, 41_000, np.where(T == 20, -9000, clean))})
    for options in ({"despike": "h"}, {"valid": {"h": (0, 5000)}}):
        inspection = fs.inspect_curves(log, measure={"top": "max(h)"}, **options)
        np.testing.assert_allclose(inspection.curves.values_of("h")[0], clean, atol=1)
        assert inspection.measures["top"].iloc[0] == clean[-1]
        assert "2 values" in note_on(inspection.curves, "were read as missing").message
    found = measures(log, a="min(despike(h))", b="max(valid(h, 0, 5000))")
    assert found.iloc[0].tolist() == [clean[0], clean[-1]]


def test_curves_relative_to_the_event_and_the_time_itself():
    log = pd.DataFrame({"cycle": T + 1, "h": T**2})
    derive = {"rise": "h - at(h, 0)", "since": "cycle - now", "age": "time"}
    measure = {"now": "at(time, 0)", "left": "max(cycle) - now", "most": "max(rise, 0, 1)"}
    options = {"time": "cycle", "align": "each 20", "window": (-9, -2)}
    inspection = fs.inspect_curves(log, derive=derive, measure=measure, **options)
    curves, zeros, times = inspection.curves, np.array([[10], [30]]), np.arange(-9, -1)
    np.testing.assert_array_equal(
        curves.values_of("rise"), (zeros - 1 + times) ** 2 - (zeros - 1) ** 2
    )
    np.testing.assert_array_equal(curves.values_of("since"), [times, times])
    np.testing.assert_array_equal(curves.values_of("age"), zeros + times)
    assert inspection.measures[["left", "most"]].to_numpy().tolist() == [[30, 19], [10, 59]]


def test_the_distance_between_positions():
    log = {"t": T, "lat": 48 + T / 39, "lon": 179.9}
    found = measures(
        log, north="max(distance(lat, lon, 48, 179.9))", east="distance(0, 179.5, 0, -179.5)"
    )
    assert found.iloc[0].tolist() == pytest.approx([111_195, 111_195], abs=1)


def test_the_manual_has_the_table_of_functions():
    page = Path(__file__).parents[3] / "docs" / "fleet-file.md"
    assert manual() in page.read_text(encoding="utf-8"), (
        "Paste in what `fdaselect functions` prints."
    )


def test_outcomes_and_rows_of_values_are_converted_too(table):
    outcomes = pd.DataFrame({"flight": table["flight"].unique(), "roll (ft)": [1000, 2000, 0, 5]})
    outcomes["mass [lb]"] = [1, 2, 3, 4]
    data = fs.read_dataset(table, outcomes, "roll", scalars=["mass"], units={"roll": "m"})
    assert (data.y.attrs["unit"], data.y.tolist()[:2]) == ("m", [304.8, 609.6])
    other = outcomes.rename(columns={"mass [lb]": "mass [kg]"})
    scored = fs.read_dataset(table, other, plan=data.curves.reading_plan)
    assert scored.curves.scalars["mass [lb]"].tolist() == pytest.approx(
        np.arange(1, 5) / 0.45359237
    )
    rows = {"flight": list("aaabb"), "t": [0, 1, 2, 0, 1], "parameter": "h", "value": 100.0}
    curves = fs.read_curves(pd.DataFrame(rows).assign(unit=["m"] * 3 + ["ft"] * 2))
    np.testing.assert_allclose(curves.values_of("h")[:, 0], [100, 30.48])
