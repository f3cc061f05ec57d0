"""Windows of the C-MAPSS turbofans (Saxena and Goebel, NASA), for other benchmarks."""

import numpy as np
import pandas as pd
from common import DATA

import fdaselect as fs

AXES = "samples", "times", "variables"
CAP = 125  # cycles of life left, as in the published comparisons


def engines(fleet, part):
    """An array (cycles, 3 settings and 21 sensors) for each engine."""
    table = pd.read_csv(DATA / "cmapss" / f"{part}_{fleet}.txt.gz", sep=r"\s+", header=None)
    return [rows.to_numpy()[:, 2:] for _, rows in table.groupby(0)]


def windows(runs, length, every):
    """Windows (samples, cycles, variables), the cycles seen after each, and its engine."""
    found = [
        (run[end - length : end], len(run) - end, engine)
        for engine, run in enumerate(runs)
        for end in range(length, len(run) + 1, every)
    ]
    return tuple(map(np.array, zip(*found, strict=True)))


def life_left(fleet, length, every):
    """Training windows, capped lives and engines; and each test engine's last window and life."""
    X, y, groups = windows(engines(fleet, "train"), length, every)
    last = np.array([run[-length:] for run in engines(fleet, "test")])
    lives = np.loadtxt(DATA / "cmapss" / f"RUL_{fleet}.txt.gz")
    X, last = (fs.Curves(each, axes=AXES) for each in (X, last))
    return X, np.minimum(y, CAP).astype(float), groups, last, np.minimum(lives, CAP)


def simple_summaries(X):
    """Each variable's mean, slope, and mean of its last quarter."""
    times = np.arange(X.shape[1]) - (X.shape[1] - 1) / 2
    found = np.hstack([X.mean(axis=1), times @ X, X[:, -round(X.shape[1] / 4) :].mean(axis=1)])
    return found[:, found.std(axis=0) > 1e-6]
