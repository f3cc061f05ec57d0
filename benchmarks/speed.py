"""Speed beside peers, and at scale. Usage: speed.py [PART ...]. RSCRIPT names R's launcher."""

import os
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from time import perf_counter, process_time
from unittest.mock import patch

import numpy as np
from common import N_THREADS, command, main, ranger, show, timed
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import fdaselect as fs
from fdaselect.simulate import smooth_curves

SHAPES = {  # rows, columns, groups, tried, trees, classes
    "flights": (1868, 2944, 23, 981, 100, False),
    "flights, few tried": (1868, 2944, 23, 54, 500, False),
    "the same, two classes": (1868, 2944, 23, 54, 500, True),
    "wide": (100, 10_000, 10_000, 100, 10_000, False),
    "tiny": (100, 20, 20, 4, 10_000, False),
}


def fleet(n_flights, n_variables, n_times, events=None):
    """Smooth curves; the outcome is a level in v0, a slope in v1 and the final level of v2."""
    rng = np.random.default_rng(0)
    data = {
        f"v{k}": smooth_curves(rng, n_flights, n_times).astype(np.float32)
        for k in range(n_variables)
    }
    shares = {"v0": (0.3, 0.4), "v1": (0.7, 0.76), "v2": (0.95, 1.0)}
    truth = {name: (int(a * n_times), int(b * n_times) - 1) for name, (a, b) in shares.items()}
    y = 0.6 * rng.normal(size=n_flights)
    for name, (start, end) in truth.items():
        times = np.arange(end + 1 - start)
        part = data[name][:, start : end + 1] @ (times - times.mean() if name == "v1" else times**0)
        y += part / part.std()
    return data, y if events is None else y > np.quantile(y, 1 - events), truth


def plain_coefficients(data):
    from pywt import wavedec

    return np.hstack(
        [c for values in data.values() for c in wavedec(values, "db4", "periodization")]
    )


def forest():
    fs.group_importance(np.eye(20), np.arange(20.0), n_trees=2)  # loads the compiled kernel
    show("shape", "ranger s", "ours s", "ratio", "ranger error", "our error", "scikit-learn fit s")
    for name, shape in SHAPES.items():
        one_shape(name, *shape)


def one_shape(name, n, p, n_groups, n_tried, n_trees, classify):
    if n_groups == 23:
        data, y, _ = fleet(n, 23, 128)
        X = plain_coefficients(data).astype(float)
    else:
        rng = np.random.default_rng(0)
        X = rng.normal(size=(n, p))
        y = X[:, :3].sum(axis=1) + rng.normal(size=n)
    y = y > 0 if classify else y
    groups = dict(enumerate(np.array_split(np.arange(p), n_groups))) if n_groups < p else None
    # With classes or few trees, the error moves by a few percent from seed to seed.
    n_seeds = 6 if classify else 4 if n_trees <= 100 else 1
    n_seeds = min(n_seeds, int(os.environ.get("FDASELECT_SETS", n_seeds)))
    theirs = [ranger(X, y, n_trees, n_tried, seed) for seed in range(1, n_seeds + 1)]
    their_seconds, their_error = np.mean(theirs, axis=0)
    options = {"n_trees": n_trees, "max_features": n_tried, "n_jobs": N_THREADS}
    runs = [
        timed(lambda s=s: fs.group_importance(X, y, groups, **options, random_state=s))
        for s in range(12)
    ]
    seconds, error = np.mean([t for t, _ in runs]), np.mean([r.oob_error for _, r in runs])
    kind = RandomForestClassifier if classify else RandomForestRegressor
    model = kind(
        n_trees // 10,
        max_features=n_tried,
        min_samples_split=2 if classify else 6,
        n_jobs=N_THREADS,
    )
    sklearn_seconds = 10 * timed(lambda: model.fit(X, y))[0]
    show(
        name,
        their_seconds,
        seconds,
        their_seconds / seconds,
        their_error,
        error,
        sklearn_seconds,
    )


