"""Compressed files, archives and folders, and which of their rows are one flight."""

import shutil

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs


def write_flights(table, folder, pattern="{}.csv"):
    for flight, rows in table.groupby("flight"):
        (path := folder / pattern.format(flight)).parent.mkdir(parents=True, exist_ok=True)
        rows.drop(columns="flight").to_csv(path, index=False)
    return folder


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip", "tar.gz"])
def test_compressed(suffix, table, assert_holds, tmp_path):
    table.to_csv(path := tmp_path / f"curves.csv.{suffix}", index=False)
    assert_holds(fs.read_curves(path))
    assert_holds(fs.read_curves(write_flights(table, tmp_path / "all", f"{{}}.csv.{suffix}")))


@pytest.mark.parametrize("pattern", ["{}.csv", "{0:.1}/logs/{0}.csv", "{}/data.csv"])
@pytest.mark.parametrize("archive", [None, "zip", "gztar"])
def test_subfolders_and_archives(pattern, archive, table, assert_holds, tmp_path):
    source = write_flights(table, tmp_path / "fleet", pattern)
    if archive:
        source = shutil.make_archive(tmp_path / "packed", archive, tmp_path, "fleet")
    assert_holds(fs.read_curves(source))


def test_equal_names_in_subfolders_stay_apart(table, tmp_path):
    for month in ("march", "april"):
        write_flights(table[:24], tmp_path / month)
    assert list(fs.read_curves(tmp_path).ids) == ["april/007", "april/F4", "march/007", "march/F4"]


def test_partitioned_parquet(table, assert_holds, tmp_path):
    table.to_parquet(tmp_path / "curves.parquet", partition_cols=["flight"])
    assert_holds(fs.read_curves(tmp_path / "curves.parquet"))


@pytest.mark.parametrize("name", ["part-{:05}.parquet", "export {}.parquet"])
@pytest.mark.parametrize("options", [{}, {"id": "flight"}])
@pytest.mark.parametrize("dated", [False, True])
def test_a_flight_is_the_same_across_files(name, options, dated, table, assert_holds, tmp_path):
    start = pd.Timestamp("2024-03-01")
    frame = table.assign(time=start + pd.to_timedelta(table["time"], unit="s")) if dated else table
    for k, first in enumerate(range(0, 48, 7)):
        frame[first : first + 7].to_parquet(tmp_path / name.format(k), index=False)
    (tmp_path / "_SUCCESS").touch()
    assert_holds(fs.read_curves(tmp_path, align="end", **options), np.arange(-11, 1) / 2)


def test_halves_of_flights_are_joined_by_their_id_column(table, assert_holds, tmp_path):
    for k in range(8):
        table[6 * k : 6 * k + 6].to_csv(tmp_path / f"log{k}.csv", index=False)
    assert_holds(fs.read_curves(tmp_path))


def test_files_that_share_a_flight_number_stay_flights_of_their_own(table, assert_holds, tmp_path):
    for flight, rows in table.groupby("flight"):
        rows.assign(flight="AF1").to_csv(tmp_path / f"{flight}.csv", index=False)
    assert_holds(fs.read_curves(tmp_path))
    with pytest.raises(fs.InputError, match="its own id"):
        fs.read_curves(tmp_path, id="flight")


@pytest.mark.parametrize("results", [".", "results"])
def test_other_files_are_left_out_with_one_note(results, table, assert_holds, note_on, tmp_path):
    write_flights(table, tmp_path)
    (tmp_path / "notes.txt").write_text("Flown in March.\nAsk about 2 of them, or 3.\nThanks\n")
    (tmp_path / "fleet.csv").write_text("tail,type\nN1,C172\nN2,PA28\n")
    (tmp_path / "log.csv").write_text("#airframe_info, a=1\n#hh:mm:ss, ft\n Lcl Time, alt\n")
    (tmp_path / results).mkdir(exist_ok=True)
    (tmp_path / results / "summary.json").write_text("{}")
    (tmp_path / results / "variables.csv").write_text("variable,rank\nalt,1\ng,2\n")
    (tmp_path / results / "horizon.csv").write_text("time,score\n0,0.1\n1,0.2\n")
    assert_holds(curves := fs.read_curves(tmp_path))
    assert "6 files" in note_on(curves, "no recordings").message


