"""Seeded simulators with known truth."""

from .flights import approaches
from .simulation import Simulation

__all__ = ["Simulation", "approaches"]
