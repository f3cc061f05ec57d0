"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook

from ...errors import InputError, listed
from ..base import limits
from ..base.log import Log
from ..base.names import TIME, bare, called, require
from ..base.options import Options
from ..tables.cell_table import CellTable, as_text, column_of
from ..tables.header import HEAD_ROWS, find_header, table_below

Sheet = list[list[Any]]


def unzipped_bytes(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def read_workbook(path: Path, hints: Collection[str], options: Options) -> CellTable:
    mend = "Save the table as CSV or Parquet."
    limits.check(unzipped_bytes(path), limits.WORKBOOK_BYTES, "bytes once unzipped", mend)
    sheets: dict[str, Sheet] = {}
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        names = workbook.sheet_names
        for name in [require("sheet", options.sheet, names)] if options.sheet else names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            last_row, last_column = sheet.end or (0, 0)
            limits.check(last_row * last_column, limits.WORKBOOK_CELLS, "cells", mend)
            sheets[name] = sheet.to_python(skip_empty_area=False)
    log = Log()
    rows = sheets[_sheet_with_table(sheets, hints)]
    log.add(
        "dropped", "Other sheets of the workbook were not read", count=len(sheets) - 1, of="sheet"
    )
    header = find_header(_head(rows), hints, options)
    columns = [column_of(cells) for cells in zip(*rows[header.n_rows :], strict=True)]
    return table_below(header, columns, log)


def _head(rows: Sheet) -> list[list[str]]:
    return [[as_text(cell) for cell in row] for row in rows[:HEAD_ROWS]]


def _sheet_with_table(sheets: dict[str, Sheet], hints: Collection[str]) -> str:
    if len(sheets) == 1:
        return next(iter(sheets))

    def merit(rows: Sheet) -> tuple[bool, int, bool]:
        head = _head(rows)
        cells = {cell for row in head for cell in row}
        is_table = sum(sum(map(bool, row)) > 1 for row in head) > 2
        hinted = set(map(bare, hints)) & set(map(bare, cells))
        return is_table, len(hinted), bool(called(TIME, cells))

    merits = {name: merit(rows) for name, rows in sheets.items()}
    best = [name for name, each in merits.items() if each == max(merits.values())]
    if len(best) != 1:
        raise InputError(
            f"The table could be on any of the sheets {listed(best)}. "
            "Name one with --sheet or, for the outcomes, --outcomes-sheet."
        )
    return best[0]
