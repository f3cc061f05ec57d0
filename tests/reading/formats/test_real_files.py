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
