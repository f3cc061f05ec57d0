import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat, savemat

import fdaselect as fs


def test_landings_are_the_same_in_every_form(validation_data, tmp_path):
    outcomes = validation_data / "landings" / "outcomes.csv"
    table = pd.read_parquet(validation_data / "landings" / "curves.parquet").query("-33 <= t <= 2")
    table.to_csv(tmp_path / "one.csv", index=False)
    (tmp_path / "folder").mkdir()
    for landing, rows in table.groupby("landing"):
        rows = rows.drop(columns="landing").dropna(axis=1, how="all").iloc[:, ::-1]
        rows.to_csv(tmp_path / "folder" / f"{landing}.csv", index=False)
    units = pd.read_csv(validation_data / "landings" / "channels.csv", index_col="channel")["unit"]
    head = [
        "Atterrissages été",
        ";".join(table),
        ";".join(["", "s", *units[table.columns[2:]]]),
        "",
    ]
    body = table.to_csv(sep=";", decimal=",", index=False, header=False, lineterminator="\r\n")
    (tmp_path / "french.csv").write_bytes(("\r\n".join(head) + body).encode("cp1252"))

    sources = [validation_data / "landings" / "curves.parquet", *sorted(tmp_path.iterdir())]
    first, *others = (
        fs.read_dataset(s, outcomes, "gndspd_t0_kt", window=(-31, 0)) for s in sources
    )
    assert first.curves.variables["HDG"].values.shape == (192, 32)
    assert np.nanmax(np.abs(np.diff(first.curves.variables["HDG"].values))) < 180
    for other in others:
        assert other.curves.names == first.curves.names
        pd.testing.assert_series_equal(other.y, first.y)
        for name, curve in first.curves.variables.items():
            np.testing.assert_array_equal(other.curves.variables[name].values, curve.values)


def test_tecator_is_not_interpolated(validation_data):
    table = pd.read_csv(path := validation_data / "tecator" / "curves.csv")
    curve = fs.read_curves(path).variables["absorbance"]
    np.testing.assert_array_equal(curve.times, table["wavelength_nm"][:100])
    np.testing.assert_array_equal(curve.values.ravel(), table["absorbance"].astype(np.float32))


def test_garmin_log(validation_data, note_on):
    curves = fs.read_curves(validation_data / "recorder_files" / "garmin_g1000.csv")
    speed = curves.variables["IAS"]
    assert (speed.unit, speed.step, speed.times[-1]) == ("kt", 1, 4037)
    assert curves.variables["E1 OilT"].unit == "deg F"
    assert not np.isnan(speed.values).any()
    assert note_on(curves, "cut off").kind == "dropped"


def test_dashlink_flight_aligns_on_its_first_touchdown(validation_data):
    path = validation_data / "recorder_files" / "dashlink_666.mat"
    structs = loadmat(path, simplify_cells=True)
    inspection = fs.inspect_curves(path, align="WOW < 0.5", window=(-300, 10))
    parameters = inspection.parameters.set_index("parameter")
    assert parameters["rate"].to_dict() == {n: structs[n]["Rate"] for n in structs if n[0] != "_"}
    assert parameters.loc["VRTG", ["unit", "dropout_code"]].tolist() == ["G", pytest.approx(-3.375)]
    height = inspection.curves.variables["RALT"]
    np.testing.assert_array_equal(
        height.values[0], structs["RALT"]["data"][5810 * 8 : 6120 * 8 + 1]
    )


def test_folder_of_dashlink_flights(tmp_path):
    for name, touchdown, rate in [("a", 40, 4), ("b", 51, 8)]:
        structs = {
            "WOW": {"data": (np.arange(70) < touchdown).astype(np.uint8), "Rate": 1, "Units": ""},
            "GS": {"data": np.arange(70 * rate) / rate, "Rate": rate, "Units": "KNOTS"},
        }
        savemat(tmp_path / f"{name}.mat", structs)
    speed = fs.read_curves(tmp_path, align="WOW=0", window=(-10, 0)).variables["GS"]
    np.testing.assert_array_equal(speed.values, speed.times + np.array([[40], [51]]))
    assert speed.unit == "KNOTS"


def test_garmin_g3x(validation_data, tmp_path):
    lines = (validation_data / "recorder_files" / "garmin_g3x.csv").read_text().splitlines()
    lines[40] = lines[40].removesuffix(",,") + ",FUEL LOW,"
    (tmp_path / "g3x.csv").write_text("\n".join(lines))
    table = pd.read_csv(tmp_path / "g3x.csv", skiprows=[0, 2])
    variables = fs.read_curves(tmp_path / "g3x.csv").variables
    heading = variables["Magnetic Heading (deg)"]
    assert (heading.unit, heading.times.tolist()) == ("deg", list(range(80)))
    assert np.abs(np.diff(heading.values)).max() < 20
    np.testing.assert_allclose(heading.values[0] % 360, table["Magnetic Heading (deg)"], atol=1e-3)
    assert variables["CAS Alert"].values[0].tolist() == [k == 37 for k in range(80)]


