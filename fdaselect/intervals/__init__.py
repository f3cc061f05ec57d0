"""When a variable matters: a search over intervals, with family-wise p-values."""
