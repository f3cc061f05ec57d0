"""A random forest (Breiman, 2001) with grouped permutation importance. It knows nothing of curves.

`growing` is the Python side. The other modules are the compiled kernel, and use these words:

- code: a value's rank within its column, in one byte.
- shadow: a column that is read in the rows of other samples, and so predicts nothing.
- feature: a column or a shadow that the trees may split on.
- pool: the rows that a few trees share, copied with their features in a random order.
- slot: a feature's position in the pool.
- strip: the codes of one row in 32 neighbouring slots, which are compared at once.
- cut: a threshold at which a strip is tried, to shortlist the slots that are worth a full scan.
- weight: how often the bootstrap drew a row, or the sum of that over a node.
- gain: the decrease in impurity by a split, up to a factor that is the same within a node.
"""

from .coding import category_codes, rank_codes
from .growing import CodedColumns, ForestMeasures, Nodes, grow_forest, grow_nodes, tree_work
from .state import N_CODES

__all__ = [
    "N_CODES",
    "CodedColumns",
    "ForestMeasures",
    "Nodes",
    "category_codes",
    "grow_forest",
    "grow_nodes",
    "rank_codes",
    "tree_work",
]
