"""`python -m fdaselect.forest.precompile` compiles the forest's kernel into numba's cache."""

import gc
from inspect import get_annotations
from typing import Any

import numpy as np

from .kernel import grow_trees
from .state import Indices, Problem, Random, allocate_totals, allocate_workspace


def compile_kernel() -> None:
    """Compile the kernel, by growing no trees. Every forest calls it with the same types.

    A real problem would need an `Outcome`, whose imports take a tenth as long as compiling.
    """
    values: dict[str, Any] = {
        name: np.zeros(2, np.int32) if kind is Indices else 0
        for name, kind in get_annotations(Problem).items()
    }
    values |= dict.fromkeys(("codes", "categorical"), np.zeros(2, np.uint8))
    values |= dict.fromkeys(("y", "loss_weight"), np.zeros(2, np.float32))
    problem, random = Problem(**values), Random(np.zeros(1, np.uint64))
    grow_trees(problem, allocate_workspace(problem, 0), allocate_totals(problem, 0), 0, 1, random)


if __name__ == "__main__":
    gc.disable()  # Looking for garbage among the compiler's objects adds a quarter to its time.
    compile_kernel()
