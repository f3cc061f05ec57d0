"""Where a table begins below its titles, and which row has its names and which its units."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, count, pairwise, zip_longest

import numpy as np
import pyarrow.compute as pc

from ...core.errors import InputError, option
from ...core.spelling import bare, clean
from ...core.units import is_unit, unit_in
from ..base import limits
from ..base.defaults import BODY_ROWS, MANY_COLUMNS, PREVIEW
from ..base.names import ID, PARAMETER, TIME, UTC_OFFSET, names_like
from ..base.note_collector import NoteCollector
from ..base.options import Options
from .cell_table import ArrowColumn, CellTable, NoRows, as_text, table_of
from .cells import BLANKS, to_number
from .joined_exports import realign_exports

_JUDGED_COLUMNS = 12  # enough to tell names from values, and quick in a wide table

_FIGURES = re.compile(r"[-+\u2212\u2013(]?[.,]?\d[\d\s.,:/'+\-eETZ%]*\)?|[-+]?inf")
_PLAIN_ROW = re.compile(r"[-0-9.|]*")
_TOTAL = re.compile(r"(grand )?(totals?|totaux|sum|summe|somme|gesamt|mean|average|moyenne):?")
_ENTRY = re.compile(r"\s*([^\W\d][\w .#/-]*)[=:](.+)")
_DATE_LINE = re.compile(r"\d+([-./])\d+\1\d+")

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """The names, the units, and how many rows lie above the data, and are of no use."""

    names: Row
    units: Row
    n_rows: int
    n_skipped: int
    titles: Sequence[Row] = ()


class NoHeader(InputError):
    """A table that begins with values."""


@dataclass(frozen=True)
class TableHints:
    """What a reader of files is told.

    Attributes:
        names: Columns that the user expects, which help to find the header and the sheet.
        all_spelled: Whether any column may hold codes such as 09, as in the outcomes.
    """

    options: Options
    names: Collection[str] = ()
    all_spelled: bool = False

    @property
    def n_least_rows(self) -> int:
        return self.options.header_row + PREVIEW if self.options.header_row else 0

    @property
    def n_head_rows(self) -> int:
        """The names are looked for in this many rows."""
        return max(limits.TITLE_LINES + PREVIEW, self.n_least_rows)

    def needs_spelling(self, name: str) -> bool:
        """Whether 007 in this column may be a label, and not the number 7."""
        return self.all_spelled or _may_be_labels(name, tuple(self.names))


@lru_cache(maxsize=1 << 14)
def _may_be_labels(name: str, expected: tuple[str, ...]) -> bool:
    is_named = any(names_like(pattern, [name]) for pattern in (ID, PARAMETER, UTC_OFFSET))
    return is_named or not name.strip() or bare(name) in map(bare, expected)


def find_header(head: Sequence[Row], wanted: TableHints) -> Header:
    """The header among the first rows."""
    options = wanted.options
    numbers = [k for k, row in enumerate(head) if any(map(str.strip, row))]
    rows = [head[k] for k in numbers]
    if len(rows) < 2:
        raise NoRows("It holds no table: expected a row of names and rows of values.")
    body = _ValueRows(rows[-min(len(rows) // 2, BODY_ROWS) :])
    if options.names:
        at = next((k for k, row in enumerate(rows) if body.is_filled_by(row)), 0)
        if len(options.names) != (width := max(body.width, 1)):
            raise InputError(
                f"{option('names')} gives {len(options.names)} names, but it has {width} columns."
            )
        return Header(options.names, [], numbers[at], at, rows[:at])
    if options.header_row is None:
        at = _row_of_names(rows, body, wanted.names)
        if body.is_like(rows[at]) and not _names_times(rows[at : at + 2]):
            raise NoHeader(
                "Its first row holds values, not names. Give the names of its "
                f"{body.width} columns with {option('names')} or, if the numbers are the times of "
                f"a wide table, give {option('header_row', numbers[at] + 1)}."
            )
        _refuse_table_above(rows, at)
    elif options.header_row - 1 in numbers:
        at = numbers.index(options.header_row - 1)
    else:
        raise InputError(
            f"{option('header_row')} is {options.header_row}, but no names are in that line."
        )
    end = at + 1
    while end < min(at + 3, len(rows)) and body.is_described_by(rows[end]):
        end += 1
    units: Row = []
    if end > 1:
        beside = [*rows[at + 1 : end], *rows[max(at - 1, 0) : at]]
        units = next((row for row in beside if _share_of_units(row) > 0.4), [])
        names_have_units = 2 * sum(bool(unit_in(cell)) for cell in rows[at]) > len(rows[at])
        units = units or (rows[at + 1] if end > at + 1 and not names_have_units else [])
    return Header(
        [_uncommented(cell) if k == 0 else cell for k, cell in enumerate(rows[at])],
        [_uncommented(cell).strip("[]()") for cell in units],
        numbers[end - 1] + 1,
        end - 1 - bool(units),
        rows[:at],
    )


def table_below(header: Header, columns: Sequence[ArrowColumn], notes: NoteCollector) -> CellTable:
    """The table of these columns, without further headers and a last row of totals."""
    if any(column.null_count < len(column) for column in columns[len(header.names) :]):
        raise InputError(
            f"It has {len(header.names)} column names, but rows with {len(columns)} fields. "
            "Name every column, quote numbers with a comma, or give "
            f"{option('separator')} or {option('header_row')}."
        )
    names = [*header.names, *[""] * len(columns)][: len(columns)]
    notes.add("dropped", "Titles above the table were skipped", count=header.n_skipped, of="line")
    first = next((column for column in columns if column.null_count < len(column)), None)
    if first is None:
        raise NoRows("It has column names but no values.")
    last = pc.indices_nonzero(first.is_valid())[-1].as_py() if first.null_count else len(first) - 1
    label = first[last].as_py()
    if _TOTAL.fullmatch(as_text(label).casefold()) and first[last - 1].as_py() != label:
        columns = [column[:last] for column in columns]
        notes.add("dropped", "A row of totals below the table was left out")
    table = table_of(names, realign_exports(names, header.units, columns, notes))
    pairs = zip(names, header.units, strict=False)
    table.units, table.notes = {clean(name): unit for name, unit in pairs if unit != "-"}, notes
    table.fields = _fields(header.titles)
    return table


def _fields(titles: Sequence[Row]) -> dict[str, str]:
    """Entries such as `aircraft_ident="N123"`, `Tail: N123`, two cells side by side, or a date."""
    fields: dict[str, str] = {}
    for row in titles:
        cells = [_uncommented(cell) for cell in row if cell.strip()]
        entries = [
            match for cell in cells for match in map(_ENTRY.fullmatch, cell.split(";")) if match
        ]
        fields |= {clean(match[1]): clean(match[2]) for match in entries}
        if not entries and len(cells) == 2 and cells[0][0].isalpha():
            fields[clean(cells[0].rstrip(":="))] = clean(cells[1])
        elif len(cells) == 1 and _DATE_LINE.match(cells[0]):
            fields.setdefault("date", cells[0])
    return {name: value for name, value in fields.items() if value}


def _refuse_table_above(rows: Sequence[Row], at: int) -> None:
    """Refuse another table above the header in row `at`, which would pass for titles."""
    for row, below in pairwise(rows[:at]):
        shared = set(map(bare, row)) & set(map(bare, rows[at])) - {""}
        if (
            len(shared) > 1
            and 2 * len(shared) > len(row)
            and any(_FIGURES.fullmatch(cell.strip()) for cell in below)
        ):
            raise InputError(
                "It holds a table, and then another header with other columns. "
                "Save each export as a file of its own, and read their folder."
            )


def _names_times(rows: Sequence[Row]) -> bool:
    """Whether the first of these rows, which has figures, can be the names of a wide table."""
    cells = [cell.strip() for cell in rows[0]]
    numbers = [to_number(cell) for cell in cells if cell]
    if not cells[0] or (numbers[0] is None and not _FIGURES.fullmatch(cells[0])):
        return cells[0] != rows[-1][0].strip() or not cells[0]  # An id is repeated; a name is not.
    if all(number is None for number in numbers):  # dates or clock times
        return True
    steps = np.diff(np.array(numbers, float))
    is_monotone = len(steps) > 1 and ((steps > 0).all() or (steps < 0).all())
    return bool(is_monotone and (len(numbers) >= MANY_COLUMNS or np.allclose(steps, steps[0], 0.1)))


class _ValueRows:
    """A few rows of values, against which other rows are told as values or as header.

    `width` is the number of fields, `used` lists the columns that hold anything, and `numeric`
    those of them that hold figures.
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        joined = map("".join, zip_longest(*rows, fillvalue=""))
        used = list(compress(count(), map(str.strip, joined)))
        self.width = max(len(row) - (not row[-1].strip()) for row in rows)
        # Remarks to the right of the last numbers often have no name.
        last = next((k for k in reversed(used) if self._has_figures(k)), 0)
        self.used = [k for k in used if k <= last] if last > min(used) else used
        self.numeric = [k for k in self.used[:_JUDGED_COLUMNS] if self._has_figures(k)]

    def _has_figures(self, k: int) -> bool:
        return any(_FIGURES.fullmatch(row[k].strip()) for row in self.rows if k < len(row))

    def is_like(self, row: Row) -> bool:
        """Whether the row has figures, and no word, in the columns of figures."""
        cells = (row[k].strip() for k in self.numeric if k < len(row))
        figures = [cell for cell in cells if cell and cell not in BLANKS]
        return 2 * len(figures) > len(self.numeric) and all(map(_FIGURES.fullmatch, figures))

    def is_filled_by(self, row: Row) -> bool:
        """Whether the row is as wide as the table, and has figures where it does."""
        has_figures = any(_FIGURES.fullmatch(cell.strip()) for cell in row)
        return len(row) >= self.width and has_figures and self.words_above_numbers(row) <= 1

    def is_spanned_by(self, row: Row) -> bool:
        """Whether the row has a cell above the columns; the first is often left unnamed."""
        above = [k < len(row) and bool(row[k].strip()) for k in self.used]
        return any(above) and (all(above[1:]) or sum(above) >= 0.8 * len(above))

    def words_above_numbers(self, row: Row) -> int:
        """By how many the words outnumber the numbers, in the columns of numbers."""
        cells = (row[k].strip() for k in self.numeric if k < len(row))
        return sum(-1 if _FIGURES.fullmatch(c) else 1 for c in cells if c and c not in BLANKS)

    def is_described_by(self, row: Row) -> bool:
        """Whether the row holds units or further names, and so belongs to the header."""
        words = self.words_above_numbers(row)
        if words == 0:  # Units may be few, and stand only above columns that were not judged.
            cells = [cell.strip() for cell in row if cell.strip()]
            is_all_units = all(is_unit(cell) and not _FIGURES.fullmatch(cell) for cell in cells)
            return is_all_units and bool(self.numeric)
        return words > 1 or (words > 0 and _share_of_units(row) >= 0.5)


