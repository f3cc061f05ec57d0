"""A result as a page to hand on."""

from .assistant import assisted_drawing
from .page import write_report

__all__ = ["assisted_drawing", "write_report"]
