"""The whole job: curves and an outcome in, a `Result` out."""

from .pipeline import STEPS, analyze

__all__ = ["STEPS", "analyze"]
