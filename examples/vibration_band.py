"""In which band of frequencies does a worn bearing show?"""

import matplotlib.pyplot as plt
import numpy as np

import fdaselect as fs

rng = np.random.default_rng(0)
times, worn = np.arange(256) / 4000, np.arange(100) % 2 == 1


def tone(hertz):
    return np.sin(2 * np.pi * (hertz * times + rng.random((len(worn), 1))))


# Every bearing hums at 120 Hz; a worn one also rings at 1,350 Hz, in any phase.
vibration = 2 * tone(120) + 0.7 * worn[:, None] * tone(1350) + rng.normal(size=(100, 256))

curves = fs.Curves({"vibration": vibration}, times, time_unit="s")
result = fs.analyze(curves, np.where(worn, "worn", "sound"), steps=["variables", "levels"])
print(*fs.describe(result), sep="\n")

figure, ax = plt.subplots(figsize=(8, 3.6), layout="constrained")
fs.plots.level_importance(result, ax=ax)
figure.savefig("vibration_band.png", dpi=80)
