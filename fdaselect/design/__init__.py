"""The study design: which samples are alike by chance alone, and so may trade places."""

from .discovery import MIN_UNITS, canonical_order, discover_design
from .shuffles import draw_donors
from .sketch import Sketch
from .statement import state_design
from .structure import Design

__all__ = [
    "MIN_UNITS",
    "Design",
    "Sketch",
    "canonical_order",
    "discover_design",
    "draw_donors",
    "state_design",
]
