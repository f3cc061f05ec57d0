"""Near-copies of informative variables: recursive elimination against a single ranking."""

import sys

import matplotlib.pyplot as plt

import fdaselect as fs

n_samples = int(sys.argv[1]) if len(sys.argv) > 1 else 500
data = fs.simulate.experiment_3(n_samples=n_samples)
features = fs.WaveletFeatures(max_coefficients=64).fit(data.curves)
X, groups = features.transform(data.curves), features.feature_groups()

figure, ax = plt.subplots(layout="constrained")
for label, recursive, style in (("recursive", True, "o-"), ("one ranking", False, "s--")):
    selector = fs.GroupRFE(groups, recursive=recursive, n_repeats=1).fit(X, data.y)
    print(f"{label}: {selector.selected_}")
    ax.plot("n_groups", "error", style, data=selector.error_curve_, label=label)
ax.set(xlabel="Variables", ylabel="Validation error")
ax.legend()
figure.savefig("experiment_3.png")
