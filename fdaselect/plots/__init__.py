"""Figures of a result.

Each function draws on `ax` and returns it. Without `ax` it opens a new pyplot figure. None of
them fits anything or changes matplotlib's settings.
"""

from .bands import coefficients, differences
from .effects import dependence, sizes
from .maps import level_time, time_map
from .predictions import held_out, horizon, sample_over_fleet
from .rankings import importance, level_importance, selection_frequency
from .shadow_test import shadows
from .traces import denoised, outcome_curves, time_curve
from .validation import error_curve

__all__ = [
    "coefficients",
    "denoised",
    "dependence",
    "differences",
    "error_curve",
    "held_out",
    "horizon",
    "importance",
    "level_importance",
    "level_time",
    "outcome_curves",
    "sample_over_fleet",
    "selection_frequency",
    "shadows",
    "sizes",
    "time_curve",
    "time_map",
]
