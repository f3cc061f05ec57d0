"""The random forest. It knows columns and groups of them, and nothing of curves."""

from .coding import category_codes, rank_codes
from .growing import Coded, Columns, Forest, grow_forest, tree_seconds

__all__ = [
    "Coded",
    "Columns",
    "Forest",
    "category_codes",
    "grow_forest",
    "rank_codes",
    "tree_seconds",
]
