"""Numbers as people write them in cells."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from ..base.aliases import Floats

_BLANKS = ("NA", "N/A", "#N/A", "<NA>", "NaN", "NaT", "Null", "None", "-", "--", "---", "?", ".")
BLANKS = frozenset(case for word in _BLANKS for case in (word, word.lower(), word.upper()))
"""What stands for a missing value among numbers."""


def _number(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} '\u2019]\d{{3}})+)"
    return re.compile(rf"[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?", re.ASCII)


_NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
_TO_PYTHON = {
    ".": str.maketrans("", "", ", '\u2019"),
    ",": str.maketrans(",", ".", ". '\u2019"),
}
_MINUS_SIGNS = str.maketrans("\u2212\u2013", "--")
_ACCOUNTING = re.compile(r"\( *([.,]?\d[^()]*?)[ %]*\)|([.,]?\d.*)-")
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_SEVEN_DIGITS = 1e7  # Single precision holds every whole number up to 2^24, or 1.7e7.
_SAMPLE = 997  # values; a prime, so that the stride seldom meets one row of every flight


def normalised(cell: str) -> str:
    """The cell with plain digits, spaces and minus signs."""
    return unicodedata.normalize("NFKC", cell).translate(_MINUS_SIGNS).strip(' "')


def _plain(cell: str) -> str:
    """The cell without a percent sign, and with accountants' (12.5) and 12.5- as -12.5."""
    text = normalised(cell).strip("% ")
    match = _ACCOUNTING.fullmatch(text)
    return f"-{match[1] or match[2]}" if match else text


def decimal_marks(cell: str) -> list[str]:
    """The decimal marks with which the cell is a number: both for 12 and for 1,234."""
    text = _plain(cell)
    return [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)]


def infer_decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read in one way only."""
    return next((marks[0] for marks in map(decimal_marks, cells) if len(marks) == 1), None)


def to_number(cell: str, decimal: str = ".") -> float | None:
    """The cell's value, NaN if it is blank, or None for text. `decimal` settles 1,234."""
    text = _plain(cell)
    if marks := decimal_marks(text):
        return float(text.translate(_TO_PYTHON[decimal if decimal in marks else marks[0]]))
    if not text or text in BLANKS:
        return math.nan
    return float(text) if _INFINITY.fullmatch(text) else None


def as_decimals(values: Floats) -> Floats:
    """Doubles; single precision gives the decimals that it stands for: 0.1, not 0.10000000149."""
    if values.dtype != np.float32:
        return values
    decimals: Floats = pa.array(values).cast(pa.string()).cast(pa.float64()).to_numpy()
    return decimals


def downcast(values: Floats) -> Floats:
    """Single precision where it holds the digits written, as it does for most recorders.

    The same recording then gives the same bits from Parquet, CSV and Excel.
    """
    if values.dtype == np.float32:
        return values
    if max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)) > _SEVEN_DIGITS:
        return values
    known = values[is_known] if not (is_known := ~np.isnan(values)).all() else values
    sample = known[:: max(1, len(known) // _SAMPLE)]
    singles = sample.astype(np.float32)
    widened = np.isclose(singles, sample, rtol=1e-14, atol=0)
    return (
        values.astype(np.float32) if (widened | (as_decimals(singles) == sample)).all() else values
    )
