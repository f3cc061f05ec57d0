"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Sequence

from python_calamine import CalamineWorkbook

from ...core.errors import InputError, listed, option
from ...core.spelling import bare
from ..base import limits
from ..base.names import TIME, names_like, require
from ..base.note_collector import NoteCollector
from ..tables.cell_table import CellTable, as_text, column_of
from ..tables.header import TableHints, find_header, table_below
from .containers import File, Stream

Sheet = Sequence[Sequence[object]]

_MEND = "Save the table as CSV or Parquet."
_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>')


def unzipped_bytes(stream: Stream) -> int:
    """The size of all members once unzipped; 0 if the stream is no zip archive."""
    if not zipfile.is_zipfile(stream):
        return 0
    with zipfile.ZipFile(stream) as archive:
        return sum(member.file_size for member in archive.infolist())


def read_workbook(file: File, hints: TableHints) -> CellTable:
    """The table on the sheet that was named, or on the one that holds a table."""
    sheets: dict[str, Sheet] = {}
    with file.open() as stream:
        unzipped = unzipped_bytes(stream)
        limits.check(unzipped or file.size, limits.WORKBOOK_BYTES, "bytes once unzipped", _MEND)
        if unzipped:
            _check_sheets(stream)
        stream.seek(0)
        with CalamineWorkbook.from_filelike(stream) as workbook:
            names, given = workbook.sheet_names, hints.options.sheet
            for name in [require("sheet", given, names)] if given else names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                last_row, last_column = sheet.end or (0, 0)
                limits.check(last_row * last_column, limits.WORKBOOK_CELLS, "cells", _MEND)
                sheets[name] = sheet.to_python(skip_empty_area=False)
    notes = NoteCollector()
    rows = sheets[_sheet_with_table(sheets, hints)]
    notes.add(
        "dropped", "Other sheets of the workbook were not read", count=len(sheets) - 1, of="sheet"
    )
    head = _head(rows, hints)
    if rows and 2 * max(map(_n_filled, head)) < _n_filled(rows[-1]):
        raise limits.too_many_titles()
    header = find_header(head, hints)
    columns = [column_of(cells) for cells in zip(*rows[header.n_rows :], strict=True)]
    return table_below(header, columns, notes)


def _check_sheets(stream: Stream) -> None:
    """Refuse a workbook with an oversized sheet.

    Opening a sheet takes memory for the whole rectangle up to its farthest cell.
    """
    with zipfile.ZipFile(stream) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as sheet:
                    _check_sheet(sheet)


def _check_sheet(sheet: Stream) -> None:
    """Refuse a sheet whose rectangle of cells is too large, or nearly empty."""
    block = sheet.read(limits.BLOCK_BYTES)
    stated = _DIMENSION.search(block)
    if stated and _column_number(stated[1]) * int(stated[2]) <= limits.EMPTY_CELLS:
        return
    n_rows = n_columns = n_filled = 0
    while block:
        if cells := _FILLED_CELL.findall(block):
            n_columns = max(n_columns, *map(_column_number, {letters for letters, _ in cells}))
            n_rows, n_filled = max(n_rows, int(cells[-1][1])), n_filled + len(cells)
        remedy = "Delete the stray cells far from the table, or save it as CSV."
        limits.check(n_rows * n_columns, limits.WORKBOOK_CELLS, "cells", remedy)
        if n_filled < n_rows:  # not even one value a row
            limits.check(n_rows * n_columns - n_filled, limits.EMPTY_CELLS, "empty cells", remedy)
        block = sheet.read(limits.BLOCK_BYTES)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**k for k, letter in enumerate(reversed(letters)))


def _n_filled(row: Sequence[object]) -> int:
    return sum(cell != "" for cell in row)


def _head(rows: Sheet, hints: TableHints) -> list[list[str]]:
    return [[as_text(cell) for cell in row] for row in rows[: hints.n_head_rows]]


def _sheet_with_table(sheets: dict[str, Sheet], hints: TableHints) -> str:
    """The sheet that best shows a table, the expected columns and a time column."""
    if len(sheets) == 1:
        return next(iter(sheets))

    def merit(rows: Sheet) -> tuple[bool, int, bool]:
        head = _head(rows, hints)
        cells = {cell for row in head for cell in row}
        is_table = sum(sum(map(bool, row)) > 1 for row in head) > 2
        hinted = set(map(bare, hints.names)) & set(map(bare, cells))
        return is_table, len(hinted), bool(names_like(TIME, cells))

    merits = {name: merit(rows) for name, rows in sheets.items()}
    best = [name for name, each in merits.items() if each == max(merits.values())]
    if len(best) != 1:
        raise InputError(
            f"The table could be on any of the sheets {listed(best)}. "
            f"Name one with {option('sheet')} or, for the outcomes, {option('outcomes_sheet')}."
        )
    return best[0]
