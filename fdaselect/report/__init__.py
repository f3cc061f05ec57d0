"""A result in words, as a page to hand on, and in a notebook."""

from .page import notebook_html, write_report
from .sentences import describe

__all__ = ["describe", "notebook_html", "write_report"]
