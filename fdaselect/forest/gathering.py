"""Copying codes into a pool's slots, sixteen rows at a time.

Sixteen rows are first transposed, so that a slot fetches them all with one load.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from .jit import inner
from .state import TILE, Pool, Problem
from .vectors import I8, I32, operation, read, write

_SIDE = ir.VectorType(I8, TILE)
_I64 = ir.IntType(64)


@operation()
def _transpose(builder: Any, source: Any, starts: Any, target: Any, target_starts: Any) -> None:
    """Read the rows of a square of bytes, and write its columns, each at its own start."""

    def start(numbers: Any, k: int) -> Any:
        return builder.load(builder.gep(numbers, [_I64(k)]))

    rows = [read(builder, source, start(starts, k), _SIDE) for k in range(TILE)]
    zipped = [at + side for at in range(TILE) for side in (0, TILE)]
    halves = [ir.VectorType(I32, TILE)(half) for half in (zipped[:TILE], zipped[TILE:])]
    for _ in range(4):  # Each perfect shuffle swaps one bit of the row's number and the column's.
        pairs = zip(rows[: TILE // 2], rows[TILE // 2 :], strict=True)
        rows = [builder.shuffle_vector(a, b, half) for a, b in pairs for half in halves]
    for k, row in enumerate(rows):
        write(builder, target, start(target_starts, k), row)


@inner
def _transpose_rows(problem: Problem, pool: Pool, first: int, n_rows: int) -> None:
    """Fill `pool.transposed` with the sources' codes in the rows from `first`."""
    n_columns, codes = len(problem.categorical), problem.codes
    starts, steps = pool.tile_starts[0], pool.tile_starts[2]
    for shadow in range(2):
        for k in range(TILE):
            row = pool.rows[min(first + k, n_rows - 1)]
            starts[k] = np.int64(problem.donors[row] if shadow else row) * n_columns
        transposed = pool.transposed[shadow * n_columns * TILE :]
        for column in problem.tiles[shadow]:
            if column + TILE <= n_columns:
                _transpose(codes[column:], starts, transposed[column * TILE :], steps)
                continue
            for j in range(column, n_columns):
                for k in range(TILE):
                    transposed[j * TILE + k] = codes[starts[k] + j]


@inner
def gather_codes(problem: Problem, pool: Pool, n_rows: int) -> None:
    """Fill `pool.codes` from its rows and sources."""
    targets, steps, starts = pool.tile_starts[1], pool.tile_starts[2], pool.transposed_starts
    for slot in range(len(starts)):
        starts[slot] = np.int64(pool.sources[slot]) * TILE
    for k in range(TILE):
        steps[k] = k * TILE
    for first in range(0, n_rows, TILE):
        _transpose_rows(problem, pool, first, n_rows)
        for k in range(TILE):
            targets[k] = min(first + k, n_rows - 1) * pool.stride
        for slot in range(0, len(starts), TILE):
            _transpose(pool.transposed, starts[slot:], pool.codes[slot:], targets)