@pytest.mark.parametrize("name", ["000.csv", "zzz.csv"])
def test_a_flight_that_cannot_be_read_is_not_passed_over(name, table, tmp_path):
    write_flights(table, tmp_path)
    table[:12].drop(columns=["flight", "time"]).to_csv(tmp_path / name, index=False)
    with pytest.raises(fs.InputError, match=f"{name}: Name its time column"):
        fs.read_curves(tmp_path)


@pytest.mark.parametrize(
    "headers", [("t,IAS [kt]", "t,IAS [m/s]"), ("t,IAS\ns,kt", "t,IAS\ns,m/s")]
)
def test_files_in_different_units_are_converted_or_refused(headers, tmp_path, note_on):
    for k, header in enumerate(headers):
        (tmp_path / f"F{k}.csv").write_text(f"{header}\n0,70\n1,71\n2,73\n")
    for options in ({}, {"units": {"IAS": "kt"}}):
        (speed,) = (curves := fs.read_curves(tmp_path, **options)).variables.values()
        assert (speed.unit, speed.values[:, 0].tolist()) == ("kt", pytest.approx([70, 136.0691]))
        assert note_on(curves, "m/s to kt").ids == ("F1",)
    (tmp_path / "F1.csv").write_text(headers[1].replace("m/s", "kg") + "\n0,70\n1,71\n2,73\n")
    with pytest.raises(fs.InputError, match=r"F1.csv: 'IAS' is in 'kg' here, and in 'kt'"):
        fs.read_curves(tmp_path)
    with pytest.raises(fs.InputError, match="cannot be converted to 'kt'"):
        fs.read_curves(tmp_path, units={"IAS": "kt"})
    (speed,) = fs.read_curves(tmp_path, units={"IAS": "kt!"}).variables.values()
    assert speed.values[:, 0].tolist() == [70, 70]


def test_a_fleet_is_not_passed_over_for_one_file_that_can_be_read(table, tmp_path):
    for k in range(6):
        table[:12].drop(columns=["flight", "time"]).to_csv(tmp_path / f"F{k}.csv", index=False)
    (tmp_path / "weather.csv").write_text("t,wind\n0,5\n1,7\n")
    with pytest.raises(fs.InputError, match="Name its time column"):
        fs.read_curves(tmp_path)


def test_an_unknown_binary_file_is_said_to_be_one(tmp_path):
    (tmp_path / "flight.fdr").write_bytes(np.random.default_rng(0).bytes(5000))
    with pytest.raises(fs.InputError, match="binary file"):
        fs.read_curves(tmp_path / "flight.fdr")


def test_hdf5_masks_offsets_and_pickles(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "F1.hdf5", "w") as file:
        group = file.create_group("series/Airspeed")
        group["data"], group["mask"] = [70.0, 0, 74, 76], [False, True, False, False]
        group.attrs.update(frequency=2, supf_offset=0.25, units="kt", limits="cos\nabort\n(tR.")
    curves = fs.read_curves(tmp_path / "F1.hdf5")
    speed = curves.variables["Airspeed"]
    assert (list(curves.ids), speed.unit) == (["F1"], "kt")
    assert speed.times.tolist() == [0.25, 0.75, 1.25, 1.75]
    assert speed.values.tolist() == [[70, 72, 74, 76]]


@pytest.mark.parametrize("options", [{}, {"id": "flight"}])
def test_an_event_that_spans_two_pieces_is_listed_whole(options, tmp_path):
    rows = pd.DataFrame({"flight": "F1", "t": range(8), "g": [1, 1, 1, 3, 4, 3, 1, 1]})
    rows[:4].to_csv(tmp_path / "part-0.csv", index=False)
    rows[4:].to_csv(tmp_path / "part-1.csv", index=False)
    found = fs.find_events(tmp_path, "g > 2", **options)
    assert found.events[["start", "duration", "peak"]].to_numpy().tolist() == [[3, 3, 4]]
    assert found.flights["monitored"].tolist() == [7]
