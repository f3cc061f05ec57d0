"""Files as people save them give the values of the clean table, or say what is ambiguous."""

import numpy as np
import pandas as pd
import pytest

import fdaselect as fs


def csv(table, **options):
    return table.to_csv(index=False, lineterminator="\n", **options)


def with_line(text, position, line):
    lines = text.split("\n")
    return "\n".join([*lines[:position], line, *lines[position:]])


def french_thousands(table):
    alt = [f"{x:,.1f}".replace(",", "\u202f").replace(".", ",") for x in table["alt"]]
    return csv(table.assign(alt=alt), sep=";", decimal=",")


FORMS = {
    "clean": csv,
    "semicolons and decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: csv(t, decimal=","),
    "tabs": lambda t: csv(t, sep="\t"),
    "bars": lambda t: csv(t, sep="|"),
    "spaces": lambda t: csv(t, sep=" "),
    "spaces and decimal commas": lambda t: csv(t, sep=" ", decimal=","),
    "all quoted": lambda t: csv(t, quoting=1),
    "padded": lambda t: csv(t).replace(",", " ,  "),
    "windows line ends": lambda t: csv(t).replace("\n", "\r\n"),
    "no last line end": lambda t: csv(t).rstrip(),
    "title": lambda t: "Approaches, March\n\n" + csv(t, sep=";"),
    "export details": lambda t: "sep=,\nFlight,many\nExported,2024-03-01\n" + csv(t),
    "group names": lambda t: "key,key,air,air,body\n" + csv(t),
    "empty rows": lambda t: with_line(csv(t), 5, ",,,,\n\n  ") + ",,,,\n\n",
    "trailing separator": lambda t: csv(t).replace("\n", ",\n"),
    "trailing separator below the names": lambda t: (
        csv(t).replace("\n", ",\n").replace(",\n", "\n", 1)
    ),
    "cut off": lambda t: csv(t) + "F4,6.0,12",
    "totals": lambda t: csv(t) + "Total,132,4000,720,48\n",
    "two exports in one": lambda t: csv(t[:24]) + csv(t[24:]),
    "capitals": lambda t: csv(t.rename(columns=str.upper)),
    "shuffled": lambda t: csv(t.sample(frac=1, random_state=0).iloc[:, ::-1]),
    "pandas index": lambda t: t.to_csv(),
    "thousands": french_thousands,
    "ids written once": lambda t: csv(t.assign(flight=t["flight"].mask(t["time"] > 0))),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("options", [{}, {"id": "flight", "time": "time"}])
def test_text_form(form, options, table, assert_holds, tmp_path):
    (path := tmp_path / "curves.csv").write_bytes(FORMS[form](table).encode())
    assert_holds(fs.read_curves(path, **options))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
def test_encoding(encoding, table, assert_holds, tmp_path):
    (path := tmp_path / "curves.txt").write_text(csv(table, sep="\t"), encoding=encoding)
    assert_holds(fs.read_curves(path))


def test_another_code_page_is_named(table, tmp_path):
    text = csv(table[:24].rename(columns={"température": "высота"}))
    (path := tmp_path / "curves.csv").write_text(text, encoding="cp1251")
    assert "высота" in fs.read_curves(path, encoding="cp1251").names


@pytest.mark.parametrize("position", [0, 1])
def test_units_before_or_after_the_names(position, table, assert_holds, tmp_path):
    text = "Title\n" + with_line(csv(table), position, ",s,ft,°C,[g]")
    (path := tmp_path / "curves.csv").write_bytes(text.encode())
    assert_holds(curves := fs.read_curves(path))
    assert [curve.unit for curve in curves.variables.values()] == ["ft", "°C", "g"]
    assert curves.time_unit == "s"


def test_workbook_with_notes_title_units_and_numbers_as_text(table, assert_holds, tmp_path):
    texts = table.assign(alt=[str(x).replace(".", ",") for x in table["alt"]])
    rows = [
        ["Approaches", *[None] * 4],
        [None] * 5,
        list(table),
        [None, "s", "ft", "°C", "g"],
        *texts.to_numpy().tolist(),
    ]
    with pd.ExcelWriter(path := tmp_path / "curves.xlsx") as writer:
        pd.DataFrame(["Read me"]).to_excel(writer, sheet_name="Notes")
        pd.DataFrame(rows).to_excel(writer, index=False, header=False, startrow=1, startcol=1)
    assert_holds(curves := fs.read_curves(path))
    assert curves.variables["alt"].unit == "ft"


def test_two_likely_sheets_need_the_option(table, assert_holds, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "curves.xlsx") as writer:
        table[:24].to_excel(writer, sheet_name="March", index=False)
        table.to_excel(writer, sheet_name="April", index=False)
    with pytest.raises(fs.InputError, match="`sheet`"):
        fs.read_curves(path)
    assert_holds(fs.read_curves(path, sheet="april"))


@pytest.mark.parametrize(("decimal", "first"), [(",", 1.25), (".", 1250)])
def test_a_mark_that_may_group_thousands_needs_the_option(decimal, first, tmp_path):
    (path := tmp_path / "f.csv").write_text("t;x\n0;1,250\n1;2,500\n2;3,750\n")
    with pytest.raises(fs.InputError, match=r"1,250.*decimal="):
        fs.read_curves(path)
    assert fs.read_curves(path, decimal=decimal).variables["x"].values[0, 0] == first


def test_other_columns_settle_the_mark(tmp_path):
    (path := tmp_path / "f.csv").write_text("t;x;y\n0;1.250;0,5\n1;980;1,5\n2;3.750;2\n")
    assert fs.read_curves(path).variables["x"].values.tolist() == [[1250, 980, 3750]]


def test_digits_that_single_precision_would_lose_are_kept(tmp_path):
    (path := tmp_path / "f.csv").write_text("t,lat\n0,47.8413467\n1,47.8413468\n")
    assert fs.read_curves(path).variables["lat"].values.tolist() == [[47.8413467, 47.8413468]]


def test_text_among_numbers_is_counted(tmp_path, note_on):
    (path := tmp_path / "f.csv").write_text("t,x\n0,1\n1,#DIV/0!\n2,3\n3,n/a\n4,5\n5,6\n6,7\n")
    curves = fs.read_curves(path)
    assert curves.variables["x"].values.tolist() == [[1, 2, 3, 4, 5, 6, 7]]
    assert "1 cell" in note_on(curves, "Text among").message


@pytest.mark.parametrize(
    "spelling",
    [
        "%H:%M:%S.%f",
        "%I:%M:%S.%f %p",
        "%Y-%m-%d %H:%M:%S.%f",
        "%Y-%m-%dT%H:%M:%S.%f+02:00",
        "%d/%m/%Y %H:%M:%S,%f",
        "%m/%d/%y %H:%M:%S.%f",
        "%d %b %Y %H:%M:%S.%f",
        "stamps",
        "spreadsheet days",
        "date beside the clock",
    ],
)
def test_times_that_pass_midnight(spelling, table, assert_holds, tmp_path):
    stamps = pd.Timestamp("2024-03-31 23:59:57") + pd.to_timedelta(table["time"], unit="s")
    if spelling == "stamps":
        source = table.assign(time=stamps)
    elif spelling == "spreadsheet days":
        source = table.assign(time=(stamps - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1))
    elif spelling == "date beside the clock":
        source = table.assign(time=stamps.dt.time, date=stamps.dt.date)
    else:
        rows = table.assign(time=stamps.dt.strftime(spelling)).sample(frac=1, random_state=0)
        rows.to_csv(source := tmp_path / "curves.csv", index=False)
    assert_holds(fs.read_curves(source))


@pytest.mark.parametrize(
    ("times", "option", "value", "step"),
    [
        (["01/02/2024", "01/03/2024", "01/04/2024"], "date_order", "mdy", 86400),
        (["10:01", "10:02", "10:03"], "time_unit", "hh:mm", 60),
        (["10:01", "10:02", "10:03"], "time_unit", "mm:ss", 1),
    ],
)
def test_ambiguous_times_need_the_option(times, option, value, step):
    frame = pd.DataFrame({"t": times, "x": [1, 2, 4]})
    with pytest.raises(fs.InputError, match=option):
        fs.read_curves(frame)
    assert fs.read_curves(frame, **{option: value}).variables["x"].step == step


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("flight,t,x\n", "no table"),
        ("t,x,x\n0,1,2\n1,2,3\n", "Several columns are named 'x'"),
        ("t,x,y\n0,1,5,2,5\n1,2,5,3,5\n2,3,5,4,5\n", "rows with 5 fields"),
        ("0,7.5,2,9\n1,7.6,3,9\n2,7.7,4,9\n", "values, not names"),
        ("t,time,x\n0,5,1\n1,6,2\n", "`time`"),
        ("t,x\n0,1\n1,2\n0,3\n1,4\n0,5\n1,6\n", "`id`"),
        ("t,x\n0,1\n1,inf\n2,3\n", "missing={'x': inf}"),
        ('t,x,y\n0,1,"a\n1,2,b\n2,3,c\n3,4,d\n4,5,e\n', "quotation mark"),
        ('t,x,y\n0,1,a\n1,2,b\n2,3,"c\n3,4,d\n4,5,e\n', "quotation mark"),
    ],
)
def test_what_cannot_be_read_is_explained(content, words, tmp_path):
    (path := tmp_path / "f.csv").write_text(content)
    with pytest.raises(fs.InputError, match=words):
        fs.read_curves(path)


