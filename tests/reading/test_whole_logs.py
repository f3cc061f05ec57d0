"""Several samples in a log, outcomes that are measured, and reading other logs alike."""

import json

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs

FLEET = {
    "align": "every height < 8",
    "rearm": "height > 200",
    "window": (-30, 0),
    "derive": {"wind": "ground - air"},
    "measure": {"roll": "integral(ground, -10, 20)", "gust": "at(wind, -5)", "v": "at(air, -20)"},
}


def circuits(n, seed):
    """A landing every 100 s from 99 s on, each with a bounce 15 s later."""
    rng, t = np.random.default_rng(seed), np.arange(100.0 * n + 40)
    height = np.interp(t % 100, [0, 12, 13, 14, 30, 60, 98, 99], [0, 0, 20, 0, 0, 500, 10, 5])
    ground, air = rng.normal(60, 5, (2, len(t))).round(1)
    hdg, gear = (350 + 7 * seed + t / 9) % 360, np.where(t % 100 > 80, "DOWN", "UP")
    columns = {"height": height.round(), "ground": ground, "air": air, "hdg": hdg.round(1)}
    return pd.DataFrame({"t": t, **columns, "gear": gear})


@pytest.fixture
def logs(tmp_path):
    for name, n in {"light/A": 3, "light/B": 1, "twin/C": 2}.items():
        (tmp_path / "logs" / name).parent.mkdir(parents=True, exist_ok=True)
        circuits(n, n).to_csv(tmp_path / "logs" / f"{name}.csv", index=False)
    return tmp_path / "logs"


def assert_same(first, second):
    assert (first.names, list(first.ids)) == (second.names, list(second.ids))
    pd.testing.assert_frame_equal(first.scalars, second.scalars)
    for name, curve in first.variables.items():
        np.testing.assert_array_equal(curve.times, second.variables[name].times)
        np.testing.assert_array_equal(curve.values, second.variables[name].values, strict=True)


def test_every_event_is_a_sample_and_the_log_its_cluster(logs):
    data = fs.read_dataset(logs, None, "v", **FLEET)
    assert list(data.y.index) == ["A#1", "A#2", "A#3", "B#1", "C#1", "C#2"]
    assert list(data.groups) == list("AAABCC")
    assert data.y["A#2"] == circuits(3, 3)["air"][179]
    np.testing.assert_allclose(
        data.curves.values_of("ground")[5], circuits(2, 2)["ground"][169:200]
    )


def test_a_long_table_gives_the_samples_of_a_folder(logs):
    table = pd.concat(pd.read_csv(path).assign(flight=path.stem) for path in logs.glob("*/*"))
    assert_same(fs.read_curves(table, **FLEET), fs.read_curves(logs, **FLEET))


def test_the_events_that_are_passed_over_are_counted(logs, note_on):
    curves = fs.read_curves(logs, **FLEET | {"align": "height < 8"})
    assert list(curves.ids) == ["A", "B", "C"]
    assert "3 other events in 2 flights" in note_on(curves, "Only the last").message


def test_an_event_within_a_gap_has_no_time(note_on):
    log = circuits(3, 0).drop(range(190, 205))
    curves = fs.read_curves(log, **FLEET)
    assert list(curves.ids) == ["0#1", "0#3"]
    assert "1 event in" in note_on(curves, "within a gap").message
    assert len(fs.read_curves(log, **FLEET, max_gap=20)) == 3
    measure = {"down": "time_of(height < 8, 150, 400)", "up": "last_time_of(height > 8, 0, 210)"}
    assert fs.inspect_curves(log, measure=measure).measures.isna().all(axis=None)


def test_a_state_that_is_written_only_when_it_changes_has_no_gaps():
    log = circuits(1, 0)[["t", "air"]]
    log["wow"] = pd.Series({0: 1, 5: 0, 99: 1, 100: 0, 101: 1, 102: 0, 103: 1})
    curves = fs.read_curves(log, align="wow = 1", window=(-5, 0), only="air")
    assert curves.values_of("air")[0, -1] == pytest.approx(log["air"][99])


def test_a_condition_as_the_target_needs_no_named_measure(logs):
    data = fs.read_dataset(logs, None, "at(air, -20) > 60", **FLEET | {"measure": {}})
    assert data.y.tolist() == (fs.read_dataset(logs, None, "v", **FLEET).y > 60).tolist()
    assert data.curves.variables["air"].times[0] == -19


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('target = "v"\n[aliases]\nwhere = "v > 1"', r"'where' stands in \[aliases\]"),
        ('target = "air"', r"is a curve.*at\(air, 0\)"),
        ('target = "z"\n[measure]\nz = "time_of(air > 999)"', "Check the measure 'z'"),
    ],
)
def test_mistakes_in_a_fleet_file(text, words, logs):
    (logs.parent / "fleet.toml").write_text(text)
    with pytest.raises(fs.InputError, match=words):
        fs.read_dataset(logs, config=logs.parent / "fleet.toml", **FLEET)


