"""Nothing that gives the target away reaches its predictors."""

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs
from fdaselect.analysis.horizon import _known_by

T = np.arange(-30.0, 40)


def fleet(noise=0.05, slow=False):
    """Landings whose speed has a second sensor, a cause, and a roll-out of random length."""
    rng, logs = np.random.default_rng(0), []
    for k in range(40):
        wind = rng.normal(0, 3) + rng.normal(0, 1, len(T))
        speed = 60 + rng.normal(0, 4) + wind + rng.normal(0, 1, len(T)) - 0.3 * T
        sensor = 0.51 * speed + rng.normal(0, noise, len(T))
        columns = {
            "speed": speed,
            "gps": np.where(slow & (T % 2 == 1), np.nan, sensor),
            "wind": wind,
        }
        columns |= {
            "rolling": rng.integers(10, 35) > T,
            "fuel": 500 - T + rng.normal(0, 0.1, len(T)),
        }
        logs.append(pd.DataFrame({"flight": k, "t": T, **columns}))
    return pd.concat(logs)


OPTIONS = {"window": (-30, 0), "measure": {"y": "mean(speed, -5, 0)", "v": "at(gps, -2)"}}


@pytest.mark.parametrize("exclude", [[], ["speed"]])
@pytest.mark.parametrize("how", [{}, {"noise": 0.6}, {"slow": True}])
def test_a_second_sensor_is_withheld(exclude, how, note_on):
    options = OPTIONS | {"exclude": exclude, "derive": {"twice": "2 * gps"}, "scalars": ["v"]}
    curves = fs.read_dataset(fleet(**how), target="y", **options).curves
    ends = {name: curve.times[-1] for name, curve in curves.variables.items()}
    assert (ends["gps"], ends["twice"], ends["wind"], ends["fuel"]) == (-6, -6, 0, 0)
    assert not len(curves.scalars.columns)
    assert note_on(curves, "second sensors").variable == "gps"
    back = fs.read_dataset(fleet(**how), target="y", reuse="gps", **options).curves
    assert back.variables["gps"].times[-1] == 0


@pytest.mark.parametrize("target", ["stop", "way", "stop > 20"])
def test_a_scalar_that_is_timed_by_the_target_is_withheld(target):
    measure = {"stop": "time_of(rolling = 0, 0, 39)", "way": "integral(speed, 0, stop)"}
    measure |= {"burnt": "at(fuel, 0) - at(fuel, stop)", "left": "at(fuel, stop)"}
    measure |= {"gusts": "mean(wind, 0, time_of(rolling = 0, 0, 39))", "weight": "at(fuel, 0)"}
    derive = {"spare": "fuel - left", "used": "fuel - weight"}
    options = {"measure": measure, "derive": derive, "window": (-30, -1)}
    scalars = ["burnt", "left", "gusts", "weight"]
    curves = fs.read_dataset(fleet(), target=target, scalars=scalars, **options).curves
    assert list(curves.scalars) == ["weight"]
    assert ("spare" in curves.names, "used" in curves.names) == (False, True)


def test_smoothing_brings_nothing_from_after_the_window():
    def read(change):
        logs = fleet(slow=True)
        logs.loc[logs["t"] > -1, ["gps", "wind"]] += change
        derive = {"a": "moving_mean(wind + gps, 9)", "b": "running_integral(wind * gps)"}
        return fs.read_curves(logs, window=(-20, -1), derive=derive)

    for name in "ab":
        np.testing.assert_array_equal(read(0).values_of(name), read(99).values_of(name))


@pytest.mark.parametrize("target", ["y", "y > 61"])
def test_flights_are_scored_whatever_their_outcome(target):
    options = {"window": (-30, -10), "measure": OPTIONS["measure"] | {"w": "at(wind, -20)"}}
    everything = fs.inspect_curves(fleet(), **options).measures
    data = fs.read_dataset(fleet(), target=target, where="y < 65 and w > -2", **options)
    scored = fs.read_dataset(fleet(), plan=data.curves.reading_plan)
    assert list(data.y.index) == list(everything.query("y < 65 and w > -2").index)
    assert list(scored.y.index) == list(everything.query("w > -2").index) != list(data.y.index)


