"""Tables whose columns have types already: pandas frames and Parquet files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ..base import limits
from ..tables.cell_table import CellTable, Column, as_text, column_of, named_columns

_PANDAS_INDEX = "__index_level_0__"


def read_frame(frame: pd.DataFrame) -> CellTable:
    names = [
        "_".join(map(as_text, name)) if isinstance(name, tuple) else as_text(name)
        for name in frame.columns
    ]
    columns = [_column(series) for _, series in frame.items()]
    for level in reversed(range(frame.index.nlevels)):
        index = frame.index.get_level_values(level)
        is_time = isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex)
        name = as_text(index.name) or "time" * is_time
        counts_rows = not name and index.dtype.kind in "iu" and frame.index.nlevels == 1
        if not counts_rows and (not name or name not in names):
            names.insert(0, name)
            columns.insert(0, _column(index.to_series()))
    return CellTable(named_columns(names, columns))


def read_parquet(path: Path) -> CellTable:
    with path.open("rb") as stream:
        schema = pq.read_schema(stream)
        texts = [each.name for each in schema if each.type in (pa.string(), pa.large_string())]
        file = pq.ParquetFile(stream, read_dictionary=texts)
        size = file.metadata.num_rows * len(schema)
        limits.check(size, limits.VALUES, "values", "Split the table into a folder of files.")
        if size < 10_000_000 or len(set(schema.names)) < len(schema):
            columns = file.read(use_threads=False).columns
        else:  # Decoding all columns at once would take twice their memory.
            columns = [_large_column(file, name) for name in schema.names]
    names = ["" if name == _PANDAS_INDEX else name for name in schema.names]
    return CellTable(named_columns(names, columns))


def _large_column(file: pq.ParquetFile, name: str) -> Column:
    """Floats go to NumPy's memory, since Arrow is slow to give its own back."""
    column = file.read([name]).column(name)
    if column.type in (pa.float32(), pa.float64()):
        chunks = [chunk.to_numpy(zero_copy_only=False) for chunk in column.chunks]
        return pa.array(np.concatenate(chunks))
    return column


def _column(series: pd.Series) -> Column:
    try:
        column = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # objects of several types
        return column_of(series.tolist())
    return column.dictionary_encode() if column.type == pa.large_string() else column
