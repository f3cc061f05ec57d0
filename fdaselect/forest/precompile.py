"""`python -m fdaselect.forest.precompile` compiles the forest's kernel into numba's cache."""

import gc

import numpy as np

from ..design.outcome import check_outcome
from .growing import CodedColumns, grow_forest


def grow_one_tree() -> None:
    """Compile the kernel, by growing a tiny forest.

    Every forest calls the kernel with the same types, so any small one will do.
    """
    rows = np.arange(20)
    coded = CodedColumns(rows.astype(np.uint8)[:, None], np.zeros(1, bool))
    outcome = check_outcome(np.sqrt(rows), len(rows), None, "regression")
    grow_forest(coded, outcome, rows[:1], [], n_trees=1, n_tried=1, seed=np.random.SeedSequence(0))


if __name__ == "__main__":
    gc.disable()  # Looking for garbage among the compiler's objects adds a quarter to its time.
    grow_one_tree()
