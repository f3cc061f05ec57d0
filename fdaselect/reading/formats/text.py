"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...core.errors import InputError, option
from ..base import limits
from ..base.decoding import decoded
from ..base.names import TIME, names_like
from ..base.note_collector import NoteCollector
from ..tables.cell_table import NO_TEXT, ArrowColumn, CellTable, concatenate_text
from ..tables.header import Header, Row, TableHints, find_header, table_below
from .containers import File
from .separator import FIELD, head_and_separator

_PLAIN_NUMBER = re.compile(r"[-+]?\d*\.?\d*(e[-+]?\d+)?", re.ASCII)
_PADDING = "\n \x1a"


def read_text(file: File, hints: TableHints) -> CellTable:
    """Find the separator and the header, and let Arrow parse the rows below."""
    limits.check(file.size, limits.TEXT_BYTES, "bytes", "Save the table as Parquet.")
    notes = NoteCollector()
    text = text_of(file, hints.options.encoding)
    lines, separator = head_and_separator(text, hints)
    if separator == " ":
        separator = "\t"
        text = "\n".join("\t".join(FIELD.findall(line)) for line in text.split("\n"))
        lines = text.split("\n", len(lines))[: len(lines)]

    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    head, line_numbers = [], [0]
    for row in reader:
        head.append(row)
        line_numbers.append(reader.line_num)
    header = find_header(head, hints)
    body = text[sum(len(line) + 1 for line in lines[: line_numbers[header.n_rows]]) :]
    del text

    rows = [row for row in head[header.n_rows :] if any(row)]
    widths = [len(row) for row in rows] or [len(header.names)]
    width = max(set(widths), key=lambda each: (widths.count(each), each))
    has_commas = ('"' if separator == "," else ",") in body
    is_plain = not has_commas and separator != ";" and rows  # The decimal mark is a point.
    numeric = _numeric_columns(header, rows[0], hints) if is_plain else []
    body = _without_cut_line(body, separator, width, notes)
    table = table_below(header, _columns(body, separator, width, numeric, notes), notes)
    if len(table.columns) + len(table.unusable) < 2:
        raise InputError(
            f"It seems to have one column only. Give its separator with {option('separator')}."
        )
    table.separator, table.has_commas = separator, has_commas
    return table


def text_of(file: File, encoding: str | None) -> str:
    """The file's lines, each ended by a line feed."""
    text = decoded(file.read(), encoding)
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    text = text.replace("\0", "") if "\0" in text else text
    is_tidy = text.endswith("\n") and text[-2:-1] not in _PADDING  # spares two copies
    return text if is_tidy else text.rstrip(_PADDING) + "\n"


def _numeric_columns(header: Header, first_row: Row, hints: TableHints) -> list[int]:
    """The columns that Arrow may parse as numbers at once, since their spelling is not needed."""
    return [
        k
        for k, (name, cell) in enumerate(zip(header.names, first_row, strict=False))
        if (k or names_like(TIME, [name]))  # Any other first column may be the id.
        and _PLAIN_NUMBER.fullmatch(cell)
        and not hints.needs_spelling(name)
    ]


def _without_cut_line(body: str, separator: str, width: int, notes: NoteCollector) -> str:
    """The text without a last line that has too few fields."""
    start = body.rfind("\n", 0, -1) + 1
    last = body[start:]
    in_quotes = last.count('"') % 2 == 1 and body.count('"') % 2 == 0
    fields = next(_rows(last, separator), [])
    if start == 0 or in_quotes or (len(fields) >= width and "\n" not in fields[-1]):
        return body
    if last.strip(f"{separator} \n"):
        notes.add("dropped", "A last line that was cut off or incomplete was left out")
    return body[:start]


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _columns(
    body: str, separator: str, width: int, numeric: Sequence[int], notes: NoteCollector
) -> list[ArrowColumn]:
    """Columns of text without padding, null where a cell is empty; `numeric` ones, if they are."""
    if '"' in body and body.count('"') % 2:
        *_, last_row = _rows(body, separator)
        if "\n" in "".join(last_row[-1:]):
            raise InputError('A quotation mark (") opens a field and is never closed. Remove it.')
    is_padded = f"{separator} " in body or f" {separator}" in body if " " in body else False
    for chosen in ([numeric] if numeric and not is_padded else []) + [[]]:
        try:
            columns = _parse(body, separator, width, chosen)
        except pa.ArrowInvalid:
            continue
        return _trimmed(columns) if " " in body else columns
    return _trimmed(_ragged_columns(body, separator, notes))


def _parse(body: str, separator: str, width: int, numeric: Sequence[int]) -> list[ArrowColumn]:
    names, conversions = _conversions(width, tuple(numeric))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(body.encode()),
        pyarrow.csv.ReadOptions(
            column_names=names,
            block_size=limits.BLOCK_BYTES,
            use_threads=len(body) > limits.BLOCK_BYTES,
        ),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values='"' in body),
        conversions,
    )
    return list(table.columns)


@lru_cache(maxsize=32)  # The files of a fleet are alike.
def _conversions(
    width: int, numeric: tuple[int, ...]
) -> tuple[list[str], pyarrow.csv.ConvertOptions]:
    names = [str(k) for k in range(width)]
    types = dict.fromkeys(names, pa.string())
    types |= dict.fromkeys((names[k] for k in numeric if k < width), pa.float64())
    return names, pyarrow.csv.ConvertOptions(
        column_types=types, null_values=[""], strings_can_be_null=True, check_utf8=False
    )


def _ragged_columns(body: str, separator: str, notes: NoteCollector) -> list[ArrowColumn]:
    """Parse rows that differ in their number of fields, which is slow. Short ones end in blanks."""
    rows = [row for row in _rows(body, separator) if any(map(str.strip, row))]
    limits.check_columns(max(map(len, rows), default=0))
    columns = [pa.chunked_array([cells], pa.string()) for cells in zip_longest(*rows)]
    width = max((k + 1 for k, c in enumerate(columns) if any(c.to_pylist())), default=0)
    short = sum(len(row) < width for row in rows)
    notes.add(
        "caution", "Rows with too few fields were read as ending in blanks", count=short, of="row"
    )
    return columns


def _trimmed(columns: list[ArrowColumn]) -> list[ArrowColumn]:
    texts = [k for k, column in enumerate(columns) if column.type == pa.string()]
    cells = pc.ascii_trim_whitespace(concatenate_text(columns[k] for k in texts))
    cells = pc.if_else(pc.equal(cells, ""), NO_TEXT, cells)
    for place, k in enumerate(texts):
        columns[k] = cells.slice(place * len(columns[k]), len(columns[k]))
    return columns
