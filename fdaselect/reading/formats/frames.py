"""Tables whose columns have types already: pandas frames and Parquet files."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...core.errors import InputError
from ...core.spelling import clean
from ..base import limits
from ..base.names import UNNAMED
from ..tables.cell_table import ArrowColumn, CellTable, as_text, column_of, table_of
from ..tables.header import TableHints
from .containers import File, Unreadable

_FEW_VALUES = 10_000_000  # Decoding all columns at once takes twice their memory.


def read_frame(frame: pd.DataFrame) -> CellTable:
    """The columns of a DataFrame, and its index, as Arrow arrays."""
    limits.check_columns(frame.shape[1])
    names = [
        "_".join(map(as_text, name)) if isinstance(name, tuple) else as_text(name)
        for name in frame.columns
    ]
    columns = [_column(series) for _, series in frame.items()]
    index = [
        (as_text(level.name), _column(level.to_series()))
        for level in map(frame.index.get_level_values, range(frame.index.nlevels))
    ]
    return _with_index(names, columns, index)


def read_parquet(file: File, hints: TableHints) -> CellTable:
    """The columns of a Parquet file, and any index that pandas stored with them."""
    import pyarrow.parquet as pq  # with Arrow's file systems, a twentieth of the reader's import

    with file.open() as stream:
        try:
            metadata = pq.ParquetFile(stream, thrift_container_size_limit=limits.COLUMNS + 9)
        except OSError as error:
            raise Unreadable(
                f"It is damaged, or has too many columns, where the limit is {limits.COLUMNS:,} "
                f"({str(error).strip()}). Export it again, as a long table."
            ) from error
        schema, n_rows = metadata.schema_arrow, metadata.metadata.num_rows
        size = n_rows * len(schema)
        limits.check(size, limits.VALUES, "values", "Split the table into a folder of files.")
        texts = [each.name for each in schema if each.type in (pa.string(), pa.large_string())]
        parquet = pq.ParquetFile(stream, metadata=metadata.metadata, read_dictionary=texts)
        if size < _FEW_VALUES or len(set(schema.names)) < len(schema):
            columns = parquet.read(use_threads=False).columns
        else:
            columns = [_large_column(parquet, name) for name in schema.names]
    names, columns, index = list(schema.names), list(map(_without_periods, columns)), []
    for level in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(level, dict):  # pandas keeps a range in the metadata alone.
            numbers = range(level["start"], level["stop"], level["step"])
            if len(numbers) == n_rows:
                index.append((as_text(level["name"]), pa.array(np.array(numbers, np.int64))))
        elif level in names:
            column = columns.pop(names.index(level))
            names.remove(level)
            index.append(("" if level.startswith("__index_level_") else level, column))
    return _with_index(names, columns, index)


def _with_index(
    names: list[str], columns: list[ArrowColumn], index: list[tuple[str, ArrowColumn]]
) -> CellTable:
    """The table of these columns and of the index's levels, unless those only count the rows."""
    for name, column in reversed(index):
        is_time = pa.types.is_timestamp(column.type) or pa.types.is_duration(column.type)
        name = name or "time" * is_time
        if not name and len(index) == 1 and pa.types.is_integer(column.type):
            if np.array_equal(column, np.arange(len(column))):
                break
            # These may be ids or what a filter left of the row numbers, so they come last.
            table = table_of([*names, ""], [*columns, column])
            table.index = f"{UNNAMED}{len(names)}"
            return table
        if not name or name not in names:
            names.insert(0, name)
            columns.insert(0, column)
        if len(index) == 1:
            table = table_of(names, columns)
            table.index = clean(name) or f"{UNNAMED}0"
            return table
    return table_of(names, columns)


def _large_column(file: Any, name: str) -> ArrowColumn:
    """Read one column. Floats are copied to NumPy's memory, since Arrow is slow to free its own."""
    column = file.read([name]).column(name)
    if column.type in (pa.float32(), pa.float64()):
        chunks = [chunk.to_numpy(zero_copy_only=False) for chunk in column.chunks]
        return pa.array(np.concatenate(chunks))
    return column


def _without_periods(column: ArrowColumn) -> ArrowColumn:
    is_period = getattr(column.type, "extension_name", "") == "pandas.period"
    return _column(column.to_pandas()) if is_period else column


def _column(series: pd.Series) -> ArrowColumn:
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if series.dtype.kind == "c":
        raise InputError(f"{series.name!r} is complex. Give its modulus, or each part a column.")
    try:
        column = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # objects of several types
        return column_of(series.tolist())
    return column.dictionary_encode() if column.type == pa.large_string() else column
