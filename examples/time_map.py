"""Which variables of simulated approaches matter, and when?"""

import matplotlib.pyplot as plt

import fdaselect as fs

flights = fs.simulate.approaches()
result = fs.analyze(flights.curves, flights.y, groups=flights.groups, steps=["intervals"])
figure, ax = plt.subplots(figsize=(8, 3.2), layout="constrained")
fs.plots.time_map(result, ax=ax)
figure.savefig("time-map.png", dpi=100)
