"""Named columns of cells, read as numbers or as labels once their role is known."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...core.errors import InputError, option
from ...core.spelling import clean
from ...core.units import unit_in
from ..base import limits
from ..base.aliases import Floats, Indices
from ..base.names import UNNAMED, require
from ..base.note_collector import NoteCollector
from .cells import BLANKS, decimal_marks, infer_decimal_mark, to_number

ArrowColumn: TypeAlias = pa.Array | pa.ChunkedArray

_BLANKS = pa.array(sorted(BLANKS))
_SMALL = 50_000  # rows, below which a call per column costs more than its cells
_TEXT, _FLOATS = pa.string(), (pa.float64(), pa.float32())
_WORD = re.compile(r"[^-+.,\deE]")
NO_TEXT = pa.scalar(None, pa.string())


class NoRows(InputError):
    """A file without values. In a folder it is left out, with a note."""


class UnusableColumn(NamedTuple):
    """Why a column cannot be used, and whether it would have been a curve."""

    message: str
    holds_numbers: bool


class ParsedNumbers(NamedTuple):
    """A column as numbers, NaN where it holds text, with that text and its number of cells."""

    values: Floats
    texts: Sequence[str] = ()
    n_texts: int = 0

    @property
    def mostly_text(self) -> bool:
        return self.n_texts > 0 and self.n_texts > int(np.count_nonzero(~np.isnan(self.values)))


@dataclass
class CellTable:
    """Columns of cells as the file has them, and their units.

    Attributes:
        unusable: Columns that are no obstacle until they are needed, and what is wrong with each.
        index: The column that was the index of a pandas frame.
        time, other_clocks: The time column of a known recorder, and those that repeat it.
        date: Its column of dates.
        fields: The entries in the lines above the column names.
        decimal: The decimal mark to assume where the table does not show it.
        separator: The field separator of a text file.
        has_commas: False if no cell holds a comma, which spares the search for the mark.
    """

    columns: dict[str, ArrowColumn]
    units: dict[str, str] = field(default_factory=dict)
    notes: NoteCollector = field(default_factory=NoteCollector)
    unusable: dict[str, UnusableColumn] = field(default_factory=dict)
    index: str | None = None
    time: str | None = None
    other_clocks: tuple[str, ...] = ()
    date: str | None = None
    fields: dict[str, str] = field(default_factory=dict)
    decimal: str | None = None
    separator: str = ""
    has_commas: bool = True
    _marks_shown: set[str | None] = field(default_factory=set)

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def require(self, what: str, name: str) -> str:
        """The column that `name` stands for."""
        found = require(what, name, [*self.columns, *self.unusable])
        if found in self.unusable:
            raise InputError(self.unusable[found].message)
        return found

    def labels(self, name: str) -> pd.Categorical:
        """The cells as text. Only empty ones are missing: `NA` and `007` are ids."""
        column = self.columns[name]
        encoded = column.dictionary_encode()
        encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
        texts = [clean(as_text(cell)) or None for cell in encoded.dictionary.to_pylist()]
        codes, labels = pd.factorize(np.array([*texts, None], object))
        return categorical(codes.astype(np.int32)[encoded.indices.fill_null(-1)], list(labels))

    def numbers(self, name: str) -> ParsedNumbers:
        """A column as numbers, in whatever way they are written."""
        column = self.columns[name]
        if column.type in _FLOATS:
            return ParsedNumbers(_to_numpy(column))
        if _is_numeric(column.type):
            return ParsedNumbers(_to_numpy(column.cast(pa.float64(), safe=False)))
        decimal = "."
        if column.type == pa.string():
            if self._mark_is_open:
                decimal = self._decimal_mark(name)
            if (values := _cast(column, decimal)) is not None:
                return ParsedNumbers(values)
        elif self.has_commas and pa.types.is_dictionary(column.type):
            decimal = self._decimal_mark(name)
        labels = self.labels(name)
        read = [to_number(label, decimal) for label in labels.categories]
        is_text = np.array([*(number is None for number in read), False])
        return ParsedNumbers(
            np.array([*read, None], float)[labels.codes],
            list(labels.categories[is_text[:-1]]),
            int(is_text[labels.codes].sum()),
        )

    def plain_numbers(self, names: Iterable[str]) -> dict[str, Floats]:
        """A shortcut for small text files: the columns of nothing but numbers, all at once."""
        if not self.separator or self.n_rows > _SMALL:
            return {}
        columns = {name: self.columns[name] for name in names}
        parsed = {name: column for name, column in columns.items() if column.type == _FLOATS[0]}
        plain = self._plain_texts({n: column for n, column in columns.items() if n not in parsed})
        if parsed:
            (batch,) = pa.table(parsed).combine_chunks().to_batches()
            matrix = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()
            plain |= zip(parsed, matrix.T, strict=True)
        return plain

    def _plain_texts(self, columns: dict[str, ArrowColumn]) -> dict[str, Floats]:
        """Those columns of text that one cast turns into numbers."""
        columns = {name: c for name, c in columns.items() if isinstance(c, pa.ChunkedArray)}
        if not columns:
            return {}
        columns = {n: c for n, c in columns.items() if not _WORD.search(c[0].as_py() or "")}
        cells = concatenate_text(columns.values())
        mark = infer_decimal_mark(_marked_cells(cells)) if self._mark_is_open else "."
        values = _cast(cells, mark) if mark and columns else None
        if values is None:
            return {}
        self._marks_shown.add(mark)
        return dict(zip(columns, values.reshape(len(columns), -1), strict=True))

    @property
    def _mark_is_open(self) -> bool:
        return self.has_commas or self.separator == ";"

    def _decimal_mark(self, name: str) -> str:
        """The mark that the column shows, or the options, or the other columns."""
        column = self.columns[name]
        if mark := infer_decimal_mark(_marked_cells(column)):
            self._marks_shown.add(mark)
            return mark
        doubtful = next((cell for cell in _marked_cells(column) if decimal_marks(cell)), None)
        if doubtful is None:
            return "."
        if mark := self.decimal or self._mark_of_table:
            return mark
        if "." in doubtful and self.separator != ";":
            return "."
        raise InputError(
            f"In {doubtful!r}, in the column {name!r}, the mark may stand before decimals or "
            "between thousands. "
            f"Give the decimal mark with {option('decimal', ',')} or {option('decimal', '.')}."
        )

    @cached_property
    def _mark_of_table(self) -> str | None:
        marks = {infer_decimal_mark(_marked_cells(column)) for column in self.columns.values()}
        marks = (marks | self._marks_shown) - {None}
        return marks.pop() if len(marks) == 1 else None


def table_of(names: Sequence[str], columns: Sequence[ArrowColumn]) -> CellTable:
    """The table of these columns, without those that have neither a name nor a value."""
    limits.check_columns(len(names))
    table = CellTable({})
    repeats: dict[str, list[ArrowColumn]] = {}
    for k, (name, column) in enumerate(zip(map(clean, names), columns, strict=True)):
        if not name and column.null_count == len(column):
            continue
        name = name or f"{UNNAMED}{k}"
        is_extension = isinstance(kind := column.type, pa.BaseExtensionType)
        if is_extension and kind.extension_name == "arrow.uuid":
            column, is_extension = column_of(column.to_pylist()), False
        if kind.num_fields or is_extension:
            message = f"The column {name!r} holds lists. Give each value its own row."
            table.unusable[name] = UnusableColumn(message, holds_numbers=False)
        elif name not in table.columns:
            table.columns[name] = column
        elif not column.equals(table.columns[name]):
            repeats.setdefault(name, [table.columns[name]]).append(column)
    for name, each in repeats.items():
        del table.columns[name]
        message = (
            f"Several columns are named {name!r}. Rename them, leave them out with "
            f"{option('exclude')}, or give the line of the names with {option('header_row')}."
        )
        numbers = (CellTable({name: column}, decimal=".").numbers(name) for column in each)
        has_numbers = any(not (n.mostly_text or np.isnan(n.values).all()) for n in numbers)
        table.unusable[name] = UnusableColumn(message, has_numbers)
    return table


def concatenate_text(columns: Iterable[ArrowColumn]) -> ArrowColumn:
    """Columns of text as one: in a small file, a call per column costs more than the cells."""
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], _TEXT)


def note_text(notes: NoteCollector, name: str, count: int) -> None:
    if count:
        message = "Text among numbers was read as missing"
        notes.add("dropped", message, name, count=count, of="cell")


def unit_of(table: CellTable, name: str) -> str:
    return unit_in(name) or table.units.get(name, "")


def categorical(codes: Indices, labels: Sequence[str]) -> pd.Categorical:
    kind = pd.CategoricalDtype(pd.Index(np.array(labels, object), dtype=object))
    return pd.Categorical.from_codes(codes, dtype=kind, validate=False)


def column_of(cells: Sequence[object]) -> ArrowColumn:
    """A column from Python objects of any types."""
    cells = [None if type(cell) is str and not cell else cell for cell in cells]
    if all(type(cell) is float or cell is None for cell in cells):
        return pa.array(cells, pa.float64(), from_pandas=True)
    return pa.array([as_text(cell).strip() or None for cell in cells], pa.string())


def as_text(cell: object) -> str:
    """Any cell as text: "" if it is missing, and 12.0 as 12."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, float):
        text = str(cell).removesuffix(".0")
        # A true number such as 1.234 must not be taken for 1234 among decimal commas.
        return f"{text}0" if "." in text and len(decimal_marks(text)) == 2 else text
    return str(cell)


