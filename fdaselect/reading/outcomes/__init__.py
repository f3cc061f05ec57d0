"""The table with one row per flight, and how it is paired with the curves."""
