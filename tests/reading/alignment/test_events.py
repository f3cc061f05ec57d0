"""No event vanishes: each crossing is an event, or is counted by the rule that took it."""

import re

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs


def load_factor(*runs, length=200, seed=0):
    """A log in which g is above 5 in each run of (start, samples)."""
    g = np.random.default_rng(seed).normal(1, 0.2, length).round(2)
    for start, count in runs:
        g[start : start + count] = 5.5 + np.arange(count) / 10
    return pd.DataFrame({"t": np.arange(length), "g": g})


def moments(log, align, **options):
    options = {"window": (-2, 2), "measure": {"when": "at(time, 0)"}} | options
    return fs.inspect_curves(log, align=align, **options).measures["when"].tolist()


def counted(notes, rule):
    messages = [note.message for note in notes if f"`{rule}`" in note.message]
    return sum(int(n) for each in messages for n in re.findall(r"\((\d+) crossing", each))


def test_a_short_exceedance_is_an_event_and_held_asks_for_a_duration():
    log = load_factor((20, 2), (60, 1), (100, 5), (198, 2))
    assert moments(log, "every g > 5") == [20, 60, 100, 198]
    assert moments(log, "first g > 5") == [20]
    assert moments(log, "every g > 5", held=2) == [20, 100, 198]
    assert moments(log, "every g > 5", held=5) == [100]
    assert counted(fs.find_events(log, "g > 5", held=5).notes, "held") == 3
    with pytest.raises(fs.InputError, match="no crossing of 'g > 5' counts"):
        moments(log, "every g > 5", held=6)


def test_a_bounce_is_one_touchdown():
    log = load_factor((20, 1), (23, 30), (100, 5))
    assert moments(log, "every g > 5") == [20, 100]
    assert moments(log, "every g > 5", bounce=0) == [20, 23, 100]
    assert counted(fs.find_events(log, "g > 5").notes, "bounce") == 1


@pytest.mark.parametrize("seed", range(20))
def test_events_and_counts_add_up_to_the_crossings(seed):
    rng = np.random.default_rng(seed)
    roll = np.append(0, 50 * np.sin(rng.normal(0, 0.5, 600).cumsum()) + rng.normal(0, 9, 600))
    rules = {"bounce": rng.choice([0, 3, 10]), "held": rng.choice([0, 2, 4])}
    rules |= {"rearm": "abs(roll) < 5"} if seed % 2 else {}
    found = fs.find_events(pd.DataFrame({"t": range(601), "roll": roll}), "abs(roll) > 45", **rules)
    n_crossings = (np.diff((np.abs(roll) > 45) * 1) == 1).sum()
    n_counted = sum(counted(found.notes, rule) for rule in ("bounce", "held", "rearm"))
    assert len(found.events) + n_counted == n_crossings > 20


def approach(*spikes):
    altitude = np.interp(np.arange(400), [0, 300, 400], [4500, 0, 0]) // 25 * 25
    for start, count, value in spikes:
        altitude[start : start + count] = value
    return pd.DataFrame({"t": np.arange(400), "altitude": altitude})


@pytest.mark.parametrize("spike", [(250, 1, 41_000), (250, 2, 3175), (320, 40, 17_550)])
def test_a_spike_rearms_nothing_and_is_pointed_out(spike, note_on):
    options = {"align": "altitude < 1200", "rearm": "altitude > 3000"}
    assert moments(approach(spike), **options) == moments(approach(), **options) == [221]
    note = note_on(fs.read_curves(approach(spike), **options), "Spikes were not taken")
    assert (note.kind, note.variable) == ("caution", "altitude")


def test_a_sensor_that_freezes_beyond_its_range_still_rearms():
    height = np.interp(np.arange(900) % 450, [0, 200, 400, 450], [0, 4000, 0, 0]).round()
    log = pd.DataFrame({"t": np.arange(900), "radio": np.where(height > 2500, 8191, height)})
    assert moments(log, "every radio < 8", rearm="radio > 3000") == [400, 850]


