"""Negative numbers as accountants write them, units within cells, and rows of units."""

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs


def read(cells, name="x"):
    return fs.read_curves(pd.DataFrame({"t": range(len(cells)), name: cells, "z": 1.0}))


@pytest.mark.parametrize(
    ("name", "cells", "values", "unit"),
    [
        ("x", ["(12.5)", "3", "(1,200.5)"], [-12.5, 3, -1200.5], ""),
        ("x", ["12,5-", "3", "\u20134"], [-12.5, 3, -4], ""),
        ("x", ["(5%)", "3%", "(4)%"], [-5, 3, -4], ""),
        ("x", ["12 kt", "13kt", "0", "14 KTS"], [12, 13, 0, 14], "kt"),
        ("x", ["100 ft", "30.48 m", "(7) ft", "(8 ft)"], [100, 100, -7, -8], "ft"),
        ("x [ft]", ["90", "30.48 m", "110"], [90, 100, 110], "ft"),
        ("x", ["1,5 °C", "-2 °C", "32 °F"], [1.5, -2, 0], "°C"),
        ("x", ["$1,200.50", "($3.25)", "-$4"], [1200.5, -3.25, -4], "$"),
        ("x", ["12.1V", "12.3V", "12V"], [12.1, 12.3, 12], "V"),
        ("x", ["61.5 KIAS", "62 KIAS", "ERR", "64 KIAS"], [61.5, 62, 63, 64], "KIAS"),
        ("Longitude", ["0.2 E", "0.1 E", "0.1° W"], [0.2, 0.1, -0.1], "deg"),
    ],
)
def test_numbers(name, cells, values, unit):
    curve = read(cells, name).variables[name]
    assert (curve.values[0].tolist(), curve.unit) == (pytest.approx(values), unit)


@pytest.mark.parametrize(
    "cells",
    [["27L", "09L", "27L"], ["2D", "3D", "3D"], ["5 L", "5 L", "3 R"], ["1 in use", "2 in use"]],
)
def test_codes_stay_text(cells, note_on):
    assert note_on(read(cells), "Text was numbered").variable == "x"


def test_a_stray_unit_among_bare_numbers_is_not_taken_for_theirs(note_on):
    curves = read(["70", "36 m/s", "72", "73"])
    assert (curves.values_of("x")[0, 1], curves.variables["x"].unit) == (71, "")
    assert note_on(curves, "Text among numbers").variable == "x"


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("layout", ["long", "rows", "wide"])
def test_in_every_layout(layout, suffix, table, tmp_path):
    values = (table["alt"] - 1450).round(1)
    cells = [f"({-each} ft)" if each < 0 else f"{each} ft" for each in values]
    frame = table[["flight", "time"]].assign(alt=cells, speed="3 kt")
    if layout == "wide":
        frame = frame.pivot(index="flight", columns="time", values="alt").add_prefix("alt_")
        frame = frame.reset_index()
    elif layout == "rows":
        frame = frame.melt(["flight", "time"], var_name="parameter")
    else:
        frame["time"] = frame["time"].astype(str) + " s"
    write = {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}[suffix]
    write(tmp_path / f"a.{suffix}", index=False)
    curve = fs.read_curves(tmp_path / f"a.{suffix}").variables["alt"]
    np.testing.assert_array_equal(curve.values.ravel(), values.astype(np.float32))
    assert (curve.unit, curve.times[-1]) == ("ft", 5.5)


def test_outcomes(table):
    outcomes = pd.DataFrame({"flight": table["flight"].unique(), "dose": ["10 mg", "20 mg"] * 2})
    outcomes["y"] = ["(12.5) m", "900 m", "1.1 km", "950 m"]
    data = fs.read_dataset(table, outcomes, "y", scalars=["dose"])
    assert (data.y.tolist(), data.y.attrs["unit"]) == ([-12.5, 900, 1100, 950], "m")
    assert set(data.curves.scalars["dose"]) == {"10 mg", "20 mg"}


LONG = "Date,Time,UTC Time,UTC Offset,Indicated Airspeed,Selected Altitude"
SHORT = "Lcl Date,Lcl Time,UTC Time,UTCOfst,IAS,SelALT"
UNITS = "yyyy-mm-dd,hh:mm:ss,hh:mm:ss,hh:mm,kt,ft"
BOTH = ",".join(f"{a} ({b})" for a, b in zip(LONG.split(","), UNITS.split(","), strict=True))


@pytest.mark.parametrize(
    "header",
    [
        [f"#{UNITS}", SHORT],
        [LONG, UNITS, SHORT],
        [BOTH, UNITS, SHORT],
        [BOTH, SHORT, UNITS],
        [BOTH, ",,,,,-", SHORT],
    ],
)
def test_garmin_g3x_with_a_row_of_units(header, tmp_path):
    rows = [
        f"2023-07-31,10:00:0{k},17:00:0{k},-07:00,{60 + k},{'3000' * (k == 0)}" for k in range(9)
    ]
    (tmp_path / "a.csv").write_text("\n".join(['#airframe_info,product="GDU 460"', *header, *rows]))
    speed, selected = fs.read_curves(tmp_path / "a.csv").variables.values()
    assert (speed.values[0].tolist(), speed.unit) == (list(range(60, 69)), "kt")
    assert (selected.values[0, 0], selected.unit) == (3000, "ft")
