"""What a folder that is handed on gives away about single samples."""

from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

import fdaselect as fs

N_TIMES = 64


def stored_series(archive):
    """Every column of a table, and every array along each of its axes."""
    for name in archive.namelist():
        content = BytesIO(archive.read(name))
        if name.endswith(".parquet"):
            table = pd.read_parquet(content).select_dtypes(float)
            yield from ((f"{name}: {column}", table[column].to_numpy()) for column in table)
        elif name.endswith(".npy") and (array := np.load(content)).dtype.kind == "f":
            for axis in range(array.ndim):
                yield name, np.moveaxis(array, axis, -1).ravel()


def closest_match(series, curves):
    """The highest correlation of any stretch of the series with any of the curves."""
    if len(series) < N_TIMES:
        return 0.0
    stretches, curves = (
        rows - rows.mean(axis=1, keepdims=True)
        for rows in (
            sliding_window_view(np.nan_to_num(series, posinf=0, neginf=0).astype(float), N_TIMES),
            curves,
        )
    )
    lengths = np.outer(np.linalg.norm(stretches, axis=1), np.linalg.norm(curves, axis=1))
    return np.abs(stretches @ curves.T / np.maximum(lengths, 1e-300)).max()


def test_no_curve_and_no_id_is_saved_even_if_curves_never_cross(tmp_path, rng):
    """Each plain quantile of such curves is one of them, and a class of five has few others."""
    levels = 20.0 * np.arange(41)
    fuel = levels[:, None] + rng.normal(size=(41, N_TIMES))
    ids = [f"N{k}QZ" for k in range(41)]
    curves = fs.Curves({"fuel": fuel}, ids=ids)
    y = np.where(levels + rng.normal(0, 60, 41) > 700, "high", "low")
    result = fs.analyze(
        curves, y, steps=["variables", "levels", "intervals"], effort=0.3, random_state=0
    )
    assert result.selected == ["fuel"]
    assert closest_match(np.median(fuel, axis=0), fuel) > 0.999

    fs.save_result(result, tmp_path)
    with ZipFile(tmp_path / "result.zip") as archive:
        matches = [(closest_match(series, fuel), name) for name, series in stored_series(archive)]
        contents = [archive.read(name) for name in archive.namelist()]
    assert max(matches)[0] < 0.95, max(matches)
    contents += [path.read_bytes() for path in tmp_path.rglob("*.*") if path.suffix != ".zip"]
    assert not any(b"N17QZ" in content for content in contents)