def test_the_gates_of_real_arrivals(validation_data):
    gates = fs.inspect_curves(
        validation_data / "adsb" / "paris.parquet",
        align="altitude < 1200 and vertical_rate < -200",
        rearm="altitude > 3000",
        window=(-60, 0),
        measure={"height": "at(altitude, 0)"},
    ).measures["height"]
    assert len(gates) == 97
    assert gates.between(1100, 1200).mean() >= 0.95


def test_the_list_has_each_event_and_each_flight(tmp_path):
    logs = {"a": load_factor((20, 2), (100, 3), (105, 1)), "b": load_factor(length=101)}
    logs["c"] = load_factor((50, 9)).rename(columns={"g": "other"})
    logs["d"] = load_factor((50, 9)).drop(range(30, 53))
    for name, log in logs.items():
        log.assign(speed=log["t"] * 2).to_csv(tmp_path / f"{name}.csv", index=False)
    found = fs.find_events(tmp_path, "g > 5", time_unit="s", measure={"v": "at(speed, 0)"})
    columns = ["start", "duration", "peak", "peak_time", "crossings", "v"]
    expected = [[20, 2, 5.6, 21, 1, 40], [100, 6, 5.7, 102, 2, 200]]
    assert list(found.events.index) == ["a#1", "a#2", "d#1"]
    np.testing.assert_array_equal(found.events[columns][:2], expected)
    assert found.events.loc["d#1", ["start", "duration"]].isna().all()
    assert found.flights["events"].tolist() == [2, 0, pd.NA, 1]
    np.testing.assert_allclose(found.flights["per_hour"], [7200 / 199, 0, np.nan, 3600 / 175])
    kept = fs.find_events(tmp_path, "g > 5", measure={"v": "at(speed, 0)"}, where="v > 50")
    assert list(kept.events.index) == ["a#2", "d#1"]
    none = fs.find_events(tmp_path, "g > 9")
    assert (len(none.events), none.flights["events"].sum(), len(none.flights)) == (0, 0, 4)


def test_the_peak_of_a_lower_limit_is_the_least_value():
    log = load_factor((20, 3)).eval("sink = -100 * g")
    for condition in ("sink < -500 and g > 0", "-500 > sink", "not sink >= -500"):
        assert fs.find_events(log, condition).events["peak"].tolist() == pytest.approx([-570])


def test_a_window_every_so_often():
    log = pd.DataFrame({"t": np.arange(1, 101), "x": np.arange(1, 101) ** 2})
    assert moments(log, "each 30", window=(-29, 0)) == [30, 60, 90]
    assert moments(log, "each 30", window=(0, 9)) == [1, 31, 61, 91]
    assert moments(log, "each 30", window=None) == [31, 61, 91]
    curves = fs.read_curves(log, align="each 30", window=(-29, 0))
    assert curves.values_of("x").ravel().tolist() == log["x"][:90].tolist()
    with pytest.raises(fs.InputError, match="shorter than the window"):
        fs.read_curves(log, align="each 30", window=(-200, 0))
    with pytest.raises(fs.InputError, match="write every"):
        fs.read_curves(log, align="each x > 3")


def test_a_phase_between_two_events_is_stretched(note_on):
    times = [0, 50, 100, 120, 200, 220, 260, 300, 400, 420]
    height = np.interp(np.arange(420), times, [1500, 1000, 0, 0, 1500, 1000, 500, 1000.5, 0, 0])
    log = pd.DataFrame({"t": np.arange(420), "height": height, "x": np.arange(420.0)})
    options = {"align": "every height <= 1000", "until": "height <= 0", "bounce": 0}
    inspection = fs.inspect_curves(log, **options)
    curve = inspection.curves.variables["x"]
    assert inspection.measures["until"].to_dict() == {"0#1": 50, "0#3": 99}
    assert (curve.times[0], curve.times[-1]) == (0, 1)
    np.testing.assert_allclose(
        curve.values, np.c_[[50, 301]] + np.outer([50, 99], curve.times), 1e-6
    )
    assert note_on(inspection.curves, "has no end").ids == ("0#2",)
    measure = {"gate": "last_time_of(height >= 1000, -150, 0)"}
    before = fs.read_curves(log, align="height <= 0", measure=measure, event="gate", until="0")
    assert before.values_of("x")[0, [0, -1]].tolist() == [300, 400]
