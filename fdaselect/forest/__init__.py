"""The random forest. It knows columns and groups of them, and nothing of curves."""

from .coding import category_codes, rank_codes
from .growing import Coded, ForestMeasures, grow_forest, tree_work

__all__ = [
    "Coded",
    "ForestMeasures",
    "category_codes",
    "grow_forest",
    "rank_codes",
    "tree_work",
]