def test_rows_of_the_outcomes_are_events(logs):
    rows = {"log": ["a.csv", "C", "a.csv"], "td": [199, 99, 99], "y": [2, 3, 1]}
    data = fs.read_dataset(logs, pd.DataFrame(rows), "y", event="td", window=(-9, 0))
    assert data.y.to_dict() == {"A#1": 1, "A#2": 2, "C#1": 3}
    assert list(data.groups) == list("AAC")
    np.testing.assert_allclose(data.curves.values_of("air")[1], circuits(3, 3)["air"][190:200])


def test_outcomes_join_by_log_or_by_sample(logs):
    by_log = pd.DataFrame({"flight": list("ABC"), "pilot": list("xyx"), "kg": [1, 2, 3]})
    data = fs.read_dataset(logs, by_log, "v", cluster="pilot", where="kg != 2", **FLEET)
    assert list(data.groups) == list("xxxxx")
    by_sample = pd.Series({"C#2": 5.0, "A#1": 6.0})
    assert fs.read_dataset(logs, by_sample, "y", **FLEET).y.to_dict() == {"A#1": 6, "C#2": 5}


def test_measures_and_subfolders_take_any_role(logs):
    options = FLEET | {"subfolders": "type", "adjust_for": ["type", "hdg"], "order": "gust"}
    measures = fs.inspect_curves(logs, **options).measures
    limit = measures["v"].median()
    data = fs.read_dataset(logs, None, f"v > {limit}", scalars=["gust"], **options)
    assert data.y.tolist() == (measures["v"] > limit).tolist()
    assert data.curves.scalars["type"].tolist() == ["light"] * 4 + ["twin"] * 2
    assert data.adjust_for == ("type", "hdg")
    assert data.order.tolist() == measures["gust"].tolist()
    kept = fs.read_curves(logs, where=f"type = light and v > {limit}", **options).ids
    assert list(kept) == list(measures.query("type == 'light' and v > @limit").index)


def test_a_measure_as_the_event(logs):
    options = FLEET | {"measure": {"down": "time_of(gear = DOWN, -50, 0)"}, "event": "down"}
    gear = fs.read_curves(logs, **options).values_of("gear")
    assert gear[:, -2:].tolist() == [[1, 0]] * 6


def test_what_the_target_was_measured_from_reaches_no_predictor(note_on):
    def read(change):
        log = circuits(3, 0)
        log.loc[(log["t"] + 11) % 100 <= 30, "ground"] += change
        options = FLEET | {"derive": {"wind": "ground - air", "shear": "rate(wind)"}}
        return fs.read_dataset(log, None, "roll", scalars=["gust", "v"], **options)

    data, changed = read(0), read(50)
    assert (changed.y > data.y + 1000).all()
    assert_same(data.curves, changed.curves)
    assert [data.curves.variables[name].times[-1] for name in ("ground", "air")] == [-11, 0]
    assert note_on(data.curves, "all that is derived").variables == ("ground", "wind", "shear")
    assert note_on(data.curves, "Measures of the samples").variable == "gust"


def test_what_is_withheld_is_one_stretch_for_all_and_can_be_reused(logs):
    measure = {"start": "time_of(air > 66, -25, 0)", "y": "integral(wind, start, 0)"}
    measure |= {"then": "at(hdg, start)", "since": "duration(hdg >= 0, start, 0)"}
    options = FLEET | {"measure": measure, "scalars": ["start", "then", "since"]}
    curves = fs.read_dataset(logs, None, "y", **options).curves
    assert list(curves.scalars) == ["then"]
    assert not any(np.isnan(curve.values).any() for curve in curves.variables.values())
    assert curves.variables["air"].times[-1] == -26
    assert (
        fs.read_dataset(logs, None, "roll", reuse="gr*", **FLEET).curves.part("ground").times[-1]
        == 0
    )
    with pytest.raises(fs.InputError, match="reuse='gust'"):
        fs.read_dataset(logs, None, "roll", adjust_for="gust", **FLEET)


def test_a_second_sensor_for_what_is_withheld_is_named(note_on):
    log = circuits(3, 0).eval("radar = 0.5 * ground + 7").assign(constant=1)
    curves = fs.read_dataset(log, None, "roll", **FLEET).curves
    assert note_on(curves, "move in step").variables == ("radar",)
    earlier = fs.read_dataset(log, None, "roll", **FLEET | {"window": (-30, -15)}).curves
    assert not any("move in step" in note.message for note in earlier.notes)


