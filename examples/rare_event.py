"""How do the few approaches that end in an overrun differ from the others?"""

import matplotlib.pyplot as plt
import numpy as np

import fdaselect as fs

flights = fs.simulate.approaches(400)
ending = np.where(flights.y > flights.y.quantile(0.92), "overrun", "normal")
result = fs.analyze(
    flights.curves.select(["airspeed", "tailwind", "crosswind", "roll", "weight_t"]),
    ending,
    groups=flights.groups,
    positive="overrun",
    steps=["intervals"],
)
print(*fs.describe(result), sep="\n")

figure, ax = plt.subplots(figsize=(8, 3.6), layout="constrained")
fs.plots.outcome_curves(result, "airspeed", ax=ax)
figure.savefig("rare_event.png", dpi=80)
