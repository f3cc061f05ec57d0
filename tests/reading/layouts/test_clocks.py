"""Zones, midnight, and clocks that step back."""

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs

SECONDS = np.arange(120)


def stamps(start, layout):
    return (pd.Timestamp(start) + pd.to_timedelta(SECONDS, unit="s")).strftime(layout)


def at_event(times, event, **columns):
    """The row that the event falls on, and the curves."""
    frame = pd.DataFrame({"flight": "A", "time": times, "x": SECONDS, **columns})
    outcomes = pd.DataFrame({"flight": ["A"], "y": [1], "td": [event]})
    curves = fs.read_dataset(frame, outcomes, "y", event="td", window=(-5, 0)).curves
    np.testing.assert_array_equal(np.diff(curves.variables["x"].values), 1)
    return curves.variables["x"].values[0, -1], curves


@pytest.mark.parametrize(
    "times",
    [
        stamps("2024-03-01 10:29", "%Y-%m-%dT%H:%M:%S+01:00"),
        stamps("2024-03-01 10:29", "%d.%m.%Y %H:%M:%S CET"),
        stamps("2024-03-01 10:29", "%H:%M:%S+0100"),
        pd.date_range("2024-03-01 10:29", periods=120, freq="s", tz="Europe/Paris"),
    ],
)
@pytest.mark.parametrize(
    "event", ["2024-03-01 10:30:00", "10:30:00", "2024-03-01T09:30:00Z", "04:30:00-05:00"]
)
def test_zones_are_applied_in_full(times, event):
    row, curves = at_event(times, event)
    assert row == 60
    is_said = any("zone of the recording" in note.message for note in curves.notes)
    assert is_said == event.endswith("10:30:00")


@pytest.mark.parametrize("event", ["2024-03-01T15:30:00Z", "2024-03-01 10:30:00"])
def test_a_utc_offset_in_its_own_column(event):
    beside = {"Lcl Date": "2024-03-01", "UTCOfst": "-05:00"}
    assert at_event(stamps("10:29", "%H:%M:%S"), event, **beside)[0] == 60


def test_a_zoned_event_beside_plain_times_calls_for_caution(note_on):
    row, curves = at_event(stamps("2024-03-01 10:29", "%F %T"), "2024-03-01 10:30:00+01:00")
    assert (row, note_on(curves, "name no zone").kind) == (60, "caution")


def test_cells_without_a_zone_take_that_of_their_neighbours(note_on):
    times = stamps("2024-03-01 10:29", "%F %T") + np.where(SECONDS % 7, "+01:00", "")
    row, curves = at_event(times, "2024-03-01T09:30:00Z")
    assert row == 60
    assert "18 rows" in note_on(curves, "rows beside them").message