@pytest.mark.parametrize("options", [{}, {"axis": "height", "window": (100, 290)}])
def test_no_bridged_gap_carries_later_values_across_a_cut_of_the_horizon(options):
    def known(cut, change):
        rng, logs = np.random.default_rng(0), []
        for k in range(6):
            t = np.arange(40) + rng.uniform(0, 0.4) * (k % 2)
            x, slow = rng.normal(size=(2, 40)) + change * (t > cut)
            x[rng.random(40) < 0.3], slow[np.arange(40) % 4 > 0] = np.nan, np.nan
            columns = {"t": t, "height": 300 - 5 * t, "x": x, "slow": slow, "z": np.sin(t)}
            logs.append(pd.DataFrame({"flight": k, **columns}))
        derive = {} if options else {"sum": "z + slow"}
        curves = fs.read_curves(pd.concat(logs), derive=derive, **{"window": (0, 39)} | options)
        sign, moment = (-1, 5 * cut - 300) if options else (1, cut)
        assert curves[1:].bridged["x"].sum() > 20
        return _known_by(curves[1:], sign, moment)

    for cut in range(10, 24):
        first, second = known(cut, 0), known(cut, 100)
        assert {"x", "slow"} <= first.keys()
        for name, curve in first.items():
            np.testing.assert_array_equal(curve.values, second[name].values, err_msg=name)


def test_a_finding_in_the_aligning_parameter_gets_a_caution():
    rng, t = np.random.default_rng(0), np.arange(90.0)
    speeds, gusts = rng.normal(140, 10, 60), rng.normal(size=60)
    columns = [
        {"flight": k, "t": t, "height": 1800 - speed * t / 12, "speed": speed, "wind": gust}
        for k, (speed, gust) in enumerate(zip(speeds, gusts, strict=True))
    ]
    logs = pd.concat(map(pd.DataFrame, columns))
    logs[["height", "wind"]] += rng.normal(0, 0.1, (len(logs), 2))
    outcomes = pd.DataFrame({"flight": range(60), "fast": speeds, "gusty": gusts})
    for target, is_warned in [("fast", True), ("gusty", False)]:
        options = {"align": "height < 1200", "window": (-30, 0), "exclude": ["speed"]}
        data = fs.read_dataset(logs, outcomes, target, **options)
        result = fs.analyze(data.curves, data.y, steps=["variables"], effort=0.2, n_jobs=1)
        assert any("may be geometry" in note.message for note in result.notes) == is_warned


def test_without_a_target_nothing_is_withheld_and_clusters_are_kept():
    outcomes = pd.DataFrame({"flight": range(40), "tail": list("ab") * 20})
    data = fs.read_dataset(fleet(), outcomes, False, cluster="TAIL", **OPTIONS)
    assert data.y.isna().all()
    assert data.curves.variables["speed"].times[-1] == 0
    assert (data.id_name, data.cluster_name, set(data.groups)) == ("flight", "tail", {"a", "b"})
    with pytest.raises(fs.InputError, match="Unknown cluster"):
        fs.read_dataset(fleet(), outcomes, False, cluster="pilot")


def test_a_close_cause_is_withheld_only_over_the_stretch_and_with_a_caution(note_on):
    """Its values are distributed as a second sensor's are, so the user must decide."""
    logs = fleet()
    logs["speed"] = 60 + logs["wind"] + np.random.default_rng(1).normal(0, 0.1, len(logs))
    curves = fs.read_dataset(logs, target="y", **OPTIONS).curves
    note = note_on(curves, "close cause")
    assert (note.kind, note.variable, curves.variables["wind"].times[-1]) == ("caution", "wind", -6)
