"""Stage 2: the header of a table, and its cells as numbers, labels or times."""