def _row_of_names(rows: Sequence[Row], body: _ValueRows, hints: Collection[str]) -> int:
    """The row with the most expected names; ties go by a time column, width and words."""
    first = next((k for k, row in enumerate(rows) if body.is_spanned_by(row)), 0)
    wanted = {bare(hint) for hint in hints}
    are_plain = list(map(_is_plain, rows))
    has_words = [
        not is_plain and body.words_above_numbers(row) > 0
        for row, is_plain in zip(rows, are_plain, strict=True)
    ]

    def merit(k: int) -> tuple[int, bool, bool, int, int]:
        names = set(map(_uncommented, rows[k])) - {""}
        on_top = k == first or (k > first and all(has_words[first + 1 : k + 1]))
        return (
            len(wanted & set(map(bare, names))),
            has_words[k] and _names_time(rows[k]) and 2 * len(names) > len(body.used),
            on_top and body.is_spanned_by(rows[k]),
            sum(not is_unit(name) for name in names) if has_words[k] or k == first else 0,
            -k,
        )

    # In a wide table the names are numbers, and in a table of labels nothing is.
    early = list(range(first, min(first + 2, len(rows))) if body.numeric else range(len(rows)))
    # Below the first row, plain numbers can win only by a name that the user gave.
    early = [k for k in early if k == first or not are_plain[k] or not wanted.isdisjoint(rows[k])]
    rivals = [k for k in range(len(rows)) if has_words[k] or k in early]
    return rivals[0] if len(rivals) == 1 else max(rivals, key=merit)


def _is_plain(row: Row) -> bool:
    """A quick sign of a row of values, as nearly all rows are."""
    return bool(_PLAIN_ROW.fullmatch("|".join(row)))


def _names_time(row: Row) -> bool:
    return bool(names_like(TIME, row)) and _share_of_units(row) < 0.7


def _share_of_units(row: Row) -> float:
    cells = [_uncommented(cell) for cell in row[:24] if cell.strip()]
    return sum(map(is_unit, cells)) / max(len(cells), 1)


def _uncommented(cell: str) -> str:
    return cell.strip().lstrip("# ") or cell.strip()
