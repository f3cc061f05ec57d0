"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice, zip_longest
from pathlib import Path

import charset_normalizer
import clevercsv
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..errors import InputError
from . import limits
from .header import HEAD_ROWS, find_header, table_below
from .log import Log
from .options import Options
from .table import Column, Table

# Among all code pages, a few accents in a file of numbers are too little to go by.
_ENCODINGS = ["ascii", "utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be"]
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_HEAD = re.compile(r"(?:.*\n){0,12}")
_CELL_TEXT = re.compile(r'[^,;|\t"\n]+')
_FIELD = re.compile(r'"[^"\n]*"|\S+')
_NO_TEXT = pa.scalar(None, pa.string())


def read_text(path: Path, hints: Collection[str], options: Options) -> Table:
    limits.check(path.stat().st_size, limits.TEXT_BYTES, "bytes", "Save the table as Parquet.")
    log = Log()
    text = _decode(path.read_bytes(), options.encoding)
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    text = text.replace("\0", "").lstrip("\ufeff").rstrip("\n \x1a") + "\n"
    separator = _SEPARATORS.get(options.separator or "", options.separator) or _separator(text)
    if len(separator) != 1 or not separator.isascii() or separator in '"\n\r':
        raise InputError(f"--separator takes one character, tab or space, not {separator!r}.")
    if separator == " ":
        separator = "\t"
        text = "\n".join("\t".join(_FIELD.findall(line)) for line in text.split("\n"))

    lines = _head(text).split("\n")[:-1]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    head, line_numbers = [], []
    for row in islice(reader, HEAD_ROWS):
        head.append(row)
        line_numbers.append(reader.line_num)
    header = find_header(head, hints, options)
    n_lines = line_numbers[header.n_rows - 1]
    body = text[sum(len(line) + 1 for line in lines[:n_lines]) :]
    del text

    widths = [len(row) for row in head[header.n_rows :] if any(row)] or [len(header.names)]
    width = max(widths, key=lambda each: (widths.count(each), each))
    limits.check(width, limits.COLUMNS, "columns", "Save the curves as a long table.")
    columns = _columns(_without_cut_line(body, separator, width, log), separator, width, log)
    table = table_below(header, columns, log)
    if len(table.columns) < 2:
        raise InputError("It seems to have one column only. Give its separator with --separator.")
    table.separator = separator
    table.has_commas = ('"' if separator == "," else ",") in body
    return table


def _decode(data: bytes, encoding: str | None) -> str:
    if encoding:
        return data.decode(encoding)
    text = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()
    if text is None:
        raise InputError("It is not UTF-8, UTF-16 or Windows text. Name its --encoding.")
    return str(text)


def _head(text: str) -> str:
    """Whole lines from the start: at least twelve, and many where they are short."""
    twelve = _HEAD.match(text)
    return text[: max(twelve.end() if twelve else 0, text.rfind("\n", 0, 12_000) + 1)]


def _separator(text: str) -> str:
    # Reduced to their pattern, the files of a fleet are alike and share one answer.
    lines = _head(text).split("\n")[:-1][-10:]
    return _sniff(_CELL_TEXT.sub("1", "\n".join(lines)))


@lru_cache(maxsize=256)
def _sniff(pattern: str) -> str:
    dialect = clevercsv.Sniffer().sniff(pattern, delimiters=",;\t|")
    return str(getattr(dialect, "delimiter", "") or " ")


def _without_cut_line(body: str, separator: str, width: int, log: Log) -> str:
    start = body.rfind("\n", 0, -1) + 1
    last = body[start:]
    in_quotes = last.count('"') % 2 == 1 and body.count('"') % 2 == 0
    if start == 0 or in_quotes or len(next(_rows(last, separator), ())) >= width:
        return body
    if last.strip(f"{separator} \n"):
        log.add("dropped", "A last line that was cut off or incomplete was left out")
    return body[:start]


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _columns(body: str, separator: str, width: int, log: Log) -> list[Column]:
    """Columns of text without padding, and null where a cell is empty."""
    names = [str(k) for k in range(width)]
    try:
        columns: list[Column] = pyarrow.csv.read_csv(
            pa.BufferReader(body.encode()),
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=1 << 24, use_threads=len(body) > 1 << 24
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values='"' in body),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        ).columns
    except pa.ArrowInvalid:
        return _trimmed(_ragged_columns(body, separator, log))
    return _trimmed(columns) if " " in body else columns


def _ragged_columns(body: str, separator: str, log: Log) -> list[Column]:
    if body.count('"') % 2 and any(
        cell.count("\n") > 1 for r in _rows(body, separator) for cell in r
    ):
        raise InputError('A quotation mark (") opens a field and is never closed. Remove it.')
    rows = [row for row in _rows(body, separator) if any(map(str.strip, row))]
    columns = [pa.chunked_array([cells], pa.string()) for cells in zip_longest(*rows)]
    width = max((k + 1 for k, c in enumerate(columns) if any(c.to_pylist())), default=0)
    short = sum(len(row) < width for row in rows)
    log.add(
        "caution", "Rows with too few fields were read as ending in blanks", count=short, of="row"
    )
    return columns


def _trimmed(columns: list[Column]) -> list[Column]:
    # One call for all columns: in a small file, the calls cost more than the cells.
    cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())
    cells = pc.ascii_trim_whitespace(cells)
    cells = pc.if_else(pc.equal(cells, ""), _NO_TEXT, cells)
    return [cells.slice(k * len(column), len(column)) for k, column in enumerate(columns)]
