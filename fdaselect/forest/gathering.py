"""Copying codes into a pool's slots, sixteen rows at a time.

The rows are first transposed, so that a slot fetches all sixteen with one load. A tile is four
squares of sixteen bytes side by side, and each square is transposed where it lies.
"""

from functools import reduce
from typing import Any

from numba import types

from .jit import inner
from .jit.buffers import pointer_to
from .jit.vectors import Emitter, Operand, Vector, operation
from .state import TILE_COLUMNS, TILE_ROWS, Pool, Problem

_LINE, _SIDE = Vector(types.uint8, TILE_COLUMNS), Vector(types.uint8, TILE_ROWS)
_SQUARES = range(0, TILE_COLUMNS, TILE_ROWS)


def _transposed(emitter: Emitter, lines: list[Any]) -> list[Any]:
    """Each perfect shuffle swaps one bit of the row's number and the column's."""
    half = TILE_ROWS // 2
    zipped = [at + k + side for at in _SQUARES for k in range(half) for side in (0, TILE_COLUMNS)]
    for _ in range(TILE_ROWS.bit_length() - 1):
        pairs = zip(lines[:half], lines[half:], strict=True)
        lines = [
            emitter.pick((at + k for at in zipped), *pair) for pair in pairs for k in (0, half)
        ]
    return lines


def _address(
    emitter: Emitter, buffer: Operand, starts: Operand | None, k: int, kind: Vector
) -> Any:
    """Where the buffer's vector number `k` lies: at `starts[k]`, or else after the one before."""
    context, builder, _ = emitter
    start = context.get_constant(types.int64, k if starts else k * kind.count)
    if starts:
        start = builder.load(pointer_to(context, builder, starts.value, start))
    return emitter.address(buffer, Operand(types.int64, start), kind)


@operation(lambda *_: types.none)
def _read_tile(emitter: Emitter, codes: Operand, starts: Operand, tile: Operand) -> None:
    """Transpose the rows that begin at `starts` into `tile`."""
    load, rows = emitter.builder.load, range(TILE_ROWS)
    lines = [load(_address(emitter, codes, starts, k, _LINE), align=1) for k in rows]
    for k, line in enumerate(_transposed(emitter, lines)):
        emitter.builder.store(line, _address(emitter, tile, None, k, _LINE), align=1)


@operation(lambda *_: types.none)
def _write_tile(
    emitter: Emitter, tiles: Operand, columns: Operand, codes: Operand, starts: Operand
) -> None:
    """Transpose the columns that begin at `columns` into the rows that begin at `starts`."""

    def column(k: int) -> Any:
        return emitter.builder.load(_address(emitter, tiles, columns, k, _SIDE), align=1)

    def joined(first: Any, second: Any) -> Any:
        return emitter.pick(range(2 * first.type.count), first, second)

    halves = _SQUARES[:2], _SQUARES[2:]
    lines = [
        joined(*(reduce(joined, (column(at + k) for at in half)) for half in halves))
        for k in range(TILE_ROWS)
    ]
    for k, line in enumerate(_transposed(emitter, lines)):
        emitter.builder.store(line, _address(emitter, codes, starts, k, _LINE), align=1)


@inner
def _place_in_tiles(column: int) -> int:
    """Where a column's sixteen codes lie once their tile is transposed."""
    within = column % TILE_COLUMNS
    square, line = within // TILE_ROWS, within % TILE_ROWS
    return (column - within + square) * TILE_ROWS + line * TILE_COLUMNS


@inner
def gather_codes(problem: Problem, pool: Pool, n_rows: int) -> None:
    """Fill `pool.codes` from its rows and sources."""
    n_columns, starts, columns = len(problem.categorical), pool.tile_starts, pool.transposed_starts
    shadows_start = len(pool.transposed) // 2
    for slot in range(len(columns)):
        is_shadow = pool.sources[slot] >= n_columns
        place = _place_in_tiles(pool.sources[slot] - is_shadow * n_columns)
        columns[slot] = place + is_shadow * shadows_start
    for first in range(0, n_rows, TILE_ROWS):
        for shadow in range(2):
            last_start = 0
            for k in range(TILE_ROWS):
                row = pool.rows[min(first + k, n_rows - 1)]
                starts[k] = (problem.donors[row] if shadow else row) * n_columns
                last_start = max(last_start, starts[k])
            tiles = problem.shadow_tiles if shadow else problem.tiles
            transposed = pool.transposed[shadow * shadows_start :]
            for i in range(len(tiles)):
                # A row's last tile runs on into the next row, if there is one.
                if last_start + tiles[i] + TILE_COLUMNS <= len(problem.codes):
                    _read_tile(
                        problem.codes[tiles[i] :], starts, transposed[tiles[i] * TILE_ROWS :]
                    )
                    continue
                for column in range(tiles[i], n_columns):
                    for k in range(TILE_ROWS):
                        transposed[_place_in_tiles(column) + k] = problem.codes[starts[k] + column]
        for k in range(TILE_ROWS):
            starts[k] = min(first + k, n_rows - 1) * pool.stride
        for slot in range(0, len(columns), TILE_COLUMNS):
            _write_tile(pool.transposed, columns[slot:], pool.codes[slot:], starts)
