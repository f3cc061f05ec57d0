"""The answer in plain sentences."""

from .assembly import basis, cautions, describe, details, lead

__all__ = ["basis", "cautions", "describe", "details", "lead"]
