"""The `fdaselect` command. It calls the public API, which loads only when a command runs."""

from .app import main

__all__ = ["main"]
