"""The study design: which samples are independent, and which are exchangeable under the null."""

from .dependence import intraclass_correlation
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
    "intraclass_correlation",
    "state_design",
]
