"""The whole job: curves and an outcome in, a `Result` out."""

from .comparing import compare, one_sample
from .pipeline import STEPS, analyze

__all__ = ["STEPS", "analyze", "compare", "one_sample"]
