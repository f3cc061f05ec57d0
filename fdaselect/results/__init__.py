"""The frozen answer of an analysis, and that answer in words. Nothing here fits anything."""

from .answer import describe
from .comparison import Comparison
from .record import ALL_VARIABLES, MAX_ALPHA, check_alpha
from .result import Result

__all__ = ["ALL_VARIABLES", "MAX_ALPHA", "Comparison", "Result", "check_alpha", "describe"]