def test_avidyne_clock_that_steps_back(validation_data, note_on):
    path = validation_data / "recorder_files" / "avidyne_clock_back.log"
    curves = fs.read_curves(path)
    np.testing.assert_array_equal(
        curves.variables["E1"].values[0], pd.read_csv(path, header=2)["E1"]
    )
    assert (curves.variables["E1"].step, note_on(curves, "steps back").kind) == (6, "caution")


def test_dynon(validation_data):
    table = pd.read_csv(path := validation_data / "recorder_files" / "dynon_skyview.csv")
    pitch = fs.read_curves(path).variables["Pitch (deg)"]
    np.testing.assert_array_equal(pitch.times, table["Session Time"])
    np.testing.assert_array_equal(pitch.values[0], table["Pitch (deg)"].astype(np.float32))


def test_cmapss_needs_names(validation_data):
    path = validation_data / "recorder_files" / "cmapss_no_header.txt"
    with pytest.raises(fs.InputError, match="26 columns with `names`"):
        fs.read_curves(path)
    names = ["unit", "cycle", *(f"s{k}" for k in range(24))]
    curves = fs.read_curves(path, names=names, id="unit", time="cycle", window=(1, 9))
    np.testing.assert_allclose(curves.variables["s4"].values[0], np.loadtxt(path)[:9, 6])


def test_flight_data_services(validation_data):
    h5py = pytest.importorskip("h5py")
    curves = fs.read_curves(path := validation_data / "recorder_files" / "fds_flight.hdf5")
    assert len(curves.variables) == 49
    load = curves.variables["Acceleration Normal"]
    with h5py.File(path) as file:
        data, mask = (file[f"series/Acceleration Normal/{name}"][:] for name in ("data", "mask"))
    np.testing.assert_array_equal(load.times, 0.015625 + np.arange(20480) / 8)
    np.testing.assert_allclose(load.values[0, ~mask], data[~mask], rtol=1e-6)


@pytest.mark.parametrize("window", [(0, 2), (0, 40), (60, 90)])
def test_the_drones_wind_is_an_angle_in_any_window(window, validation_data):
    path = validation_data / "drone" / "curves.parquet"
    inspection = fs.inspect_curves(path, window=window, only=["wind_angle", "wind_speed"])
    assert inspection.parameters["kind"].tolist() == ["continuous", "angle"]


def test_gzipped_logs_in_subfolders(validation_data):
    folder = validation_data / "training_logs"
    curves = fs.read_curves(folder, step=1, window=(0, 99), only="IAS")
    assert len(curves) == 36
    first = pd.read_csv(folder / "c172" / f"{curves.ids[0]}.csv.gz")["IAS"][:100]
    np.testing.assert_allclose(curves.variables["IAS"].values[0], first, rtol=1e-6)


@pytest.mark.parametrize("version", [2, 3])
def test_masks_flags_and_labels_of_flight_data_services(version, validation_data, note_on):
    h5py = pytest.importorskip("h5py")
    path = validation_data / "recorder_files" / f"fds_version_{version}.hdf5"
    measure = {"gear": "at(`Gear Down`, 4000)", "up": "duration(`Gear Down` = up)"}
    measure["zero"] = "duration(`Gear Down` = 0)"
    inspection = fs.inspect_curves(path, measure=measure, max_gap=0, only=["AOA", "Altitude R*"])
    assert "Altitude Radio (B)" in note_on(inspection.curves, "as invalid").variables
    assert "Altitude Radio (B)" not in inspection.curves.names
    gear, up, zero = inspection.measures.iloc[0]
    assert (gear, up) == ("Up", zero) and up > 1000
    with h5py.File(path) as file:
        masked = file.get("series", file)["AOA/submasks"][:].any(axis=1)
    angle = inspection.curves.variables["AOA"]
    assert (angle.unit, angle.times[0]) == ("deg", 0.28125)
    assert np.isnan(angle.values).sum() == masked.sum() > 0


def test_submasks_without_a_mask(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "F1.hdf5", "w") as file:
        group = file.create_group("Airspeed")
        group["data"], group["submasks"] = (
            [70.0, 0, 0, 76, 78, 80, 82],
            np.eye(7, dtype=bool)[:, 1:3],
        )
        group.attrs.update(frequency=1, offset=0.5, unit="kt", values_mapping="(dp0\n.")
    assert fs.read_curves(tmp_path).values_of("Airspeed").tolist() == [list(range(70, 83, 2))]


def test_px4_ulog(validation_data):
    pyulog = pytest.importorskip("pyulog")
    path, name = validation_data / "recorder_files" / "px4.ulg", "vehicle_air_data.baro_alt_meter"
    heights = pyulog.ULog(str(path)).get_dataset("vehicle_air_data").data["baro_alt_meter"]
    inspection = fs.inspect_curves(path, measure={"top": f"max(`{name}`, 0.1, 6.5)"}, window=(1, 6))
    assert inspection.measures["top"].iloc[0] == pytest.approx(heights[2:-1].max())
    assert heights.min() <= inspection.curves.values_of(name).mean() <= heights.max()
    assert "sensor_accel_1.x" in inspection.curves.names
