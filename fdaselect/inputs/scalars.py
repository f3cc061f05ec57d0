"""What a scalar is, a number, an ordered value or a category, and how it becomes columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from ..core.aliases import Doubles
from ..core.errors import InputError, listed
from .arrays import complex_refused

ScalarKind: TypeAlias = Literal["number", "ordered", "category"]

# Text with more distinct numbers than this is no longer a set of codes, such as flap settings.
_MAX_CODES = 12
_NEARLY_ALL = 0.9  # of the cells are numbers: the rest are slips, not categories of their own


def with_inferred_dtype(scalar: pd.Series) -> pd.Series:
    """Give numbers, dates and durations that are held as Python objects their own dtype."""
    held = pd.api.types.infer_dtype(scalar) if scalar.dtype == object else ""
    if held == "complex" or scalar.dtype.kind == "c":
        raise complex_refused(repr(scalar.name))
    if held in ("integer", "floating", "mixed-integer-float", "decimal", "boolean"):
        return scalar.fillna(np.nan).astype(float) if scalar.hasnans else pd.to_numeric(scalar)
    if held in ("date", "datetime", "datetime64"):
        return pd.to_datetime(scalar, utc=True)
    return scalar.infer_objects()


def kind_of(scalar: pd.Series) -> ScalarKind:
    """Classify a scalar. Dates, durations and ordered categoricals are "ordered"."""
    dtype = with_inferred_dtype(scalar).dtype
    if pd.api.types.is_numeric_dtype(dtype):
        return "number"
    ordered = dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype)
    return "ordered" if ordered or getattr(dtype, "ordered", False) else "category"


def is_date(scalar: pd.Series) -> bool:
    return with_inferred_dtype(scalar).dtype.kind == "M" or isinstance(scalar.dtype, pd.PeriodDtype)


def as_numbers(scalar: pd.Series) -> Doubles:
    """A scalar as numbers: dates and durations in seconds, an ordered category as its position."""
    scalar = with_inferred_dtype(scalar)
    if isinstance(scalar.dtype, pd.CategoricalDtype):
        return np.where(scalar.isna(), np.nan, scalar.cat.codes)
    if isinstance(scalar.dtype, pd.PeriodDtype):
        scalar = scalar.dt.to_timestamp()
    if scalar.dtype.kind == "M":
        return _seconds(pd.to_datetime(scalar, utc=True) - pd.Timestamp(0, tz="UTC"))
    return _seconds(scalar) if scalar.dtype.kind == "m" else scalar.to_numpy(float, na_value=np.nan)


def _seconds(durations: pd.Series) -> Doubles:
    return np.asarray(durations.dt.total_seconds().to_numpy(float, na_value=np.nan))


def as_columns(scalar: pd.Series) -> Doubles:
    """A scalar's columns for a linear model: itself, or an indicator of each category."""
    return ScalarEncoding.learn(scalar).encode(scalar)


def refuse_numbers_as_text(scalar: pd.Series) -> None:
    """Refuse text that is a measurement with a few slips, which as categories would lose its order.

    A pandas categorical is taken at its word.
    """
    if isinstance(scalar.dtype, pd.CategoricalDtype) or kind_of(scalar) != "category":
        return
    cells = scalar.dropna().astype(str)
    numbers = pd.to_numeric(cells, errors="coerce")
    slips = cells[numbers.isna()]
    if numbers.nunique() <= _MAX_CODES or numbers.notna().mean() < _NEARLY_ALL:
        return
    # Without a slip, codes that mostly repeat, such as tail numbers, were made text on purpose.
    if len(slips) or 2 * numbers.nunique() > len(cells):
        but = f", but for {listed(slips.unique(), 3)}" if len(slips) else ""
        raise InputError(
            f"{scalar.name!r} is text that reads as numbers{but}. Convert it with "
            '`pandas.to_numeric`, or with `.astype("category")` if the numbers are only labels.'
        )


@dataclass(frozen=True)
class ScalarEncoding:
    """How one scalar becomes columns, so that new samples are encoded as the first were.

    Attributes
    ----------
    kind : {"number", "ordered", "category"}
    levels : tuple of str
        A category's labels, sorted; an ordered categorical's, in its order. Otherwise empty.
    filler : float
        What stands for a missing number: the median, or 0 for a yes-or-no value.
    """

    kind: ScalarKind
    levels: tuple[str, ...] = ()
    filler: float = 0.0

    @classmethod
    def learn(cls, scalar: pd.Series) -> ScalarEncoding:
        """Learn the encoding from the samples of `fit`."""
        kind = kind_of(scalar)
        if kind == "category":
            return cls(kind, tuple(sorted(_labels(scalar.dropna()).unique())))
        is_ranked = isinstance(scalar.dtype, pd.CategoricalDtype)
        levels = tuple(_labels(scalar.cat.categories.to_series())) if is_ranked else ()
        known = as_numbers(scalar.dropna())
        is_flag = scalar.dtype.kind == "b" or not len(known)
        return cls(kind, levels, 0.0 if is_flag else float(np.median(known)))

    @property
    def names(self) -> list[str]:
        """Each column's category; "" for the one column of a number."""
        return list(self.levels) if self.kind == "category" else [""]

    def encode(self, scalar: pd.Series) -> Doubles:
        """Encode a scalar as (samples, columns). A missing or new category has no indicator."""
        if self.kind == "category" or self.levels:
            positions = pd.Index(self.levels).get_indexer(pd.Index(_labels(scalar)))
            positions = np.where(scalar.isna(), -1, positions)
            if self.kind == "category":
                return np.asarray(positions[:, None] == np.arange(len(self.levels)), float)
            numbers = np.where(positions < 0, np.nan, positions)
        elif scalar.isna().all():
            numbers = np.full(len(scalar), np.nan)
        elif kind_of(scalar) == self.kind:
            numbers = as_numbers(scalar)
        else:
            was = "numbers" if self.kind == "number" else "dates or durations"
            raise InputError(f"{scalar.name!r} held {was} in fit, and must hold them now too.")
        return np.where(np.isnan(numbers), self.filler, numbers)[:, None]


def _labels(scalar: pd.Series) -> pd.Series:
    """Categories as text. 3.0 becomes "3", since one missing value turns integers into floats."""
    whole = [int(v) if isinstance(v, float) and v.is_integer() else v for v in scalar.tolist()]
    return pd.Series(map(str, whole), dtype=object)
