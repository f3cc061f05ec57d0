"""Seeded simulators with known truth."""

from .experiments import experiment_1, experiment_2, experiment_3
from .flights import approaches
from .planted import planted_interval, smooth_curves
from .simulation import Simulation

__all__ = [
    "Simulation",
    "approaches",
    "experiment_1",
    "experiment_2",
    "experiment_3",
    "planted_interval",
    "smooth_curves",
]
