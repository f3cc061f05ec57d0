"""Where in the stride does a brace change the knee, if each subject walks with and without?"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.ndimage import gaussian_filter1d

import fdaselect as fs

rng = np.random.default_rng(0)
stride = np.arange(101.0)
subject, braced = np.repeat(np.arange(16), 2), np.tile([False, True], 16)


def bump(centre, width):
    return np.exp(-0.5 * ((stride - centre) / width) ** 2)


def smooth_noise(n):
    return 4 * gaussian_filter1d(rng.normal(size=(n, len(stride))), 4)


# Subjects differ from each other by more than the brace changes any of them.
knee = 18 * bump(15, 8) + 60 * bump(72, 12) + 4 * smooth_noise(16)[subject] + smooth_noise(32)
knee -= 4 * np.outer(braced, bump(70, 6))
hip = 25 * np.cos(stride * np.pi / 50) + 4 * smooth_noise(16)[subject] + smooth_noise(32)

joints, units = {"knee": knee, "hip": hip}, {"knee": "deg", "hip": "deg"}
curves = fs.Curves(joints, stride, units=units, time_name="stride", time_unit="%")
condition = np.where(braced, "brace", "none")
result = fs.analyze(curves, condition, groups=subject, positive="brace", steps=["intervals"])
print(*fs.describe(result), sep="\n")

figure, ax = plt.subplots(figsize=(8, 3.6), layout="constrained")
fs.plots.outcome_curves(result, "knee", ax=ax)
figure.savefig("paired_study.png", dpi=80)
