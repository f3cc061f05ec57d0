"""What the benchmarks share: resumable repeats, intervals, ranger and the validation data."""

import hashlib
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import binomtest

HERE = Path(__file__).parent
DATA = Path(os.environ.get("FDASELECT_DATA", "FDASELECT_DATA is not set"))
N_THREADS = 2
N_PROCESSES = int(os.environ.get("FDASELECT_PROCESSES", N_THREADS))


def timed(work):
    start = time.perf_counter()
    value = work()
    return time.perf_counter() - start, value


def command(*words):
    """Seconds for one run of the command line."""
    line = [Path(sys.executable).with_name("fdaselect"), *map(str, words)]
    return timed(lambda: subprocess.run(line, check=True, capture_output=True))[0]


@cache
def source_key(package=None):
    """Changes with the source of the package, by default the one that is imported, and of this."""
    package = Path(package or importlib.util.find_spec("fdaselect").submodule_search_locations[0])
    files = [*sorted(package.rglob("*.py")), *sorted(HERE.glob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def repeat(name, trial, n, *arguments):
    """`trial(seed, *arguments)` for n seeds, as a table.

    Finished seeds are read from results/, for as long as the source is the same. FDASELECT_SETS
    limits n, for a shorter run.
    """
    n = min(n, int(os.environ.get("FDASELECT_SETS", n)))
    path = HERE / "results" / source_key() / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    seeds = range(len(rows), n)
    if trial.__module__ == "__main__":  # Workers can find a script's cached functions only by name.
        trial = getattr(importlib.import_module(Path(sys.argv[0]).stem), trial.__name__)
    trials = Parallel(N_PROCESSES, return_as="generator")(
        delayed(trial)(s, *arguments) for s in seeds
    )
    for row in trials:
        rows.append(row)
        with path.open("a") as file:
            file.write(json.dumps(row, default=lambda value: value.tolist()) + "\n")
    return pd.DataFrame(rows[:n])


def percent(values):
    """The mean with a 95% interval: exact for events, and normal for shares."""
    values = np.asarray(values.dropna(), float)
    if not len(values):
        return "-"
    mean = values.mean()
    if np.isin(values, (0, 1)).all():
        low, high = binomtest(int(values.sum()), len(values)).proportion_ci()
    else:
        error = 1.96 * values.std(ddof=1) / np.sqrt(len(values))
        low, high = max(mean - error, 0), min(mean + error, 1)
    return f"{100 * mean:.1f} [{100 * low:.1f}, {100 * high:.1f}]"


def show(*cells):
    print(
        "|",
        " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def ranger(X, y, n_trees, n_tried, seed=1):
    """Seconds and out-of-bag error of one ranger forest with permutation importance."""
    numbers = (*X.shape, n_trees, n_tried, int(y.dtype == bool), N_THREADS, seed)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "columns.bin"
        np.column_stack([y, X]).astype(float).T.tofile(path)
        command = [
            os.environ.get("RSCRIPT", "Rscript"),
            HERE / "ranger.R",
            path,
            *map(str, numbers),
        ]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    seconds, error = map(float, printed.split()[-2:])
    return seconds, error


def validation_data(name, target, **options):
    """One of the real data sets, read as `fdaselect run` would."""
    import fdaselect as fs

    folder = DATA / name
    curves = next(folder.glob("curves.*"))
    return fs.read_dataset(curves, folder / "outcomes.csv", target, **options)


def landings(target):
    options = {"id": "landing", "time": "t", "window": (-127, 0), "cluster": "flight"}
    return validation_data("landings", target, **options)


def main(parts):
    """Run the parts named on the command line, or all of them."""
    for name in sys.argv[1:] or parts:
        print(f"\n## {name}", flush=True)
        parts[name]()
