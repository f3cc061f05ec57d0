"""Input past a limit is refused by the limit's name. benchmarks/readers.py times the refusals."""

import gzip

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

import fdaselect as fs


@pytest.mark.parametrize("separator", ", ")
def test_columns(separator, tmp_path):
    (path := tmp_path / "f.csv").write_text((separator.join(["12"] * 100_001) + "\n") * 3)
    with pytest.raises(fs.InputError, match="Too many columns: 100,001"):
        fs.read_curves(path)


def test_a_far_cell_in_a_workbook(tmp_path):
    workbook = Workbook()
    workbook.active["A1"], workbook.active["BH1000000"] = "t", 1
    workbook.save(tmp_path / "f.xlsx")
    with pytest.raises(fs.InputError, match="Too many cells"):
        fs.read_curves(tmp_path / "f.xlsx")


def test_values_on_the_grid():
    frame = pd.DataFrame({"flight": np.repeat(range(1000), 2), "t": [0, 900_000] * 1000})
    with pytest.raises(fs.InputError, match="Too many values: 2,700,003,000"):
        fs.read_curves(frame.assign(a=1.0, b=2.0, c=3.0), step=1)


@pytest.mark.parametrize("title", ["# note {}", "Exported, by {}", "a long line " * 9 + "{}"])
def test_titles(title, table, assert_holds, tmp_path):
    def write(count):
        titles = "".join(f"{title.format(k)}\n" for k in range(count))
        (tmp_path / "f.csv").write_text(titles + table.to_csv(index=False), encoding="utf-8")
        return tmp_path / "f.csv"

    assert_holds(fs.read_curves(write(280)))
    with pytest.raises(fs.InputError, match="Too many lines above the column names"):
        fs.read_curves(write(320))
    assert_holds(fs.read_curves(write(320), header_row=321))


def test_a_file_that_unpacks_without_end(tmp_path):
    (tmp_path / "f.csv.gz").write_bytes(gzip.compress(b"0" * 10_000_000) * 1000)
    with pytest.raises(fs.InputError, match="Too many bytes for each packed byte"):
        fs.read_curves(tmp_path / "f.csv.gz")
