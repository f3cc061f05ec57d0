"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice, zip_longest
from pathlib import Path

import chardet
import clevercsv
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...errors import InputError
from ..base import limits
from ..base.log import Log
from ..base.options import Options
from ..tables.cell_table import CellTable, Column, end_to_end
from ..tables.header import HEAD_ROWS, find_header, table_below

# Among all code pages, a few accents in a file of numbers are too little to go by.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"]
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_HEAD = re.compile(r"(?:.*\n){0,12}")
_QUOTED = re.compile(r'"[^"]*"')
_NO_SEPARATOR = bytes(set(range(256)) - set(b",;|\t\n"))
_FIELD = re.compile(r'"[^"\n]*"|\S+')
_NO_TEXT = pa.scalar(None, pa.string())


def read_text(path: Path, hints: Collection[str], options: Options) -> CellTable:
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
    if encoding is None:
        written = data.rstrip(b"\0")  # Recorders pad their last block.
        found = chardet.detect(written, max_bytes=len(data), include_encodings=_ENCODINGS)
        encoding = found["encoding"]
    try:
        return data.decode(encoding or "utf-8")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"It cannot be read as text ({error}). Name its --encoding.") from None


def _head(text: str) -> str:
    """Whole lines from the start: at least twelve, and many where they are short."""
    twelve = _HEAD.match(text)
    return text[: max(twelve.end() if twelve else 0, text.rfind("\n", 0, 12_000) + 1)]


def _separator(text: str) -> str:
    # Reduced to their pattern, the files of a fleet are alike and share one answer.
    marks = _QUOTED.sub("", _head(text)).encode().translate(None, _NO_SEPARATOR).decode()
    return _sniff("1".join(["", *"\n".join(marks.rstrip("\n").split("\n")[-10:]), ""]))


@lru_cache(maxsize=256)
def _sniff(pattern: str) -> str:
    dialect = clevercsv.Sniffer().sniff(pattern, delimiters=",;\t|")
    return str(getattr(dialect, "delimiter", "") or " ")


def _without_cut_line(body: str, separator: str, width: int, log: Log) -> str:
    start = body.rfind("\n", 0, -1) + 1
    last = body[start:]
    in_quotes = last.count('"') % 2 == 1 and body.count('"') % 2 == 0
    fields = next(_rows(last, separator), [])
    if start == 0 or in_quotes or (len(fields) >= width and "\n" not in fields[-1]):
        return body
    if last.strip(f"{separator} \n"):
        log.add("dropped", "A last line that was cut off or incomplete was left out")
    return body[:start]


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _columns(body: str, separator: str, width: int, log: Log) -> list[Column]:
    """Columns of text without padding, and null where a cell is empty."""
    if '"' in body and body.count('"') % 2:
        *_, last_row = _rows(body, separator)
        if "\n" in "".join(last_row[-1:]):
            raise InputError('A quotation mark (") opens a field and is never closed. Remove it.')
    names = [str(k) for k in range(width)]
    try:
        columns: list[Column] = pyarrow.csv.read_csv(
            pa.BufferReader(body.encode()),
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=1 << 22, use_threads=len(body) > 1 << 22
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
    rows = [row for row in _rows(body, separator) if any(map(str.strip, row))]
    columns = [pa.chunked_array([cells], pa.string()) for cells in zip_longest(*rows)]
    width = max((k + 1 for k, c in enumerate(columns) if any(c.to_pylist())), default=0)
    short = sum(len(row) < width for row in rows)
    log.add(
        "caution", "Rows with too few fields were read as ending in blanks", count=short, of="row"
    )
    return columns


def _trimmed(columns: list[Column]) -> list[Column]:
    cells = pc.ascii_trim_whitespace(end_to_end(columns))
    cells = pc.if_else(pc.equal(cells, ""), _NO_TEXT, cells)
    return [cells.slice(k * len(column), len(column)) for k, column in enumerate(columns)]
