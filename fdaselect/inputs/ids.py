"""Pairing pandas objects with curves by their ids."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.aliases import Rows
from ..core.errors import InputError, listed
from .arrays import unmasked
from .xarrays import as_series, is_xarray, sample_index, take_samples

IdSource: TypeAlias = Literal["given", "index", "row numbers", "scalar", "none"]
"""Where ids came from: the user or a reader; the curves' pandas index; its default numbering;
a scalar's index, which the curves need not follow; or nowhere."""

Values = TypeVar("Values")


class Identified(Protocol):
    """Samples with ids, such as `Curves`."""

    ids: NDArray[np.object_]
    id_source: IdSource


def align_to_ids(values: Values, curves: Identified, what: str) -> Values | NDArray[Any]:
    """Put one value per sample in the order of the curves.

    A Series or DataFrame whose index holds the curves' ids is matched by id. Anything else is taken
    in order, with masked values as missing. `what` names the values in messages.
    """
    return _aligned(values, curves.ids, curves.id_source, what)


def align_to_rows(values: Values, table: object, what: str) -> Values | NDArray[Any]:
    """Like `align_to_ids`, for the rows of a table, whose ids are a DataFrame's index."""
    if isinstance(table, pd.DataFrame):
        return _aligned(values, table.index, id_source_of(table.index), what)
    return unmasked(values)


def _aligned(
    values: Values, ids: Iterable[object], source: IdSource, what: str
) -> Values | NDArray[Any]:
    """Reorder `values` by their index to follow `ids`, or leave them if they have no such index."""
    index = index_of(values)
    if is_xarray(values) and np.ndim(values) == 1:  # type: ignore[arg-type]
        values = as_series(values)  # type: ignore[assignment]
    if index is None:
        return unmasked(values)
    rows = rows_by_id(index, [str(each) for each in ids], source, what)
    if rows is not None and is_xarray(values):
        return take_samples(values, rows)  # type: ignore[no-any-return]
    by_position: Any = getattr(values, "iloc", values)
    return values if rows is None else by_position[rows]


def index_of(data: object) -> pd.Index | None:
    """The labels that a pandas, xarray or scikit-fda object has for its samples."""
    if isinstance(data, pd.Series | pd.DataFrame):
        return data.index
    if is_xarray(data):
        return sample_index(data)
    names = getattr(data, "sample_names", [None])
    return None if None in names else pd.Index(names)


def id_source_of(index: pd.Index) -> IdSource:
    """Say whether an index holds real ids, or only pandas' default row numbers."""
    default = isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)
    return "row numbers" if default and index.name is None else "index"


def rows_by_id(index: pd.Index, ids: Sequence[str], source: IdSource, what: str) -> Rows | None:
    """Where each id stands in `index`, or None if the rows are to be taken in order."""
    numbered = id_source_of(index) == "row numbers"
    if source == "none" or (numbered and source in ("given", "scalar")):
        return None
    labels, wanted = _in_common_type(index, ids)
    found = wanted.isin(labels)
    if labels.equals(wanted) or not found.any():
        return None
    if not found.all():
        # What is left of a default index after a filter shares numbers with ids by accident.
        if source in ("row numbers", "scalar") or (index.name is None and index.dtype.kind in "iu"):
            return None
        raise InputError(
            f"The index of {what} holds ids of the samples, but not "
            f"{listed(np.array(ids)[~found])}. Give a value for every sample, or give an array to "
            "pair them in order."
        )
    if source == "scalar":
        raise InputError(
            f"The index of {what} has the ids of a scalar in another order, and the curves have "
            "no ids to say which order is theirs. Give them with Curves(data, ids=...)."
        )
    if numbered or source == "row numbers":
        raise InputError(
            f"The index of {what} has the samples' row labels in another order, but one of the two "
            "is only pandas' default numbering. Put both in one order with `.loc`, or give an "
            "array (`.to_numpy()`) to pair them as they stand."
        )
    used = np.flatnonzero(labels.isin(wanted))
    if labels[used].has_duplicates:
        raise InputError(
            f"The index of {what} repeats {listed(index[used][labels[used].duplicated()])}, so it "
            "cannot be matched by id. Give one row per id, or an array in the samples' order."
        )
    return used[labels[used].get_indexer(wanted)]


def _in_common_type(index: pd.Index, ids: Sequence[str]) -> tuple[pd.Index, pd.Index]:
    """Both as text; or as numbers, if the index is numeric and the ids spell numbers, like 007."""
    labels, wanted = pd.Index([str(label) for label in index]), pd.Index(ids)
    if index.dtype.kind in "iuf" and not wanted.isin(labels).all():
        numbers = pd.Index(pd.to_numeric(wanted.to_series(), errors="coerce"))
        if not numbers.hasnans and numbers.nunique() == wanted.nunique():
            return index, numbers
    return labels, wanted
