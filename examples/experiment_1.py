"""A planted time interval: the detected interval, beside the paper's time curve."""

import sys

import matplotlib.pyplot as plt

import fdaselect as fs

n_samples = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
figure, axes = plt.subplots(2, 2, figsize=(12, 8), layout="constrained")
for design, (left, right) in zip(("coefficients", "oscillation"), axes, strict=True):
    data = fs.simulate.experiment_1(design, n_samples=n_samples)
    result = fs.analyze(data.curves, data.y, steps=["intervals"])
    print(f"{design}: planted {data.intervals}")
    print(result.intervals[["start", "end", "kind", "p_value"]])
    fs.plots.outcome_curves(result, ax=left)
    fs.plots.time_curve(result, ax=right)
figure.savefig("experiment_1.png")
