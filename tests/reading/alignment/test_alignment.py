import numpy as np
import pandas as pd
import pytest

import fdaselect as fs


def ramps(*lengths, start=0):
    return {f"F{n}": {"t": start * n + np.arange(n), "x": np.arange(n) * 1.0} for n in lengths}


def test_unequal_flights_share_a_grid_and_it_is_reported(read_flights, note_on):
    curves = read_flights(ramps(150, 161, 240))
    np.testing.assert_array_equal(curves.variables["x"].values, np.tile(np.arange(150), (3, 1)))
    assert note_on(curves, "outside 0 to 149").ids == ("F161", "F240")


def test_one_short_flight_does_not_shorten_all(read_flights, note_on):
    curves = read_flights(ramps(20, *range(100, 120)))
    assert curves.variables["x"].times[-1] >= 99
    assert np.isnan(curves.variables["x"].values[0, 20:]).all()
    assert "F20" in note_on(curves, "does not span").ids


def test_flights_without_common_time_need_an_alignment(read_flights):
    flights = ramps(150, 161, start=1000)
    with pytest.raises(fs.InputError, match="`align`"):
        read_flights(flights)
    assert read_flights(flights, align="start").variables["x"].values[:, 0].tolist() == [0, 0]
    at_end = read_flights(flights, align="end", window=(-9, 0)).variables["x"]
    assert at_end.values[:, -1].tolist() == [149, 160]
    assert at_end.times.tolist() == list(range(-9, 1))


def test_stretching(read_flights):
    curve = read_flights(ramps(11, 161, 240), align="stretch").variables["x"]
    np.testing.assert_allclose(curve.values, np.outer([10, 160, 239], curve.times), atol=1e-4)
    assert (curve.times[0], curve.times[-1], len(curve.times)) == (0, 1, 161)


@pytest.mark.parametrize(
    ("how", "zero"), [("wow < 0.5", 300), ("first WOW=0", 150), ("WOW>0", 200)]
)
def test_condition_is_not_fooled_by_bounces_or_glitches(how, zero, read_flights, note_on):
    t = np.arange(400.0)
    wow = (((t >= 30) & (t < 150)) | ((t >= 200) & (t < 300))) * 1
    wow[[80, 301, 302, 305, 350]] = [0, 1, 1, 1, 1]
    flights = {"A": {"t": t, "WOW": wow, "x": t}, "parked": {"t": t, "WOW": 0, "x": t}}
    curves = read_flights(flights, align=how, window=(-5, 0))
    assert curves.variables["x"].values[:, -1].tolist() == [zero]
    assert note_on(curves, "never come to meet").ids == ("parked",)


@pytest.mark.parametrize("events", ["2024-03-31 10:00:04", "31.03.2024 10:00:04", "10:00:04", 4])
def test_event_times(events, table, note_on):
    stamps = pd.Timestamp("2024-03-31 10:00") + pd.to_timedelta(table["time"], unit="s")
    outcomes = pd.DataFrame({"flight": table["flight"].unique(), "y": range(4)})
    outcomes["td"] = [events] * 3 + [None]
    data = fs.read_dataset(table.assign(time=stamps), outcomes, "y", event="td", window=(-2, 0))
    expected = table["alt"].to_numpy(np.float32).reshape(4, 12)[:3, 4:9]
    np.testing.assert_array_equal(data.curves.variables["alt"].values, expected)
    assert note_on(data.curves, "without an event").ids == ("Zürich 3",)


def test_height_as_the_axis(read_flights):
    flights = {}
    for rate in (5, 8):
        height = np.r_[np.arange(0, 900, 30), np.arange(900, 400, -rate), 420, 430]
        height = np.r_[height, np.arange(400, -1, -rate), 0, 0]
        speed = np.where(np.arange(len(height)) < 30, 0, height / 10)
        flights[f"F{rate}"] = {"t": np.arange(len(height)), "h": height, "v": speed}
    curves = read_flights(flights, axis="h", window=(200, 600))
    curve = curves.variables["v"]
    assert (curves.time_name, curves.names) == ("h", ["v"])
    np.testing.assert_allclose(curve.values, np.tile(curve.times / 10, (2, 1)), atol=0.8)
    assert curves[:1].axis_falls and not curves.time_zero
    climb = {"t": np.arange(50), "h": 20.0 * np.arange(50), "v": np.arange(50) % 7}
    assert not read_flights({"a": climb, "b": climb}, axis="h", window=(200, 600)).axis_falls


def test_time_zero_and_the_units_of_the_outcomes_are_kept(table):
    outcomes = pd.DataFrame({"flight": table["flight"].unique(), "roll (m)": [1, 2, 3, 4.5]})
    outcomes["mass [kg]"] = [5.0, 6, 8, 7]
    data = fs.read_dataset(table, outcomes, "roll (m)", scalars=["mass [kg]"], align="end")
    assert data.curves[:2].time_zero == "the end of the recording"
    assert (data.curves[:2].units, data.y.attrs["unit"]) == ({"mass [kg]": "kg"}, "m")
    data = fs.read_dataset(table, outcomes, "roll (m)", align="end", units={"roll (m)": "yd"})
    assert data.y.attrs["unit"] == "yd"
    assert fs.read_curves(table, time_zero="lift-off").time_zero == "lift-off"
    at_height = fs.read_curves(table, align="alt < 1000")
    assert at_height.time_zero == "the moment alt < 1000 comes to hold"


@pytest.mark.parametrize("options", [{}, {"step": 0.5}, {"max_gap": 100}])
def test_nothing_outside_the_window_reaches_the_curves(options, read_flights):
    def read(outside):
        flights = {}
        for k, t in enumerate([np.arange(-30.0, 30), np.arange(-30.0, 30) + 0.4]):
            x = np.where((t < -20) | (t > 0), outside, np.sin(t))
            x[[10, 29, 30]] = np.nan
            flights[f"F{k}"] = {"t": t, "x": x}
        return read_flights(flights, window=(-20, 0), **options).variables["x"].values

    assert not np.isnan(read(0)).any()
    np.testing.assert_array_equal(read(0), read(1e12))


def test_a_stray_timestamp_allocates_nothing(read_flights, note_on):
    flight = {"A": {"t": [*range(50), 31_536_000], "x": range(51)}}
    with pytest.raises(fs.InputError, match="Too many points"):
        read_flights(flight)
    curves = read_flights(flight, align="end")
    assert curves.variables["x"].values.tolist() == [list(range(50))]
    assert note_on(curves, "far from the rest").ids == ("A",)


def test_a_window_beside_the_data_says_where_the_data_is(read_flights):
    with pytest.raises(fs.InputError, match="from 0 to 19"):
        read_flights(ramps(20), window=(-100, -50))
