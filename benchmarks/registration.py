"""Whether registration sends a difference of timing, or of size, to the right variable.

Two groups of 30 peaks, 60 ms wide (standard deviation) on an axis of 1,000 ms. In both, the time
varies by 20 ms and the height by 10%. One group is 30 ms later, or 15% higher, or neither.
"""

import sys

import numpy as np
import pandas as pd

import fdaselect as fs

TIMES = np.arange(0, 1000, 10.0)
DIFFERENCES = {"timing": (30, 0), "size": (0, 0.15), "neither": (0, 0)}


def one_study(difference, noise, seed):
    rng, group = np.random.default_rng(seed), np.arange(60) % 2
    later, higher = DIFFERENCES[difference]
    centres = 450 + later * group + rng.normal(0, 20, 60)
    heights = 1 + higher * group + rng.normal(0, 0.1, 60)
    peaks = heights[:, None] * np.exp(-0.5 * ((TIMES - centres[:, None]) / 60) ** 2)
    curves = fs.Curves({"peak": peaks + rng.normal(0, noise, peaks.shape)}, TIMES, time_unit="ms")
    parted = fs.Registration().fit_transform(curves)
    result = fs.analyze(parted, group, steps="drivers", n_jobs=1)
    p_values = result.variables.set_index("variable")["p_driver"]
    at_peak = parted.values_of("peak_shift")[:, parted.values_of("peak").mean(axis=0).argmax()]
    missed = at_peak - centres
    return {
        "difference": difference,
        "noise": noise,
        "aligned": p_values["peak"] <= 0.05,
        "shift": p_values["peak_shift"] <= 0.05,
        "error_ms": abs(missed[group == 1].mean() - missed[group == 0].mean()),
    }


if __name__ == "__main__":
    seeds = range(100, 100 + int(sys.argv[1]) if sys.argv[1:] else 120)
    rows = [
        one_study(d, noise, seed) for d in DIFFERENCES for noise in (0.02, 0.1) for seed in seeds
    ]
    print(pd.DataFrame(rows).groupby(["difference", "noise"], sort=False).mean().round(2))
