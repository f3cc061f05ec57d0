"""Where a table begins below its titles, and which row has its names and which its units."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pyarrow.compute as pc

from ...errors import InputError
from ..base.log import Log
from ..base.names import TIME, bare, called, clean, is_unit
from ..base.options import Options
from .cell_table import CellTable, Column, NoRows, as_text, named_columns
from .cells import BLANKS

HEAD_ROWS = 300
"""The names are looked for in this many rows."""

_FIGURES = re.compile(r"[-+\u2212]?[.,]?\d[\d\s.,:/'+\-eETZ%]*|[-+]?inf")
_TOTAL = re.compile(r"(grand )?(totals?|totaux|sum|summe|somme|gesamt|mean|average|moyenne):?")

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """The names, the units, and how many rows lie above the data, and are of no use."""

    names: Row
    units: Row
    n_rows: int
    n_skipped: int


def find_header(head: Sequence[Row], hints: Collection[str], options: Options) -> Header:
    """The header among the first rows. `hints` are names that the user expects in it."""
    numbers = [k for k, row in enumerate(head) if any(map(str.strip, row))]
    rows = [head[k] for k in numbers]
    if len(rows) < 2:
        raise NoRows("It holds no table: expected a row of names and rows of values.")
    body = _Body(rows[-min(len(rows) // 2, 6) :])
    if options.header_row is None:
        at = _row_of_names(rows, body, hints)
    elif options.header_row - 1 in numbers:
        at = numbers.index(options.header_row - 1)
    else:
        raise InputError(f"--header-row is {options.header_row}, but no names are in that line.")
    end = at + 1
    while end < min(at + 3, len(rows)) and body.is_described_by(rows[end]):
        end += 1
    beside = [*rows[at + 1 : end], *rows[max(at - 1, 0) : at]]
    units = next((row for row in beside if _share_of_units(row) > 0.4), None)
    units = units or (rows[at + 1] if end > at + 1 else [])
    return Header(
        [_uncommented(cell) if k == 0 else cell for k, cell in enumerate(rows[at])],
        [_uncommented(cell).strip("[]()") for cell in units],
        numbers[end - 1] + 1,
        end - 1 - bool(units),
    )


def table_below(header: Header, columns: Sequence[Column], log: Log) -> CellTable:
    """The table of these columns, without a last row of totals."""
    if any(column.null_count < len(column) for column in columns[len(header.names) :]):
        raise InputError(
            f"It has {len(header.names)} column names, but rows with {len(columns)} fields. "
            "Name every column, quote numbers with a comma, or give --separator or --header-row."
        )
    names = [*header.names, *[""] * len(columns)][: len(columns)]
    log.add("dropped", "Titles above the table were skipped", count=header.n_skipped, of="line")
    first = next((column for column in columns if column.null_count < len(column)), None)
    if first is None:
        raise NoRows("It has column names but no values.")
    last = pc.indices_nonzero(first.is_valid())[-1].as_py()
    label = first[last].as_py()
    if _TOTAL.fullmatch(as_text(label).casefold()) and first[last - 1].as_py() != label:
        columns = [column[:last] for column in columns]
        log.add("dropped", "A row of totals below the table was left out")
    units = {clean(n): unit for n, unit in zip(names, header.units, strict=False) if unit != "-"}
    return CellTable(named_columns(names, columns), units, log)


class _Body:
    """What rows of values look like, from a few of them."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.used = sorted({k for row in rows for k, cell in enumerate(row) if cell.strip()})
        self.numeric = [
            k
            for k in self.used[:12]
            if any(_FIGURES.fullmatch(row[k].strip()) for row in rows if k < len(row))
        ]

    def is_spanned_by(self, row: Row) -> bool:
        """Whether the row has a cell above the columns; the first is often left unnamed."""
        above = [k < len(row) and bool(row[k].strip()) for k in self.used]
        return any(above) and (all(above[1:]) or sum(above) >= 0.8 * len(above))

    def words_above_numbers(self, row: Row) -> int:
        """By how many the words outnumber the numbers, in the columns of numbers."""
        cells = (row[k].strip() for k in self.numeric if k < len(row))
        return sum(-1 if _FIGURES.fullmatch(c) else 1 for c in cells if c and c not in BLANKS)

    def is_described_by(self, row: Row) -> bool:
        words = self.words_above_numbers(row)
        return words > 1 or (words > 0 and _share_of_units(row) >= 0.5)


def _row_of_names(rows: Sequence[Row], body: _Body, hints: Collection[str]) -> int:
    first = next((k for k, row in enumerate(rows) if body.is_spanned_by(row)), 0)
    wanted = {bare(hint) for hint in hints}
    has_words = [body.words_above_numbers(row) > 0 for row in rows]

    def merit(k: int) -> tuple[int, bool, bool, int, int]:
        names = {_uncommented(cell) for cell in rows[k]} - {""}
        on_top = k == first or (k > first and all(has_words[first + 1 : k + 1]))
        return (
            len(wanted & set(map(bare, names))),
            has_words[k] and _names_time(rows[k]) and 2 * len(names) > len(body.used),
            on_top and body.is_spanned_by(rows[k]),
            sum(not is_unit(name) for name in names) if has_words[k] or k == first else 0,
            -k,
        )

    # In a wide table the names are numbers, and in a table of labels nothing is.
    early = range(first, first + 2) if body.numeric else range(len(rows))
    return max((k for k in range(len(rows)) if has_words[k] or k in early), key=merit)


def _names_time(row: Row) -> bool:
    return bool(called(TIME, row)) and _share_of_units(row) < 0.7


def _share_of_units(row: Row) -> float:
    cells = [_uncommented(cell) for cell in row[:24] if cell.strip()]
    return sum(map(is_unit, cells)) / max(len(cells), 1)


def _uncommented(cell: str) -> str:
    return cell.strip().lstrip("# ") or cell.strip()
