"""Planted wavelet levels: which are selected, and which are significant."""

import sys

import matplotlib.pyplot as plt

import fdaselect as fs

n_samples = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
figure, axes = plt.subplots(2, 2, figsize=(12, 8), layout="constrained")
for link, (left, right) in zip(("linear", "logistic"), axes, strict=True):
    data = fs.simulate.experiment_2(link, n_samples=n_samples)
    result = fs.analyze(data.curves, data.y, steps=["levels"])
    print(f"{link}: planted {data.levels}")
    print(result.levels[["level", "band", "selected", "frequency", "p_fwer"]])
    fs.plots.level_importance(result, ax=left)
    fs.plots.error_curve(result, "X", ax=right)
figure.savefig("experiment_2.png")
