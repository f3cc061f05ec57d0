"""Several exports in one file, each below its own header."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from ...core.errors import InputError
from ...core.spelling import bare, folded
from ...core.units import is_unit, unit_key
from ..base.note_collector import NoteCollector
from .cell_table import ArrowColumn, as_text
from .cells import decimal_marks

_TEXT = pa.string()


def realign_exports(
    names: Sequence[str], units: Sequence[str], columns: Sequence[ArrowColumn], notes: NoteCollector
) -> Sequence[ArrowColumn]:
    """The columns, with the rows below each further header put under the right names."""
    rows = _header_rows(names, columns)
    if not rows:
        return columns
    keys = [folded(name) for name in names]
    pieces = [[column[: rows[0]]] for column in columns]
    for row, end in pairwise([*rows, len(columns[0])]):
        found = [folded(cell) for cell in _cells(columns, row)]
        if found != keys and (sorted(found) != sorted(keys) or len(set(keys)) < len(keys)):
            raise InputError(
                f"Row {row + 1} below its header is another header, with other columns. "
                "Save each export as a file of its own, and read their folder."
            )
        places = range(len(keys)) if found == keys else [found.index(key) for key in keys]
        start = row + 1
        if start < end and _are_units(below := _cells(columns, start)):
            _check_units(units, [below[k] for k in places], row)
            start += 1
        for piece, k in zip(pieces, places, strict=True):
            piece.append(columns[k][start:end])
    message = "Exports that follow each other in one file were each read by their own header"
    notes.add("changed", message)
    return [_joined(piece) for piece in pieces]


def _header_rows(names: Sequence[str], columns: Sequence[ArrowColumn]) -> list[int]:
    """The rows in which most names of the columns stand again."""
    leading = [column for column in columns[:2] if column.type == _TEXT]
    if not leading or 2 * sum(column.type != _TEXT for column in columns) > len(columns):
        return []  # Names would have made these columns text.
    words, spellings = _words(tuple(names))
    if len(words) < 2:
        return []
    # One of the first two cells is a known name, even if a column was added in front.
    hits = [pc.is_in(pc.utf8_lower(c), spellings) for c in leading]
    rows = sorted({row for each in hits for row in pc.indices_nonzero(each).to_pylist()})
    return [r for r in rows if 2 * len(words & set(map(bare, _cells(columns, r)))) > len(words)]


@lru_cache(maxsize=64)
def _words(names: tuple[str, ...]) -> tuple[set[str], pa.Array]:
    words = [name.strip() for name in names if any(map(str.isalpha, name))]
    return set(map(bare, words)), pa.array([word.lower() for word in words], pa.string())


def _cells(columns: Sequence[ArrowColumn], row: int) -> list[str]:
    return [as_text(column[row].as_py()).lstrip("# ") for column in columns]


def _are_units(cells: Sequence[str]) -> bool:
    return not any(map(decimal_marks, cells)) and any(map(is_unit, cells))


def _check_units(units: Sequence[str], others: Sequence[str], row: int) -> None:
    for unit, other in zip(units, others, strict=False):
        if unit and other and unit_key(unit) != unit_key(other.strip("[]()")):
            raise InputError(
                f"Row {row + 1} below its header is another header, with {other!r} in place of "
                f"{unit!r}. Convert the exports to one unit."
            )


def _joined(pieces: Sequence[ArrowColumn]) -> ArrowColumn:
    texts = (piece.cast(pa.string()) for piece in pieces)
    return pa.chunked_array([c for t in texts for c in getattr(t, "chunks", [t])], pa.string())
