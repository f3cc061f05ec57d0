"""Seconds for each feature, through the API and the command line, small and large."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import N_THREADS, command, show, timed

import fdaselect as fs

STEPS = ("variables", "test", "drivers", "levels", "intervals")


def write_input(data, folder):
    columns = {
        name: pd.DataFrame(curve.values, data.curves.ids, curve.times).stack()
        for name, curve in data.curves.variables.items()
    }
    pd.DataFrame(columns).rename_axis(["flight", "time"]).round(3).to_csv(folder / "curves.csv")
    pd.DataFrame({"flight": data.curves.ids, "y": data.y}).to_csv(folder / "y.csv", index=False)
    return folder / "curves.csv", folder / "y.csv"


def measure(n_flights, folder):
    """{feature: (API seconds, command seconds)}. A command also starts, reads and reports."""
    files, out = write_input(fs.simulate.approaches(n_flights), folder), folder / "out"
    run = ("run", files[0], "--outcomes", files[1], "--target", "y", "--out", out)
    seconds, data = timed(lambda: fs.read_dataset(*files, "y"))
    times = {"read and inspect": (seconds, command("inspect", files[0]))}
    for name, features in {
        "wavelet features": fs.WaveletFeatures(),
        "FPCA features": fs.BasisFeatures("fpca"),
        "B-spline features": fs.BasisFeatures("bspline"),
    }.items():
        features.fit(data.curves[:20])  # imports are not timed
        times[name] = timed(lambda f=features: f.fit_transform(data.curves))[0], np.nan
    for step in STEPS:
        seconds, _ = timed(
            lambda s=step: fs.analyze(data.curves, data.y, steps=s, n_jobs=N_THREADS)
        )
        times[step] = seconds, command(*run, "--steps", step, "--jobs", N_THREADS)
    seconds, _ = timed(lambda: fs.analyze(data.curves, data.y, n_jobs=N_THREADS))
    times["all steps"] = seconds, command(*run, "--jobs", N_THREADS)
    seconds, result = timed(lambda: fs.load_result(out))
    times["load a result"] = seconds, np.nan
    times["score"] = (
        timed(lambda: result.predict(data.curves))[0],
        command("score", out, files[0], "--out", folder / "scores.csv"),
    )
    horizon = timed(lambda: fs.analyze(data.curves, data.y, steps="horizon", n_jobs=N_THREADS))
    times["horizon"] = horizon[0], np.nan
    times["save, with the report"] = (
        timed(lambda: fs.save_result(result, out))[0],
        command("report", out),
    )
    return times


if __name__ == "__main__":
    fs.group_importance(np.eye(20), np.arange(20.0), n_trees=2)  # compiles the kernel
    show("--help", command("--help"))
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (measure(n, Path(scratch)) for n in (50, 500))
    show("feature", "API, 50", "command, 50", "API, 500", "command, 500")
    for feature in small:
        show(feature, *("" if np.isnan(t) else t for t in (*small[feature], *large[feature])))