CLOCKS = {
    "end of summer time": (
        np.r_[stamps("2024-10-27 02:59", "%F %T")[:60], stamps("2024-10-27 02:00", "%F %T")[:60]],
        "2024-10-27 02:00:02",
    ),
    "seconds of the day": ((86_340 + SECONDS) % 86_400, 2),
    "seconds of the day, a clock event": ((86_340 + SECONDS) % 86_400, "00:00:02"),
    "hhmmss": (stamps("10:59", "%H%M%S").astype(int), 110002),
    "hhmmss at midnight": (stamps("23:59", "%H%M%S"), "00:00:02"),
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_time_follows_the_rows(clock):
    times, event = CLOCKS[clock]
    curves = fs.read_curves(pd.DataFrame({"time": times, "x": SECONDS}), align="start")
    np.testing.assert_array_equal(curves.variables["x"].times, SECONDS)
    np.testing.assert_array_equal(curves.variables["x"].values, [SECONDS])
    assert at_event(times, event)[0] == 62


def test_an_event_that_the_clock_showed_twice_is_not_guessed():
    times = np.r_[stamps("10:00", "%T")[:100], stamps("10:01:30", "%T")[:20]]
    frame = pd.DataFrame({"time": times, "x": SECONDS})
    with pytest.raises(fs.InputError, match="without an event time"):
        fs.read_dataset(frame, pd.DataFrame({"id": [0], "y": 1, "e": "10:01:35"}), "y", event="e")


@pytest.mark.parametrize(
    "rows",
    [np.r_[60:120, 0:60], np.r_[0:80, 60:120], np.r_[0:120:2, 1:120:2], SECONDS[::-1]],
    ids=["later half first", "overlapping exports", "interleaved", "backwards"],
)
def test_rows_that_are_merely_out_of_order_are_sorted(rows):
    frame = pd.DataFrame({"time": stamps("10:00", "%T"), "x": SECONDS}).iloc[rows]
    np.testing.assert_array_equal(fs.read_curves(frame).variables["x"].values, [SECONDS])


@pytest.mark.parametrize(
    "times",
    [
        np.r_[stamps("2024-03-01 10:00", "%F %T"), stamps("2024-03-02 10:00", "%F %T")],
        np.r_[stamps("10:00", "%T"), stamps("10:01", "%T")],
        np.r_[SECONDS, SECONDS],
        np.r_[SECONDS, SECONDS + 0.5] + np.random.default_rng(0).uniform(0, 0.3, 240),
    ],
)
@pytest.mark.parametrize("options", [{}, {"align": "end"}])
def test_one_flight_number_on_two_days_is_refused(times, options):
    with pytest.raises(fs.InputError, match="Give each flight its own id"):
        fs.read_curves(pd.DataFrame({"flight": "AF1", "time": times, "x": range(240)}), **options)


def test_two_flights_in_turn_are_not_averaged_but_a_coarse_clock_is():
    frame = pd.DataFrame({"flight": "AF1", "t": SECONDS // 2, "x": SECONDS})
    assert fs.read_curves(frame).variables["x"].values[0, :2].tolist() == [0.5, 2.5]
    with pytest.raises(fs.InputError, match="its own id"):
        fs.read_curves(frame.assign(x=SECONDS + 40 * (SECONDS % 2)))


def test_two_dates_beside_times_in_numbers_are_refused():
    dates = np.repeat(["2024-03-01", "2024-03-02"], 60)
    frame = pd.DataFrame({"flight": "AF1", "date": dates, "t": SECONDS, "x": SECONDS})
    assert fs.read_curves(frame).variables["x"].values.shape == (1, 120)
    with pytest.raises(fs.InputError, match="leap where 'date' changes"):
        fs.read_curves(frame.assign(t=SECONDS + 9000 * (SECONDS >= 60)))


@pytest.mark.parametrize("name", ["time (h)", "time (hours)", "time_h", "Time [hrs]"])
def test_the_bounce_is_ten_seconds_in_any_unit(name):
    frame = pd.DataFrame({name: SECONDS / 60, "up": (SECONDS % 60 < 30) * 1, "x": SECONDS})
    curves = fs.read_curves(frame, align="up = 0", window=(-0.1, 0))
    assert curves.variables["x"].values[0, -1] == 90


def test_an_event_in_another_unit_is_converted():
    frame = pd.DataFrame({"flight": "A", "time (ms)": SECONDS * 1000, "x": SECONDS})
    outcomes = pd.DataFrame({"flight": ["A"], "y": 1, "td (s)": 60})
    data = fs.read_dataset(frame, outcomes, "y", event="td", window=(-5000, 0))
    assert data.curves.variables["x"].values[0, -1] == 60


@pytest.mark.parametrize(("order", "days"), [("mdy", 1), ("dmy", 31), (None, 31)])
def test_the_order_of_dotted_dates_is_obeyed(order, days):
    frame = pd.DataFrame({"t": ["01.07.2024", "01.08.2024", "01.09.2024"], "x": [1, 2, 4]})
    assert fs.read_curves(frame, date_order=order).variables["x"].step == days * 86_400


@pytest.mark.parametrize("saved", [False, True])
def test_periods(saved, tmp_path):
    source = pd.DataFrame({"t": pd.period_range("2024-03-01", periods=3), "x": [1, 2, 4]})
    if saved:
        source.to_parquet(source := tmp_path / "f.parquet")
    assert fs.read_curves(source).variables["x"].times.tolist() == [0, 86_400, 172_800]
