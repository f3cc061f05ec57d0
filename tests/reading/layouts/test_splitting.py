"""Several flights in one log."""

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs

RUN = np.arange(100.0)


def log_of(*runs, name="time"):
    times = np.concatenate(runs)
    return pd.DataFrame({name: times, "x": np.arange(len(times)) ** 2})


@pytest.mark.parametrize(
    "log",
    [
        log_of(RUN, RUN),
        log_of(RUN, RUN + 2200),
        log_of(RUN / 60, (RUN + 2200) / 60, name="time (min)"),
        log_of(pd.to_datetime(RUN + 86_350, unit="s"), pd.to_datetime(RUN + 88_550, unit="s")),
    ],
)
def test_a_log_is_split_where_it_pauses_or_its_clock_starts_again(log, note_on):
    curves = fs.read_curves(log)
    assert list(curves.ids) == ["0@1", "0@2"] == list(note_on(curves, "were split").ids)
    np.testing.assert_allclose(curves.values_of("x").ravel(), log["x"], rtol=1e-5)


def test_a_log_stays_whole_where_it_is_one_flight():
    assert len(fs.read_curves(log_of(RUN, RUN + 600))) == 1
    assert len(fs.read_curves(log_of(RUN * 20, RUN * 20 + 9000))) == 1
    assert len(fs.read_curves(log_of(RUN[:4], RUN + 2200))) == 1
    assert len(fs.read_curves(log_of(RUN, RUN + 2200), split=np.inf)) == 1
    known = fs.read_dataset(log_of(RUN, RUN + 2200), pd.DataFrame({"id": [0], "y": [1]}), "y")
    assert list(known.y.index) == ["0"]


def test_split_sets_the_pause_also_beside_ids():
    table = log_of(RUN, RUN + 300, RUN).assign(flight="AF1")
    assert list(fs.read_curves(table, split=60).ids) == ["AF1@1", "AF1@2", "AF1@3"]


def test_a_dynon_export_of_several_flights(validation_data, tmp_path):
    one = pd.read_csv(validation_data / "recorder_files" / "dynon_skyview.csv")
    other = one.assign(**{"Session Time": one["Session Time"] - 0.125})
    other["GPS Date & Time"] = other["GPS Date & Time"].str.replace("07-27", "07-29")
    pd.concat([one, other]).rename(columns={"Session Time": "SESSION TIME"}).to_csv(
        tmp_path / "export.csv", index=False
    )
    options = {"align": "start", "measure": {"top": "max(Pitch)"}, "cluster": "date"}
    data = fs.read_dataset(tmp_path / "export.csv", target="top", **options)
    assert data.y.to_dict() == dict.fromkeys(["export@1", "export@2"], one["Pitch (deg)"].max())
    assert list(data.groups) == ["2018-07-27", "2018-07-29"]


def test_tables_that_each_number_their_own_flights(tmp_path):
    for k, name in enumerate(["failed", "stopped"]):
        table = pd.DataFrame({"unit": np.repeat([1, 2], 50), "t": RUN % 50, "x": RUN + k})
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "other.csv").write_text("unit,t,x\n9,0,1\n9,1,2\n")
    curves = fs.read_curves(tmp_path, id="unit", files=["fail*", "stopped.csv"])
    assert list(curves.ids) == ["failed/1", "failed/2", "stopped/1", "stopped/2"]
    assert curves.values_of("x")[:, 0].tolist() == [0, 50, 1, 51]


def test_declared_seconds_are_no_spreadsheet_dates():
    log = pd.DataFrame({"time": 36_000 + np.arange(2001) / 2000, "x": np.arange(2001)})
    assert fs.read_curves(log, time_unit="s", align="start").variables["x"].times[-1] == 1
