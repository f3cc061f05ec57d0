"""Sizes past which input is refused, before the memory is taken."""

from ...errors import InputError

TEXT_BYTES = 4_000_000_000
WORKBOOK_BYTES = 2_000_000_000  # unzipped
WORKBOOK_CELLS = 50_000_000
ARRAY_BYTES = 16_000_000_000  # unzipped
COLUMNS = 100_000
POINTS_PER_CURVE = 1_000_000
VALUES = 2_000_000_000


def check(size: float, limit: int, what: str, mend: str) -> None:
    if not size <= limit:
        raise InputError(f"Too many {what}: {size:,.0f}, where the limit is {limit:,}. {mend}")


def check_values(count: float) -> None:
    check(count, VALUES, "values", "Use a shorter --window, fewer parameters or fewer flights.")
