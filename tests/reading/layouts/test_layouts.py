import numpy as np
import pandas as pd
import pytest

import fdaselect as fs


def wide(table):
    frame = table.pivot(index="flight", columns="time")
    return frame.set_axis([f"{name}_{time}" for name, time in frame.columns], axis=1).reset_index()


LAYOUTS = {
    "long": lambda table: table,
    "wide": wide,
    "value rows": lambda table: table.melt(["flight", "time"], var_name="Parameter"),
    "wide, a row per parameter": lambda table: (
        table.melt(["flight", "time"])
        .pivot(index=["flight", "variable"], columns="time", values="value")
        .rename(columns=str)
        .reset_index()
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("form", ["frame", "indexed frame", "csv", "parquet", "xlsx"])
def test_every_layout_in_every_format(layout, form, table, assert_holds, tmp_path):
    source = frame = LAYOUTS[layout](table)
    if form == "indexed frame":
        source = frame.set_index("flight")
    elif form != "frame":
        writer = getattr(frame, "to_excel" if form == "xlsx" else f"to_{form}")
        writer(source := tmp_path / f"curves.{form}", index=False)
    assert_holds(fs.read_curves(source))


def test_the_frame_is_left_as_it_was(table):
    frame = table.assign(hdg=np.tile([350.0, 355, 0, 5], 12), g=table["g"].mask(table["time"] == 1))
    before = frame.copy(deep=True)
    fs.read_curves(frame, align="end", missing=table["alt"][0])
    pd.testing.assert_frame_equal(frame, before)


def test_folder_with_columns_in_any_order_and_case(table, assert_holds, tmp_path):
    for k, (flight, rows) in enumerate(table.groupby("flight")):
        rows = rows.drop(columns="flight").sample(frac=1, axis=1, random_state=k)
        rows = rows.rename(columns=str.upper) if k == 2 else rows
        rows.to_csv(tmp_path / f"{flight}.csv", index=False, sep=",;"[k % 2], decimal=".,"[k % 2])
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    assert_holds(fs.read_curves(tmp_path))


def test_folder_reports_what_files_lack(tmp_path, note_on):
    (tmp_path / "F1.csv").write_text("t,x,y\n,s,ft\n0,1,5\n1,2,6\n2,3,7\n")
    (tmp_path / "F2.csv").write_text("t,x\n0,4\n1,5\n2,6\n")
    (tmp_path / "F3.csv").write_text("t,x,y\n")
    (tmp_path / "F10.csv").write_text("t,x,y\n,s,feet\n0,1,5\n1,2,6\n2,3,7\n")
    curves = fs.read_curves(tmp_path)
    assert list(curves.ids) == ["F1", "F2", "F10"]
    assert note_on(curves, "absent from").ids == ("F2",)
    assert note_on(curves, "without values").ids == ("F3",)
    assert curves.variables["y"].unit == "ft"


@pytest.mark.parametrize("as_cube", [True, False])
def test_npz(as_cube, table, assert_holds, tmp_path):
    arrays = {name: table[name].to_numpy().reshape(4, 12) for name in table.columns[2:]}
    if as_cube:
        arrays = {"X": np.dstack(list(arrays.values())), "names": list(arrays)}
    ids = np.array(table["flight"].unique(), str)
    np.savez(tmp_path / "c.npz", ids=ids, times=np.arange(12) / 2, **arrays)
    assert_holds(fs.read_curves(tmp_path / "c.npz"))


def test_npz_with_swapped_axes(tmp_path):
    np.savez(tmp_path / "c.npz", X=np.ones((4, 2, 9)), times=np.arange(9), names=["a", "b"])
    with pytest.raises(fs.InputError, match=r"\(samples, times, variables\)"):
        fs.read_curves(tmp_path / "c.npz")


def test_spectra_keep_their_row_order_and_wavelengths():
    wavelengths = np.linspace(850, 1050, 100).round(2)
    values = np.random.default_rng(0).random((3, 100))
    curves = fs.read_curves(pd.DataFrame(values, index=["c", "a", "b"], columns=wavelengths))
    assert list(curves.ids) == ["c", "a", "b"]
    np.testing.assert_array_equal(curves.variables["value"].times, wavelengths)
    np.testing.assert_array_equal(curves.variables["value"].values, values)


def test_numbered_engines_are_not_times():
    frame = pd.DataFrame({name: range(9) for name in ("EGT1", "EGT2", "EGT3", "IAS")})
    with pytest.raises(fs.InputError, match="`time`"):
        fs.read_curves(frame)
    assert fs.read_curves(frame, step=0.25).names == list(frame)


def test_value_rows_with_text_units_and_two_rates():
    rows = [("A", t / 4, "nz", t, "g") for t in range(9)]
    rows += [("A", t, "gear", state, None) for t, state in enumerate(["up", "UP", "down"])]
    curves = fs.read_curves(pd.DataFrame(rows, columns=["id", "t", "channel", "value", "unit"]))
    assert (curves.variables["nz"].step, curves.variables["nz"].unit) == (0.25, "g")
    assert curves.variables["gear"].values.tolist() == [[1, 1, 0]]


def test_value_rows_under_other_names_are_not_averaged(table, assert_holds):
    frame = table.melt(["flight", "time"], var_name="what", value_name="x")
    with pytest.raises(fs.InputError, match="`parameter` and `value`"):
        fs.read_curves(frame)
    assert_holds(fs.read_curves(frame, parameter="what", value="x"))
