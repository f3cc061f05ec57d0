"""Named columns of cells, read as numbers or as labels once their role is known."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError, listed
from ..base import limits
from ..base.aliases import Floats
from ..base.log import Log
from ..base.names import UNNAMED, clean, unit_in
from .cells import BLANKS, marks_of, shown_mark, to_number

Column = Any
"""An Arrow array, chunked or not."""

_BLANKS = pa.array(sorted(BLANKS))
_SMALL = 50_000  # rows
_WORD = re.compile(r"[^-+.,\deE]")
_NO_TEXT = pa.scalar(None, pa.string())


class NoRows(InputError):
    """A file without values. In a folder it is left out, with a note."""


class Numbers(NamedTuple):
    """A column as numbers, NaN where it holds text, with that text and its number of cells."""

    values: Floats
    texts: Sequence[str] = ()
    n_texts: int = 0

    @property
    def mostly_text(self) -> bool:
        return self.n_texts > 0 and self.n_texts > int(np.count_nonzero(~np.isnan(self.values)))


@dataclass
class CellTable:
    """Columns and their units.

    Attributes:
        decimal: The decimal mark to assume where the table does not show it.
        separator: The field separator of a text file.
        has_commas: False if no cell holds a comma, which spares the search for the mark.
    """

    columns: dict[str, Column]
    units: dict[str, str] = field(default_factory=dict)
    log: Log = field(default_factory=Log)
    decimal: str | None = None
    separator: str = ""
    has_commas: bool = True
    _marks_shown: set[str | None] = field(default_factory=set)

    def labels(self, name: str) -> pd.Categorical:
        """The cells as text. Only empty ones are missing: `NA` and `007` are ids."""
        column = self.columns[name]
        if pa.types.is_nested(column.type):
            raise InputError(f"The column {name!r} holds lists. Give each value its own row.")
        encoded = column.dictionary_encode()
        encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
        texts = [clean(as_text(cell)) or None for cell in encoded.dictionary.to_pylist()]
        codes, labels = pd.factorize(np.array([*texts, None], object))
        return categorical(codes.astype(np.int32)[encoded.indices.fill_null(-1)], list(labels))

    def numbers(self, name: str) -> Numbers:
        column = self.columns[name]
        if column.type in (pa.float32(), pa.float64()):
            return Numbers(_to_numpy(column))
        if _is_numeric(column.type):
            return Numbers(_to_numpy(column.cast(pa.float64(), safe=False)))
        decimal = "."
        if column.type == pa.string():
            if self._mark_is_open:
                decimal = self._decimal_mark(name)
            if (values := _cast(column, decimal)) is not None:
                return Numbers(values)
        elif self.has_commas and pa.types.is_dictionary(column.type):
            decimal = self._decimal_mark(name)
        labels = self.labels(name)
        read = [to_number(label, decimal) for label in labels.categories]
        is_text = np.array([*(number is None for number in read), False])
        return Numbers(
            np.array([*read, None], float)[labels.codes],
            list(labels.categories[is_text[:-1]]),
            int(is_text[labels.codes].sum()),
        )

    def plain_numbers(self, names: Iterable[str]) -> dict[str, Floats]:
        """A shortcut for small text files: the columns of nothing but numbers, all at once."""
        columns = {name: self.columns[name] for name in names}
        if not self.separator or any(len(column) > _SMALL for column in columns.values()):
            return {}
        columns = {n: c for n, c in columns.items() if not _WORD.search(c[0].as_py() or "")}
        cells = end_to_end(columns.values())
        mark = shown_mark(_marked_cells(cells)) if self._mark_is_open else "."
        values = _cast(cells, mark) if mark and columns else None
        if values is None:
            return {}
        self._marks_shown.add(mark)
        return dict(zip(columns, values.reshape(len(columns), -1), strict=True))

    @property
    def _mark_is_open(self) -> bool:
        return self.has_commas or self.separator == ";"

    def _decimal_mark(self, name: str) -> str:
        column = self.columns[name]
        if mark := shown_mark(_marked_cells(column)):
            self._marks_shown.add(mark)
            return mark
        doubtful = next((cell for cell in _marked_cells(column) if marks_of(cell)), None)
        if doubtful is None:
            return "."
        if mark := self.decimal or self._mark_of_table:
            return mark
        if "." in doubtful and self.separator != ";":
            return "."
        raise InputError(
            f"In {doubtful!r}, in the column {name!r}, the mark may stand before decimals or "
            "between thousands. Give the decimal mark with --decimal , or --decimal ."
        )

    @cached_property
    def _mark_of_table(self) -> str | None:
        marks = {shown_mark(_marked_cells(column)) for column in self.columns.values()}
        marks = (marks | self._marks_shown) - {None}
        return marks.pop() if len(marks) == 1 else None


def named_columns(names: Sequence[str], columns: Sequence[Column]) -> dict[str, Column]:
    """Columns by name, without those that have neither a name nor a value."""
    limits.check(len(names), limits.COLUMNS, "columns", "Save the curves as a long table.")
    named = [
        (name or f"{UNNAMED}{k}", column)
        for k, (name, column) in enumerate(zip(map(clean, names), columns, strict=True))
        if name or column.null_count < len(column)
    ]
    if repeated := [name for name, n in Counter(name for name, _ in named).items() if n > 1]:
        raise InputError(
            f"Several columns are named {listed(repeated)}. Rename them, or give the line of "
            "the column names with --header-row."
        )
    return dict(named)


def end_to_end(columns: Iterable[Column]) -> Column:
    """Columns of text as one: in a small file, a call per column costs more than the cells."""
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())


def note_text(log: Log, name: str, count: int) -> None:
    if count:
        message = f"Text among the numbers of {name!r} was read as missing"
        log.add("dropped", message, name, count=count, of="cell")


def unit_of(table: CellTable, name: str) -> str:
    return table.units.get(name) or unit_in(name)


def categorical(codes: Any, labels: Sequence[str]) -> pd.Categorical:
    categories: Any = pd.Index(np.array(labels, object), dtype=object)
    return pd.Categorical.from_codes(codes, categories, validate=False)


def column_of(cells: Sequence[Any]) -> Column:
    """A column from Python objects of any types."""
    if all(
        type(cell) is float or cell is None or (type(cell) is str and not cell) for cell in cells
    ):
        return pa.array(
            [cell if cell != "" else None for cell in cells], pa.float64(), from_pandas=True
        )
    return pa.array([as_text(cell).strip() or None for cell in cells], pa.string())


def as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if cell is None or pd.isna(cell) is True:
        return ""
    if isinstance(cell, float):
        text = str(cell).removesuffix(".0")
        # A true number such as 1.234 must not be taken for 1234 among decimal commas.
        return f"{text}0" if "." in text and len(marks_of(text)) == 2 else text
    return str(cell)


def _is_numeric(kind: Any) -> bool:
    checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    return kind != pa.string() and any(check(kind) for check in checks)


def _to_numpy(column: Column) -> Floats:
    values: Floats = column.to_numpy(zero_copy_only=False)
    return values


def _cast(column: Column, decimal: str) -> Floats | None:
    """The quick way for a column of nothing but numbers and blanks."""
    if decimal == ",":
        if pc.any(pc.match_substring(column, ".")).as_py():
            return None
        column = pc.replace_substring(column, ",", ".")
    try:
        return _to_numpy(column.cast(pa.float64()))
    except pa.ArrowInvalid:
        column = pc.if_else(pc.is_in(column, _BLANKS), _NO_TEXT, column)
    try:
        return _to_numpy(column.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def _marked_cells(column: Column) -> Iterator[str]:
    """Text cells with a point or a comma. The first few nearly always settle the mark."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if kind not in (pa.string(), pa.large_string()):
        return
    yield from (cell for cell in column[:4].to_pylist() if cell and ("." in cell or "," in cell))
    distinct = column.unique().cast(pa.string())
    marked = pc.or_(pc.match_substring(distinct, "."), pc.match_substring(distinct, ","))
    yield from distinct.filter(marked).to_pylist()
