"""A result as a page to hand on."""

from .page import write_report

__all__ = ["write_report"]
