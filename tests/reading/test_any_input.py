"""Whatever a file holds, the readers give curves or an InputError."""

import io
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from scipy.io import savemat

import fdaselect as fs

NAMES = ["flight", "t", "x", "hdg", "", "date", "value", "parameter", "1", "2", "3", "X", "unit"]
CELLS = [
    *["", " ", "0", "1", "2", "3", "-1", "2.5", "1,5", "1,234", "359", "1e308", "-1e308", "1e-320"],
    *[
        "inf",
        "NaN",
        "NA",
        "a",
        "x",
        "é",
        '"',
        "10:00:01",
        "10:02",
        "2024-03-01",
        "1/2/2024",
        "Total",
    ],
]
OPTIONS = [
    *[{}, {"window": (0, 2)}, {"step": 1}, {"axis": "x"}, {"max_gap": 0}, {"header_row": 2}],
    *[{"align": how} for how in ("start", "end", "stretch", "x > 1", "x = a")],
    *[{"id": "flight", "time": "t"}, {"angles": "x"}, {"missing": [1, np.inf]}, {"exclude": "x"}],
]
seeded = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


@st.composite
def tables(draw):
    """A sound table with a few cells, names and rows spoiled."""
    rows = [["flight", "t", "x", "hdg"]]
    rows += [[f, str(t), str(t * t), str((350 + 7 * t) % 360)] for f in "ab" for t in range(4)]
    cell, place = st.sampled_from(CELLS), st.integers(0, 3)
    for k, name in draw(st.lists(st.tuples(place, st.sampled_from(NAMES)), max_size=3)):
        rows[0][k] = name
    for k, text in draw(st.lists(st.tuples(place, cell), max_size=1)):
        rows[1:] = [[*row[:k], text, *row[k + 1 :]] for row in rows[1:]]
    for row, k, text in draw(st.lists(st.tuples(st.integers(1, 8), place, cell), max_size=8)):
        rows[row][k] = text
    for k, row in draw(
        st.lists(st.tuples(st.integers(0, 9), st.lists(cell, max_size=5)), max_size=2)
    ):
        rows.insert(k, row)
    separator = draw(st.sampled_from(",;\t"))
    return "\n".join(map(separator.join, rows[: draw(st.sampled_from([2, 3, 99, 99, 99]))]))


def is_read(read):
    try:
        curves = read()
    except fs.InputError as error:
        assert len(str(error)) > 20
        return False
    assert len(curves) > 0
    assert not any(np.isinf(curve.values).any() for curve in curves.variables.values())
    return True


def test_spoiled_tables(tmp_path):
    outcomes = pd.DataFrame({"flight": ["a", "b"], "y": [1, 2], "zero": [1, 2]})
    curves = pd.DataFrame({"flight": list("aabb"), "t": [0, 1] * 2, "v": range(4)})
    a, b, verdicts = tmp_path / "a.csv", tmp_path / "b.csv", []

    @settings(seeded, max_examples=200)
    @example(first="t,x\n0,1\n1e-320,2\n2,3", second="t,x", options={"window": (0, 2)})
    @given(first=tables(), second=tables(), options=st.sampled_from(OPTIONS))
    def try_to_read(first, second, options):
        a.write_text(first, encoding="utf-8")
        b.write_text(second, encoding="utf-8")
        as_file = is_read(lambda: fs.read_curves(a, **options))
        as_folder = is_read(lambda: fs.read_curves(tmp_path, **options))
        with_events = is_read(lambda: fs.read_dataset(a, outcomes, "y", event="zero").curves)
        b.write_text("\n".join(second.split("\n")[::4]), encoding="utf-8")
        as_outcomes = is_read(lambda: fs.read_dataset(curves, b, "x", scalars=["hdg"]).curves)
        verdicts.append([as_file, as_folder, with_events, as_outcomes])

    for options in OPTIONS[:3]:
        a.write_text("flight,t,x,hdg\na,0,0,350\na,1,1,357\na,2,4,4\n")
        assert is_read(partial(fs.read_curves, a, **options))
    try_to_read()
    # A reader that refused everything would pass the checks above.
    assert (np.mean(verdicts, axis=0) > 0.05).all(), np.mean(verdicts, axis=0)


@pytest.mark.parametrize(
    "suffix", ["csv", "parquet", "xlsx", "npz", "mat", "csv.gz", "csv.xz", "zip"]
)
def test_damaged_files(suffix, table, tmp_path):
    writers = {
        "csv": table.to_csv,
        "csv.gz": lambda file: table.to_csv(file, compression={"method": "gzip", "mtime": 0}),
        "csv.xz": lambda file: table.to_csv(file, compression="xz"),
        "zip": lambda file: table.to_csv(file, compression="zip"),
        "parquet": table.to_parquet,
        "xlsx": table.to_excel,
        "npz": lambda file: np.savez_compressed(file, x=np.eye(9)),
        "mat": lambda file: savemat(
            file, {"x": {"data": np.arange(9), "Rate": 1}}, do_compression=True
        ),
    }
    writers[suffix](file := io.BytesIO())
    rng, path = np.random.default_rng(0), tmp_path / f"damaged.{suffix}"
    path.write_bytes(file.getvalue())
    assert is_read(lambda: fs.read_curves(path))
    for attempt in range(30):
        data = bytearray(file.getvalue())
        start = rng.integers(len(data))
        data[start : None if attempt % 2 else start + 4] = rng.bytes(4)
        path.write_bytes(data)
        is_read(lambda: fs.read_curves(path))
