"""The random forest. It knows columns and groups of them, and nothing of curves."""

from .coding import category_codes, rank_codes
from .growing import Coded, ForestMeasures, Nodes, grow_forest, grow_nodes, tree_work

__all__ = [
    "Coded",
    "ForestMeasures",
    "Nodes",
    "category_codes",
    "grow_forest",
    "grow_nodes",
    "rank_codes",
    "tree_work",
]