def test_objects_are_never_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.ones((2, 5)), ids=np.array(["a", "b"], object))
    with pytest.raises(fs.InputError, match="never unpickled"):
        fs.read_curves(tmp_path / "a.npz")


def test_a_second_header_is_obeyed_or_refused(table, assert_holds, tmp_path):
    (path := tmp_path / "f.csv").write_bytes(
        (csv(table[:24]) + csv(table[24:].iloc[:, ::-1])).encode()
    )
    assert_holds(fs.read_curves(path))
    other = table[24:].rename(columns={"alt": "height"})
    path.write_bytes((csv(table[:24]) + csv(other)).encode())
    with pytest.raises(fs.InputError, match="another header"):
        fs.read_curves(path)


def test_a_short_export_above_a_wider_one_is_no_title(table, tmp_path):
    (path := tmp_path / "f.csv").write_bytes((csv(table[:3].iloc[:, :3]) + csv(table[3:])).encode())
    with pytest.raises(fs.InputError, match="another header"):
        fs.read_curves(path)


def test_remarks_under_empty_names(table, assert_holds, tmp_path):
    frame = table.assign(a=[f"remark {k}" for k in range(48)], b="seen", c="by day")
    (path := tmp_path / "f.csv").write_bytes(csv(frame, header=[*table, "", "", ""]).encode())
    assert_holds(fs.read_curves(path))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_table_without_a_header(suffix, table, assert_holds, tmp_path):
    def write(frame):
        writer = frame.to_csv if suffix == "csv" else frame.to_excel
        writer(tmp_path / f"f.{suffix}", index=False, header=False)
        return tmp_path / f"f.{suffix}"

    with pytest.raises(fs.InputError, match="5 columns with `names`"):
        fs.read_curves(write(table[12:24]))
    assert_holds(fs.read_curves(write(table), names=list(table)))
    with pytest.raises(fs.InputError, match="2 names, but it has 5"):
        fs.read_curves(write(table), names=["flight", "time"])


def test_unused_columns_are_no_obstacle(table, assert_holds):
    extra = pd.DataFrame([[[1, 2], "a", "b", 1, 2]] * 48, columns=["tags", "why", "why", "n", "n"])
    frame = pd.concat([table, extra], axis=1)
    outcomes = frame[::12].drop(columns=list(table)[1:]).assign(y=range(4))
    assert_holds(fs.read_dataset(frame, outcomes, "y", exclude=["n"]).curves)
    with pytest.raises(fs.InputError, match="holds lists"):
        fs.read_dataset(table, outcomes, "tags")
