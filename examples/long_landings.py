"""What makes landings long, and when? From whole logs, by the fleet file in data/."""

from pathlib import Path

import matplotlib.pyplot as plt

import fdaselect as fs

DATA = Path(__file__).parents[1] / "data"

data = fs.read_dataset(DATA / "logs", config=DATA / "fleet.toml")
result = fs.analyze(data.curves, data.y, groups=data.groups, steps=["intervals"])
print(*fs.describe(result), sep="\n")

figure, ax = plt.subplots(figsize=(8, 3.2), layout="constrained")
fs.plots.time_map(result, ax=ax)
figure.savefig("long_landings.png", dpi=80)