def test_wildcards_and_aliases(logs):
    before = fs.read_curves(logs, only=["h*", "w?nd"], **FLEET)
    assert before.names == ["height", "hdg", "wind"]
    circuits(1, 1).rename(columns={"air": "TAS"}).to_csv(logs / "light" / "B.csv", index=False)
    assert_same(
        before, fs.read_curves(logs, exclude=["g*", "air"], aliases={"air": "tas"}, **FLEET)
    )
    with pytest.raises(fs.InputError, match="'z\\*'"):
        fs.read_curves(logs, exclude="z*")


def test_one_log_is_read_as_it_was_among_the_others(logs):
    data = fs.read_dataset(logs, None, "roll", subfolders="type", scalars=["type", "v"], **FLEET)
    plan = json.loads(json.dumps(data.curves.reading_plan, allow_nan=False))
    assert str(logs.parent) not in json.dumps(plan)
    for path in logs.glob("*/*"):
        alone = fs.read_dataset(path, plan=plan)
        assert_same(alone.curves, data.curves[data.groups == path.stem])
        assert alone.y.equals(data.y[alone.y.index])
    with pytest.raises(fs.InputError, match="Unknown parameter 'height'"):
        fs.read_curves(circuits(1, 0).drop(columns="height"), plan=plan)


def test_a_plan_settles_grids_kinds_and_labels(tmp_path, note_on):
    rng = np.random.default_rng(0)
    for k in range(6):
        t = np.cumsum(rng.choice([0.1, 0.2, 0.3], 90, p=[0.4 - k / 15, 0.5, 0.1 + k / 15])).round(1)
        columns = {"t": t, "x [kt]": rng.normal(size=90).round(k), "hdg": (60 * k + 9 * t) % 360}
        pd.DataFrame(columns).to_csv(tmp_path / f"F{k}.csv", index=False)
    outcomes = pd.DataFrame({"flight": [f"F{k}" for k in range(6)], "y": ["Yes", "No"] * 3})
    outcomes["runway"] = ["27", "09L", "27"] * 2
    data = fs.read_dataset(tmp_path, outcomes, "y", scalars=["runway"], align="start")
    plan = data.curves.reading_plan
    for k in range(6):
        alone = fs.read_dataset(tmp_path / f"F{k}.csv", outcomes[k : k + 1], plan=plan)
        assert_same(alone.curves, data.curves[k])

    new = pd.read_csv(tmp_path / "F0.csv")
    lacking = fs.read_curves(new.rename(columns={"x [kt]": "X", "hdg": "other"}), plan=plan)
    np.testing.assert_array_equal(lacking.values_of("x [kt]"), data.curves.values_of("x [kt]")[:1])
    assert note_on(lacking, "parameter of the reading plan has no value").variable == "hdg"
    assert note_on(lacking, "scalar of the reading plan has no value").variable == "runway"
    assert lacking.names == data.curves.names
    for source, options, words in [
        (new.rename(columns={"x [kt]": "x [kg]"}), {}, "in 'kg' here, and in 'kt'"),
        (new.assign(hdg="north"), {}, "holds text here"),
        (new[["t"]].assign(z=1), {}, "none of the parameters"),
        (new, {"window": (0, 1)}, "has settled `window`"),
        (new, {"plan": plan | {"version": 3}}, "later fdaselect"),
    ]:
        with pytest.raises(fs.InputError, match=words):
            fs.read_curves(source, **{"plan": plan, **options})


def test_the_landings_of_real_logs(validation_data):
    measure = {"t50": "time_of(AltAGL < 50, -60, 0)", "peak": "max(NormAc, -1, 3)"}
    measure["way"] = "integral(GndSpd, t50, 0)"
    options = {"step": 1, "align": "every AltAGL < 8", "rearm": "AltAGL > 200", "window": (-60, -5)}
    folder = validation_data / "training_logs"
    measures = fs.inspect_curves(folder, measure=measure, **options).measures
    assert (len(measures), measures["log"].nunique()) == (140, 36)
    for name, rows in measures.groupby("log"):
        log = pd.read_csv(next(folder.glob(f"*/{name}.csv.gz")))
        state = pd.Series(np.select([log.AltAGL < 8, log.AltAGL > 200], [0, 1], np.nan)).ffill()
        assert rows["event_time"].tolist() == list(log.index[state.diff() == -1])
        for row in rows.itertuples():
            near = log.set_index(log.index - row.event_time)
            t50 = near.loc[-60:0].query("AltAGL < 50").index[0]
            twins = t50, near.NormAc.loc[-1:3].max(), np.trapezoid(near.GndSpd.loc[t50:0])
            assert (row.t50, row.peak, row.way) == pytest.approx(twins)