def _is_numeric(kind: pa.DataType) -> bool:
    checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    return kind != pa.string() and any(check(kind) for check in checks)


def _to_numpy(column: ArrowColumn) -> Floats:
    if isinstance(column, pa.ChunkedArray) and column.num_chunks == 1:
        column = column.chunk(0)  # three times as fast
    values: Floats = column.to_numpy(zero_copy_only=False)
    return values


def _cast(column: ArrowColumn, decimal: str) -> Floats | None:
    """Cast a column of numbers and blanks in one call; None if it holds anything else."""
    if decimal == ",":
        if pc.any(pc.match_substring(column, ".")).as_py():
            return None
        column = pc.replace_substring(column, ",", ".")
    try:
        return _to_numpy(column.cast(pa.float64()))
    except pa.ArrowInvalid:
        column = pc.if_else(pc.is_in(column, _BLANKS), NO_TEXT, column)
    try:
        return _to_numpy(column.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def _marked_cells(column: ArrowColumn) -> Iterator[str]:
    """Text cells with a point or a comma. The first few nearly always settle the mark."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if kind not in (pa.string(), pa.large_string()):
        return
    yield from (cell for cell in column[:4].to_pylist() if cell and ("." in cell or "," in cell))
    distinct = column.unique().cast(pa.string())
    marked = pc.or_(pc.match_substring(distinct, "."), pc.match_substring(distinct, ","))
    yield from distinct.filter(marked).to_pylist()
