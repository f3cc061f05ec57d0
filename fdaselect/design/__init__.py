"""The study design: which samples are independent, and which are exchangeable under the null."""

from .dependence import intraclass_correlation
from .discovery import MIN_UNITS, canonical_order, discover_design
from .fingerprint import Fingerprint
from .shuffles import draw_shuffle
from .statement import state_design
from .structure import Design

__all__ = [
    "MIN_UNITS",
    "Design",
    "Fingerprint",
    "canonical_order",
    "discover_design",
    "draw_shuffle",
    "intraclass_correlation",
    "state_design",
]