def analysis(*size):
    """Of a fleet of this size, or without one of the demo."""
    flights = fs.simulate.approaches()
    data, y, truth = fleet(*size) if size else (flights.curves, flights.y, flights.intervals)
    fs.group_importance(np.eye(20), np.arange(20.0), n_trees=2)
    starts = {}
    seconds, result = timed(
        lambda: fs.analyze(
            data,
            y,
            groups=None if size else flights.groups,
            n_jobs=N_THREADS,
            progress=lambda step, _: starts.setdefault(step, perf_counter()),
        )
    )
    steps = dict(
        zip(starts, np.diff([*starts.values(), perf_counter()]).round(1).tolist(), strict=True)
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )
    found = result.intervals[["variable", "start", "end"]].to_numpy().tolist()
    show(
        size,
        seconds,
        steps,
        f"{peak:.2f} GB",
        result.selected,
        result.significant,
        result.cv_score,
        found,
        truth,
    )
    return seconds


def in_own_process(*size):
    """So that the peak of memory, which includes the input, is this analysis' own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(analysis, *size).result()


def beside_baseline(work, *arguments):
    """Seconds now, and for the release in the folder that FDASELECT_BASELINE names."""
    now = work(*arguments)
    if not (baseline := os.environ.get("FDASELECT_BASELINE")):
        return now
    with patch.dict(os.environ, PYTHONPATH=baseline), patch("sys.path", [baseline, *sys.path]):
        before = work(*arguments)
    show("now", now, "baseline", before, "ratio", now / before)
    return now


def demo():
    """`analyze`, the first command with an empty cache of compiled code, and later commands."""

    def first_command():
        with tempfile.TemporaryDirectory() as at, patch.dict(os.environ, NUMBA_CACHE_DIR=at):
            return command("demo", "--out", f"{at}/demo")

    def later_command():
        with tempfile.TemporaryDirectory() as folder:
            return min(command("demo", "--out", f"{folder}/{k}") for k in range(3))

    beside_baseline(lambda: min(in_own_process() for _ in range(3)))
    beside_baseline(first_command)
    beside_baseline(later_command)


def horizon():
    flights = fs.simulate.approaches()
    fs.group_importance(np.eye(20), np.arange(20.0), n_trees=2)
    cases = {"demo": (flights.curves, flights.y, flights.groups)}
    cases["paper's size"] = (*fleet(1868, 23, 512)[:2], None)
    for name, (data, y, groups) in cases.items():
        analyze = partial(fs.analyze, data, y, groups=groups, n_jobs=N_THREADS)
        default, alone = timed(analyze)[0], timed(partial(analyze, steps="horizon"))[0]
        show(name, "default steps", default, "horizon", alone, "ratio", alone / default)


def paper_size():
    from lightgbm import LGBMRegressor

    seconds = beside_baseline(in_own_process, 1868, 23, 512)
    data, y, _ = fleet(1868, 23, 512)
    X, model = plain_coefficients(data), LGBMRegressor(n_jobs=N_THREADS, verbose=-1)
    theirs = timed(lambda: model.fit(X, y))[0]
    show("LightGBM", X.shape, theirs, "ratio", seconds / theirs)


def many_classes():
    for n_classes in (10, 30, 100):
        rng, y = np.random.default_rng(0), np.arange(300) % n_classes
        curves = {f"v{k}": smooth_curves(rng, 300, 64) for k in range(4)}
        curves["v0"] += smooth_curves(rng, n_classes, 64)[y]
        start = process_time()
        result = fs.analyze(curves, y.astype(str), n_jobs=1)
        show(n_classes, process_time() - start, result.cv_score, result.significant)


def large():
    beside_baseline(in_own_process, 100_000, 20, 160, 0.01)


def growth():
    base = in_own_process(300, 4, 128)
    for size in ((3000, 4, 128), (300, 40, 128), (300, 4, 1280)):
        show("times the first", in_own_process(*size) / base)


if __name__ == "__main__":
    parts = forest, demo, paper_size, horizon, many_classes, large, growth
    main({part.__name__: part for part in parts})
