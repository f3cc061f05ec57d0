"""The numbers that several stages of the reader go by, each with its reason."""

THREADS = 2  # Arrow or NumPy works in one while Python runs in the other; more would only queue.

PREVIEW = 20
"""Rows, cells or files that are looked at to tell what all of them are like. If nine in ten are
alike, most of a random 20 are, except in 1 case of 100,000 (binomial)."""

SEAM_SECONDS = 60.0
"""The longest break that a recording runs on across, into another file or past midnight: longer
than a recorder takes to open a file, and shorter than any stop between two flights."""
